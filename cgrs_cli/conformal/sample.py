"""Calibration groups as a bound sees them: where their relevant items lie in one order."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.ties import ascending
from cgrs_cli.conformal.bounds import LossCurve, effective_groups, learn_then_test
from cgrs_cli.conformal.guarantees import Guarantee
from cgrs_cli.conformal.orders import Order, Pairs
from cgrs_cli.conformal.truth import Truth

_TESTED_THRESHOLDS = 100


class Placed(NamedTuple):
    """All that calibration keeps of an order, which is far less than its scores."""

    items: Rows
    """Each group's relevant items or, where lists are capped, its shortlist."""
    pairs: Pairs
    """Beside `items.values`."""

    @classmethod
    def of(cls, order: Order, truth: Truth) -> "Placed":
        items = truth.relevant if order.shortlist is None else order.shortlist
        return cls(items, order.pairs(items))

    @classmethod
    def concatenate(cls, parts: Sequence["Placed"]) -> "Placed":
        items = Rows.concatenate([part.items for part in parts])
        return cls(items, Pairs.concatenate([part.pairs for part in parts]))


class Sample(NamedTuple):
    placed: Placed
    truth: Truth
    seeds: np.ndarray
    """Shape (groups,): the betting test takes the groups in the order of these."""

    def curve(
        self, guarantee: Guarantee, chosen: np.ndarray | None = None, confident: bool = False
    ) -> LossCurve:
        """For a monotone loss. `chosen` marks the values of `placed.items` that count."""
        assert guarantee.steps is not None
        rising = self._rising(chosen)
        pairs = self.placed.pairs.take(rising)
        least = Pairs(np.array([-np.inf]), np.array([0]))
        return LossCurve(
            Pairs.concatenate([least, pairs]),
            self._shuffled_groups(rising),
            guarantee.steps(self.truth, rising),
            effective_groups(self._served_members(chosen), guarantee.worst_member, confident),
        )

    def tested_thresholds(
        self, chosen: np.ndarray | None, epsilons: np.ndarray, delta: float
    ) -> tuple[Pairs, int]:
        """For the share of a list that is not relevant: the thresholds, and n.

        The thresholds to test come from scores alone. They start where half of the groups get a
        list, and go on to longer lists. Where even the first fails, no group gets a list.
        """
        falling = self._rising(chosen)[::-1]
        if not len(falling):
            return Pairs.above(np.full(len(epsilons), np.inf)), 0
        groups = self._shuffled_groups(falling)
        firsts = np.sort(np.unique(groups, return_index=True)[1])
        shown = np.geomspace(firsts[(len(firsts) - 1) // 2] + 1, len(falling), _TESTED_THRESHOLDS)
        lasts = np.unique(shown.round().astype(int)) - 1

        cells = np.searchsorted(lasts, np.arange(len(falling))) * len(firsts) + groups
        lengths, wrong = (
            np.bincount(cells, weights, len(lasts) * len(firsts)).reshape(len(lasts), -1).cumsum(0)
            for weights in (None, ~self._is_relevant()[falling])
        )
        losses = wrong / np.where(lengths, lengths, np.nan)
        counted = np.isin(np.arange(len(self.seeds)), self.placed.items.owners()[falling])
        members = self._served_members(self.truth.relevant.repeat(counted))
        effective = effective_groups(members, confident=True)
        passed = [learn_then_test(losses, effective, epsilon, delta) for epsilon in epsilons]
        tested = Pairs.concatenate([Pairs.above([np.inf]), self.placed.pairs.take(falling[lasts])])
        return tested.take(passed), effective

    def _rising(self, chosen: np.ndarray | None) -> np.ndarray:
        """The positions of the chosen values of `placed.items`, from the worst placed up."""
        if chosen is None:
            return ascending(*self.placed.pairs)
        return np.flatnonzero(chosen)[ascending(*self.placed.pairs.take(chosen))]

    def _shuffled_groups(self, positions: np.ndarray) -> np.ndarray:
        """The group of each position, numbered from 0 in the order of the seeds."""
        groups = self.placed.items.owners()[positions]
        present = np.flatnonzero(np.bincount(groups))
        numbers = np.empty(len(self.seeds), np.int64)
        numbers[present[np.argsort(self.seeds[present])]] = np.arange(len(present))
        return numbers[groups]

    def _served_members(self, chosen: np.ndarray | None) -> Rows:
        """The members who have one of the relevant items that `chosen` marks."""
        if chosen is None:
            return self.truth.members.keep(self.truth.own.lengths > 0)
        own = self.truth.own_entries()
        return self.truth.members.keep(own.totals(chosen[own.values]) > 0)

    def _is_relevant(self) -> np.ndarray:
        return np.isin(self.placed.items.pair_codes(), self.truth.relevant.pair_codes())
