"""Where the test items stand in some groups' rankings: all that the metrics need to know."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.ranking import Ranks, ranks_of, top_items
from cgrs_cli.compute.rows import Rows
from cgrs_cli.conformal.orders import Order
from cgrs_cli.protocol.answers import Answers
from cgrs_cli.protocol.cases import Cases
from cgrs_cli.protocol.queries import Queries

SHORT_CUTOFF = 100
"""The metrics of which items are offered stop at this cutoff."""


class Standings(NamedTuple):
    """What is kept of a batch of scores."""

    ranks: Ranks
    """Of the values of `Answers.items`."""
    candidates: np.ndarray
    """Shape (groups,): how many there are."""
    best: np.ndarray
    """Shape (groups, depth): the first items, padded with -1."""

    @classmethod
    def of(
        cls, order: Order, queries: Queries, items: Rows, negatives: Rows | None, depth: int
    ) -> "Standings":
        candidates = np.count_nonzero(queries.candidates, axis=1)
        if negatives is not None:
            listed = among_negatives(order, items, negatives)[0]
            targets = Rows(items.indptr, np.zeros_like(items.values))
            ranks = ranks_of(listed.scores, listed.seeds, targets)
            return cls(ranks, candidates, np.empty((len(queries), 0), np.int64))
        best = top_items(order.scores, order.seeds, depth)
        return cls(ranks_of(order.scores, order.seeds, items), candidates, best)

    @classmethod
    def concatenate(cls, parts: Sequence["Standings"]) -> "Standings":
        ranks, candidates, best = zip(*parts, strict=True)
        joined = Ranks(*map(np.concatenate, zip(*ranks, strict=True)))
        return cls(joined, np.concatenate(candidates), np.concatenate(best))


def among_negatives(order: Order, targets: Rows, negatives: Rows) -> tuple[Order, np.ndarray]:
    """An order of each case's one test item and its negatives, and the item in each column.

    The test item is column 0. Every column has a key of its own, even if its item is listed twice,
    so a tie is as likely to fall one way as the other.
    """
    items = np.full((len(order.seeds), negatives.lengths.max() + 1), -1)
    items[:, 0] = targets.values
    items[negatives.owners(), negatives.places() + 1] = negatives.values
    scores = np.where(items >= 0, np.take_along_axis(order.scores, items, axis=1), np.nan)
    return Order(scores, order.seeds), items


class AtCutoffs(NamedTuple):
    """How the first k places serve some groups, or members. Arrays are rows by cutoffs."""

    k: np.ndarray
    wanted: np.ndarray
    hits: np.ndarray
    ndcg: np.ndarray

    @classmethod
    def of(cls, rows: Rows, ranks: np.ndarray, cutoffs: np.ndarray) -> "AtCutoffs":
        """`ranks` lies beside `rows.values`, the items that each row wants."""
        wanted = rows.lengths[:, None]
        discounts = _discounts(np.arange(1, wanted.max(initial=0) + 1))
        ideal = np.append(np.nan, discounts.cumsum())[np.minimum(wanted, cutoffs)]
        hits, gains = _sums_at_cutoffs(rows, ranks, cutoffs)
        return cls(cutoffs, wanted, hits, gains / ideal)

    @property
    def recall(self) -> np.ndarray:
        return self.hits / np.where(self.wanted, self.wanted, np.nan)


class Rankings:
    """The rankings of some cases, which all have a relevant item."""

    def __init__(
        self,
        cases: Cases,
        answers: Answers,
        standings: Standings,
        cutoffs: Sequence[int],
        graded: bool = False,
    ) -> None:
        self._cases, self._answers, self._graded = cases, answers, graded
        self._all = standings.ranks
        self.cutoffs, train = np.array(cutoffs), cases.queries.histories
        self.short_cutoffs = [k for k in cutoffs if k <= standings.best.shape[1]]
        self.best = standings.best if self.short_cutoffs else None
        self.own_items = train.groups is not None
        self.popularity = train.support / len(train.population)
        self.member_starts = answers.truth.members.indptr[:-1]
        self.contenders = standings.candidates
        if cases.negatives is not None:
            self.contenders = cases.negatives.lengths + 1

        self._starts = answers.items.repeat(answers.items.indptr[:-1])
        best_first = self._starts + standings.ranks.order
        self._relevant = best_first[answers.is_relevant[best_first]]
        self.relevant = answers.truth.relevant
        self.ranks, self.midranks = (part[self._relevant] for part in standings.ranks[:2])
        self.top = AtCutoffs.of(self.relevant, self.ranks, self.cutoffs)

    @cached_property
    def ndcg(self) -> np.ndarray:
        """With graded gain, an item's gain is the mean of the members' test ratings."""
        if not self._graded:
            return self.top.ndcg
        items, gains = self._answers.items, self._answers.mean_ratings
        ideal_gains = gains[np.lexsort((-gains, self._starts))]
        ideal = _sums_at_cutoffs(items, items.places() + 1, self.cutoffs, ideal_gains)[1]
        found = _sums_at_cutoffs(items, self._all.ranks, self.cutoffs, gains)[1]
        return found / np.where(ideal, ideal, 1)

    @cached_property
    def members(self) -> AtCutoffs:
        """The group's list, judged by each member's own test items among the candidates."""
        ranks = self._all.ranks[self._answers.liked_entries()]
        return AtCutoffs.of(self._answers.liked, ranks, self.cutoffs)

    @property
    def disliked_share(self) -> np.ndarray | None:
        if self._cases.test.goal.dislike is None:
            return None
        items, disliked = self._answers.items, self._answers.is_disliked
        return _sums_at_cutoffs(items, self._all.ranks, self.cutoffs, disliked)[0] / self.cutoffs

    @property
    def tie_gain(self) -> np.ndarray | None:
        """What binary NDCG would gain if every tie fell for the test items."""
        if not self.own_items:
            return None
        favoured = AtCutoffs.of(self.relevant, self._all.favoured[self._relevant], self.cutoffs)
        return favoured.ndcg - self.top.ndcg

    @cached_property
    def leaked(self) -> np.ndarray:
        """Shape (cases,): one of its relevant items is among the group's own training items."""
        if not self.own_items:
            return np.zeros(len(self._cases), bool)
        trained = self._cases.queries.own_items.pair_codes()
        return self.relevant.totals(np.isin(self.relevant.pair_codes(), trained)) > 0


def _discounts(ranks: np.ndarray) -> np.ndarray:
    return 1 / np.log2(ranks + 1)


def _sums_at_cutoffs(
    rows: Rows, ranks: np.ndarray, cutoffs: np.ndarray, gains: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Two arrays of shape (rows, cutoffs): the gains within each cutoff, plain and discounted."""
    near = np.flatnonzero(ranks <= cutoffs[-1])
    owners, weights = np.searchsorted(rows.indptr, near, "right") - 1, np.ones(len(near))
    weights = weights if gains is None else gains[near] * weights
    cells = owners * len(cutoffs) + np.searchsorted(cutoffs, ranks[near])
    plain, discounted = (
        np.bincount(cells, values, len(rows.lengths) * len(cutoffs))
        .reshape(-1, len(cutoffs))
        .cumsum(axis=1)
        for values in (weights, weights * _discounts(ranks[near]))
    )
    return plain, discounted
