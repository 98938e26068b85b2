"""Measuring one half of the cases, with as little scoring as memory allows."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.conformal.orders import Order, Pairs
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.conformal.tally import Tally
from cgrs_cli.evaluation.calibration import Orders, Promises, batches, orders_of
from cgrs_cli.evaluation.rankings import Standings, among_negatives
from cgrs_cli.protocol.cases import Cases
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.scorer import Scorer

KEPT_BYTES = 400_000_000
"""Scores wait for the other half's thresholds. Past this many bytes, they are made again."""
PAPER = "paper"
RANKING = "ranking"
SHORT_LISTS = ("hit", "precision")
LARGEST_EXPORTED_EPSILON = 0.3


@dataclass
class Batch:
    """What has been measured of some cases so far."""

    standings: Standings
    tallies: dict[str, Tally] = field(default_factory=dict)
    """By guarantee, and under PAPER for the sets that a method's own p-values make."""
    lists: dict[str, list[np.ndarray]] = field(default_factory=dict)
    """To export: the RANKING, and the longest list of each of SHORT_LISTS."""
    waiting: Orders | None = None


@dataclass
class Half:
    scorer: Scorer
    cases: Cases
    promises: Promises
    strata: np.ndarray
    """Shape (cases,)."""
    bands: np.ndarray
    depth: int
    """How many of each group's first items the metrics need."""
    export_depth: int
    advance: Callable[[int], object]
    rules: dict[str, Rule] | None = None
    """From the other half's users, once they are known."""
    _batches: dict[int, Batch] = field(default_factory=dict)

    def visit(self, groups: slice, queries: Queries, orders: Orders) -> None:
        """Measure a batch. What needs the rules waits for `finish` if they are not known yet."""
        ranking, answers, listed = orders["coverage"], self.cases.answers, self.cases.negatives
        items, negatives = answers.items.part(groups), listed and listed.part(groups)
        batch = Batch(Standings.of(ranking, queries, items, negatives, self.depth))
        if self.scorer.traits.gives == "p-values":
            above = Pairs.above(np.tile(self.promises.epsilons, (len(queries), 1, 1)))
            whole = self.bands[[0, -1]]
            batch.tallies[PAPER] = Tally.of(ranking, answers.truth.part(groups), above, whole)
        if self.export_depth and negatives is None:
            batch.lists[RANKING] = _first(ranking, [self.export_depth] * len(queries))
        elif self.export_depth and negatives is not None:
            order, columns = among_negatives(ranking, items, negatives)
            places = _first(order, [self.export_depth] * len(queries))
            batch.lists[RANKING] = [
                _marking_copies(*row) for row in zip(columns, places, strict=True)
            ]

        arrays = len({id(order.scores) for order in orders.values()})
        if self.rules is not None:
            self._apply_rules(groups, orders, batch)
        elif groups.stop * ranking.scores[0].nbytes * arrays <= KEPT_BYTES:
            batch.waiting = orders
        self._batches[groups.start] = batch
        self.advance(len(queries))

    def finish(self) -> list[Batch]:
        """Every batch, measured in full. The rules must be known by now."""

        def complete(groups: slice) -> Batch:
            batch = self._batches.get(groups.start)
            if batch is not None and "coverage" in batch.tallies:
                return batch
            queries = self.cases.queries.part(groups)
            orders = batch and batch.waiting
            orders = orders or orders_of(self.scorer, queries, self.cases.relevance, self.promises)
            if batch is None:
                self.visit(groups, queries, orders)
            else:
                self._apply_rules(groups, orders, batch)
            return self._batches[groups.start]

        self.cases.answers  # noqa: B018 (found once, before the threads ask for it)
        return parallel_map(complete, batches(self.scorer, self.cases.queries))

    def _apply_rules(self, groups: slice, orders: Orders, batch: Batch) -> None:
        assert self.rules is not None
        truth, batch.waiting = self.cases.answers.truth.part(groups), None
        exported = np.array(self.promises.epsilons) <= LARGEST_EXPORTED_EPSILON
        for name, rule in self.rules.items():
            tally = rule.tally(orders[name], truth, self.strata[groups], self.bands)
            batch.tallies[name] = tally
            if self.export_depth and name in SHORT_LISTS:
                longest = tally.within().length[:, exported].max(axis=1, initial=0)
                batch.lists[name] = _first(orders[name], longest.tolist())


def _first(order: Order, counts: list[int]) -> list[np.ndarray]:
    return [order.best(group, count) for group, count in enumerate(counts)]


def _marking_copies(items: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`items[places]`, with ~item for each entry of an item but its first in `items`."""
    firsts = np.unique(items, return_index=True)[1]
    return np.where(np.isin(places, firsts), items[places], ~items[places])
