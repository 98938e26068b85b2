"""Slices: the strata of one experiment's cases, and each guarantee's losses within them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.conformal import strata
from cgrs_cli.conformal.guarantees import Guarantee
from cgrs_cli.conformal.losses import worst_miss_rate
from cgrs_cli.conformal.strata import ACTIVITY, POPULARITY, Strata
from cgrs_cli.conformal.tally import Tally
from cgrs_cli.evaluation.intervals import moments
from cgrs_cli.protocol.cases import Cases, Halves


class Cuts(NamedTuple):
    """Where one stratum ends and the next begins."""

    bands: np.ndarray
    """The edges of the items' bands of popularity."""
    activity: np.ndarray
    sizes: list[tuple[int, int]]
    """The least and the largest size of each band. Drawn groups have one size, and no bands."""

    @classmethod
    def of(cls, halves: Halves, listed: bool) -> "Cuts":
        cases, queries = halves.cases, halves.cases.queries
        # A group's own test items do not pile up with its size, as its members' do.
        widest = 2 if queries.numbers is None else np.inf
        return cls(
            strata.popularity_bands(queries.histories.support),
            strata.activity_cuts(cases.activity),
            strata.size_bands(queries.sizes, halves.half_of, widest) if listed else [],
        )

    def strata(self, cases: Cases, by: Sequence[str]) -> Strata:
        """The strata that `calibration.by` asks for."""
        numbers, count = np.zeros(len(cases), int), 1
        for name, (labels, own) in self._of_groups(cases).items():
            if name in by:
                numbers, count = numbers * len(labels) + own, count * len(labels)
        return Strata(numbers, count, self.bands if "popularity" in by else None)

    def slices(self, cases: Cases) -> dict[str, np.ndarray]:
        """Masks of shape (cases,), by names such as `activity=light`."""
        return {
            f"{name}={label}": own == number
            for name, (labels, own) in self._of_groups(cases).items()
            for number, label in enumerate(labels)
        }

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


def summarise(
    guarantee: Guarantee, tally: Tally, slices: dict[str, np.ndarray]
) -> Iterator[tuple[str, np.ndarray]]:
    """Each slice that holds a group, with an array of shape (6, epsilons).

    Its rows are the `moments` of the loss, then the mean length of a list, the mean number of
    relevant items in it, and the share of groups that have one.
    """

    def row(counts: Tally, losses: np.ndarray, groups: np.ndarray | slice) -> np.ndarray:
        lists = counts.length[groups], counts.found[groups], counts.length[groups] > 0
        return np.array([*moments(losses[groups]), *(values.mean(axis=0) for values in lists)])

    whole, everyone = tally.within(), slice(None)
    losses = guarantee.loss(whole)
    yield "all", row(whole, losses, everyone)
    for band, label in enumerate(POPULARITY if guarantee.by_popularity else ()):
        counts = tally.within(band)
        if counts.relevant.any():
            yield f"popularity={label}", row(counts, guarantee.loss(counts), everyone)
    yield from ((name, row(whole, losses, mask)) for name, mask in slices.items() if mask.any())
    if guarantee.name == "coverage":
        yield "member=worst", row(whole, worst_miss_rate(whole), everyone)
