"""What one method's evaluation found, case by case, as arrays that can be stored or sent."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.evaluation.names import ALL


class Judged(NamedTuple):
    """How one guarantee's lists did. Each has shape (cases, levels), with NaN for a case that does
    not count. The levels are the values of ε, with the two of `with_outer_levels` around them."""

    loss: np.ndarray
    length: np.ndarray
    found: np.ndarray
    """The relevant items in the list."""

    def take(self, cases: np.ndarray, counted: np.ndarray | None = None) -> "Judged":
        taken = [values[cases] for values in self]
        if counted is not None:
            taken = [np.where(counted[:, None], values, np.nan) for values in taken]
        return Judged(*taken)


class Basis(NamedTuple):
    """What one guarantee's promise rests on."""

    monotone: bool
    """Its loss never rose as a list grew."""
    delta: float | None
    proved: dict[str, list[bool]]
    """For each slice and each ε: a theorem's conditions hold. Otherwise it is only measured."""


@dataclass(frozen=True)
class Outcome:
    """Its defaults are the outcome of no groups."""

    names: Sequence[str] = ()
    table: np.ndarray = field(default_factory=lambda: np.empty((0, 0)))
    """Shape (names, cases): the metrics, the candidates, and the sets of validity.csv."""
    judged: dict[tuple[str, str], Judged] = field(default_factory=dict)
    """By guarantee and slice, for ALL and for slices that every case has, such as item bands."""
    masks: dict[str, np.ndarray] = field(default_factory=dict)
    """The slices of the cases, such as `activity=light`, each with shape (cases,)."""
    bases: dict[str, Basis] = field(default_factory=dict)
    exported: dict[str, Rows] = field(default_factory=dict)
    """Each case's ranking, and its longest list of some guarantees. The values are int32, since
    a repeated negative is marked by its complement."""
    notes: Sequence[str] = ()
    """Where calibration had too little to go on."""
    by_round: np.ndarray = field(default_factory=lambda: np.empty((0, 0, 0)))
    """Shape (rounds, names, cases): `table` as it stood after each round."""
    fit_info: dict[str, Any] = field(default_factory=lambda: {"notes": [], "chosen": {}})

    @property
    def columns(self) -> dict[str, np.ndarray]:
        return dict(zip(self.names, self.table, strict=True))

    def slices(self) -> Iterator[tuple[str, str, Judged]]:
        """Every guarantee with each of its slices."""
        for guarantee, basis in self.bases.items():
            for label in basis.proved:
                if (mask := self.masks.get(label)) is None:
                    yield guarantee, label, self.judged[guarantee, label]
                else:
                    everyone = np.arange(len(mask))
                    yield guarantee, label, self.judged[guarantee, ALL].take(everyone, mask)


def with_outer_levels(epsilons: Sequence[float]) -> tuple[float, ...]:
    """These values of ε, between a lower and a higher one.

    Most of the error in a list's length is its threshold's, so an interval needs the slope of the
    length at each ε.
    """
    least, most = min(epsilons), max(epsilons)
    return (least / 2, *epsilons, min(2 * most, (1 + most) / 2))
