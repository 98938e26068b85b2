"""Each group's own values, and the paired tests that are made from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from cgrs_cli.compute.rows import Rows
from cgrs_cli.evaluation.intervals import Design
from cgrs_cli.evaluation.names import PAPER, group_column
from cgrs_cli.report.measures import Measure


class Tested(NamedTuple):
    """A mean, or a mean of paired differences. `p` is against 0, with no correction."""

    mean: float
    margin: float = np.nan
    p: float = np.nan


@dataclass(frozen=True, eq=False)
class Membership:
    """The arguments of a `Design`. Users go by a hash of their id, which any folder agrees on."""

    members: Rows
    repeat: np.ndarray
    half: np.ndarray

    @cached_property
    def design(self) -> Design:
        return Design(self.members, self.repeat, self.half)

    def matches(self, other: "Membership") -> bool:
        return other is self or all(map(np.array_equal, self.members, other.members))


@dataclass(frozen=True)
class GroupValues:
    """What one method gave some groups: their rows of per_group.csv."""

    groups: Membership
    table: pd.DataFrame
    slopes: dict[Measure, float] = field(default_factory=dict)

    @classmethod
    def joined(cls, parts: Sequence["GroupValues"]) -> "GroupValues":
        """Several kinds and sizes as one sample of a metric. Each keeps halves of its own."""
        groups = [part.groups for part in parts]
        lengths = np.concatenate([[0], *(each.members.lengths for each in groups)])
        members = Rows(lengths.cumsum(), np.concatenate([each.members.values for each in groups]))
        repeat = np.concatenate([each.repeat for each in groups])
        half = np.concatenate([2 * number + each.half for number, each in enumerate(groups)])
        return cls(Membership(members, repeat, half), pd.concat(part.table for part in parts))

    def widened(self, other: "GroupValues") -> "GroupValues":
        """With the further columns that another folder has for the same method and groups."""
        if not self.groups.matches(other.groups):
            return self
        more = {
            name: other.table[name].to_numpy() for name in other.table if name not in self.table
        }
        return GroupValues(self.groups, self.table.assign(**more), other.slopes | self.slopes)

    def test(
        self, measures: Sequence[Measure], rival: "GroupValues | None" = None
    ) -> dict[Measure, Tested]:
        """Of these values or, with a `rival` on the same groups, of how far they exceed its."""
        if rival is not None and not self.groups.matches(rival.groups):
            return {}
        known = set(self.table.columns).intersection((rival or self).table.columns)
        measures = [each for each in measures if each.column in known and not each.pooled]
        if not measures:
            return {}
        values = self._with_thresholds(measures)
        if rival is not None:
            values -= rival._with_thresholds(measures)
        found = self.groups.design.estimate(*values)
        numbers = found.mean.tolist(), found.margin.tolist(), found.p_value.tolist()
        return dict(zip(measures, map(Tested, *numbers), strict=True))

    def _with_thresholds(self, measures: Sequence[Measure]) -> np.ndarray:
        """Shape (2, groups, measures): the values, and the error that their thresholds add."""
        values = self.table[[measure.column for measure in measures]].to_numpy(float)
        errors = np.zeros_like(values)
        for place, each in enumerate(measures):
            if each.part in ("length", "found") and each.topic != PAPER:
                losses = self.table[group_column(each.topic, "loss", each.at)].to_numpy(float)
                slope = np.array(self.slopes.get(each, np.nan))
                errors[:, place] = self.groups.design.threshold_error(losses, slope)
        return np.array([values, errors])


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction. NaN, a test that could not be made, is no part of the family.

    >>> holm([0.04, 0.01, np.nan, 0.03])
    [0.06, 0.03, nan, 0.06]
    """
    values = np.array(p_values, float)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    values[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1))
    return values.clip(max=1).tolist()
