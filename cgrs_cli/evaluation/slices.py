"""Slices of one experiment's cases: the strata that are calibrated apart, or reported apart."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.conformal import strata
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.conformal.strata import ACTIVITY, Strata
from cgrs_cli.evaluation.names import ALL
from cgrs_cli.protocol.cases import Cases


class Slicing(NamedTuple):
    """Where one slice ends and the next begins."""

    by: Sequence[str]
    """What is calibrated apart."""
    bands: np.ndarray
    """The edges of the items' bands of popularity."""
    activity: np.ndarray
    sizes: list[tuple[int, int]]
    """The least and the largest size of each band. Drawn groups have one size, and no bands."""

    @classmethod
    def of(cls, cases: Cases, by: Sequence[str] = (), listed: bool = False) -> "Slicing":
        queries = cases.queries
        # A group's own test items do not pile up with its size, as its members' do.
        widest = 2 if queries.numbers is None else np.inf
        return cls(
            by,
            strata.popularity_bands(queries.histories.support),
            strata.activity_cuts(cases.activity),
            strata.size_bands(queries.sizes, widest) if listed else [],
        )

    def strata(self, cases: Cases) -> Strata:
        numbers, count = np.zeros(len(cases), int), 1
        for name, (labels, own) in self._of_groups(cases).items():
            if name in self.by:
                numbers, count = numbers * len(labels) + own, count * len(labels)
        return Strata(numbers, count, self.bands if "popularity" in self.by else None)

    def masks(self, cases: Cases) -> dict[str, np.ndarray]:
        """The slices that hold a case, by names such as `activity=light`. Shape (cases,)."""
        return {
            f"{name}={label}": own == number
            for name, (labels, own) in self._of_groups(cases).items()
            for number, label in enumerate(labels)
            if number in own
        }

    def covers(self, rule: Rule, label: str) -> bool:
        """Whether a promise that holds in each stratum also holds in this slice.

        A mean loss carries over to any union of strata of groups. A confidence does not. Nor does
        a band of items say anything about a group's whole list, which is its own mix of bands.
        """
        apart = {"popularity": rule.guarantee.by_popularity, "activity": True, "size": self.sizes}
        calibrated, name = {key for key in self.by if apart[key]}, label.partition("=")[0]
        pooled = calibrated - {name}
        is_union = label == ALL or name in calibrated
        return is_union and "popularity" not in pooled and not (rule.delta and pooled)

    def _of_groups(self, cases: Cases) -> dict[str, tuple[Sequence[str], np.ndarray]]:
        found: dict[str, tuple[Sequence[str], np.ndarray]] = {
            "activity": (ACTIVITY, np.searchsorted(self.activity, cases.activity))
        }
        if self.sizes:
            labels = [
                f"{least}-{most}" if most > least else f"{most}" for least, most in self.sizes
            ]
            largest = [most for _, most in self.sizes]
            found["size"] = labels, np.searchsorted(largest, cases.queries.sizes)
        return found
