"""Judging some cases by rules from other groups, with as little scoring as memory allows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.conformal.guarantees import COVERAGE
from cgrs_cli.conformal.orders import Pairs
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.conformal.tally import Tally
from cgrs_cli.evaluation.calibration import Promises, ScoredBatch, batches, score_batch
from cgrs_cli.evaluation.metrics import METRICS, Metric
from cgrs_cli.evaluation.names import PAPER
from cgrs_cli.evaluation.outcome import with_outer_levels
from cgrs_cli.evaluation.rankings import SHORT_CUTOFF, Standings, among_negatives
from cgrs_cli.evaluation.slices import Slicing
from cgrs_cli.evaluation.top import tops
from cgrs_cli.protocol.cases import Cases
from cgrs_cli.recommenders.scorer import Scorer

KEPT_BYTES = 400_000_000
"""Scores wait for the other half's thresholds. Past this many bytes, they are made again."""
RANKING = "ranking"
LARGEST_EXPORTED_EPSILON = 0.3


class Measures(NamedTuple):
    """What is to be measured of each group."""

    cutoffs: Sequence[int]
    promises: Promises
    """Its guarantees include `coverage`, whose order is the method's ranking. With no ε, only
    that ranking is measured."""
    metrics: dict[str, Metric] = METRICS
    graded: bool = False
    export_depth: int = 0

    @property
    def at_all_levels(self) -> Promises:
        return self.promises._replace(epsilons=with_outer_levels(self.promises.epsilons))


@dataclass
class Batch:
    """What has been measured of some cases so far."""

    standings: Standings
    metrics: dict[str, np.ndarray]
    """Users' own, each with shape (groups, cutoffs)."""
    losses: dict[str, np.ndarray] = field(default_factory=dict)
    """Of users' own guarantees, each with shape (groups, levels)."""
    tallies: dict[str, Tally] = field(default_factory=dict)
    """By guarantee, and under PAPER for the sets that a method's own p-values make."""
    lists: dict[str, list[np.ndarray]] = field(default_factory=dict)
    """To export: the RANKING, and the longest list of each guarantee whose lists are short."""
    waiting: ScoredBatch | None = None


@dataclass
class Judge:
    """Measures cases that share their rules, such as one half of an experiment's."""

    scorer: Scorer
    cases: Cases
    measures: Measures
    slicing: Slicing
    advance: Callable[[int], object]
    rules: dict[str, Rule] | None = None
    """From other groups, once they are known."""
    _batches: dict[int, Batch] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.strata = self.slicing.strata(self.cases).of_groups

    def visit(self, scored: ScoredBatch) -> None:
        """Measure a batch. What needs the rules waits for `finish` if they are not known yet."""
        batch, ranking = self._ranked(scored), scored.orders[COVERAGE.name]
        if self.scorer.traits.gives == "p-values" and self.measures.promises.epsilons:
            epsilons = self.measures.at_all_levels.epsilons
            above = Pairs.above(np.tile(epsilons, (len(scored.queries), 1, 1)))
            batch.tallies[PAPER] = Tally.of(
                ranking._replace(cut_on=None), scored.truth, above, self.slicing.bands[[0, -1]]
            )
        held = [array for order in scored.orders.values() for array in (order.scores, order.cut_on)]
        arrays = len({id(array) for array in held if array is not None})
        if self.rules is not None:
            self._apply_rules(scored, batch)
        elif scored.groups.stop * ranking.scores[0].nbytes * arrays <= KEPT_BYTES:
            batch.waiting = scored
        self._batches[scored.groups.start] = batch
        self.advance(len(scored.queries))

    def finish(self) -> list[Batch]:
        """Every batch, measured in full. The rules must be known by now."""

        def complete(groups: slice) -> Batch:
            batch, promises = self._batches.get(groups.start), self.measures.promises
            if batch is None:
                self.visit(score_batch(self.scorer, self.cases, promises, groups))
            elif self.rules and COVERAGE.name not in batch.tallies:
                scored = batch.waiting or score_batch(self.scorer, self.cases, promises, groups)
                self._apply_rules(scored, batch)
            return self._batches[groups.start]

        self.cases.answers  # noqa: B018 (found once, before the threads ask for it)
        return parallel_map(complete, batches(self.scorer, self.cases.queries))

    def _ranked(self, scored: ScoredBatch) -> Batch:
        """All that needs no rule. Listed negatives narrow the ranking to themselves."""
        cutoffs, export_depth = self.measures.cutoffs, self.measures.export_depth
        order, listed = scored.orders[COVERAGE.name], self.cases.negatives
        items = self.cases.answers.items.part(scored.groups)
        negatives, columns = listed and listed.part(scored.groups), None
        depth = max([k for k in cutoffs if k <= SHORT_CUTOFF], default=1)
        standings = Standings.of(order, scored.queries, items, negatives, depth)
        plugins = {name: m.plugin for name, m in self.measures.metrics.items() if m.plugin}
        if negatives is not None and (plugins or export_depth):
            order, columns = among_negatives(order, items, negatives)

        def best(group: int, count: int = cutoffs[-1]) -> np.ndarray:
            places = order.best(group, count)
            return places if columns is None else _marking_copies(columns[group], places)

        rankings = list(tops(self.scorer, scored.queries, scored.truth, best)) if plugins else []
        values = {
            name: np.array([[metric(top.first(k)) for k in cutoffs] for top in rankings])
            for name, metric in plugins.items()
        }
        exported = [best(group, export_depth) for group in range(len(order.seeds)) if export_depth]
        return Batch(standings, values, lists={RANKING: exported} if exported else {})

    def _apply_rules(self, scored: ScoredBatch, batch: Batch) -> None:
        strata, batch.waiting = self.strata[scored.groups], None
        exported = np.array(self.measures.promises.epsilons) <= LARGEST_EXPORTED_EPSILON
        for name, rule in (self.rules or {}).items():
            order = scored.orders[name]
            tally = batch.tallies[name] = rule.tally(
                order, scored.truth, strata, self.slicing.bands
            )
            if rule.guarantee.plugin:
                batch.losses[name] = scored.placed[name].losses_at(
                    rule.thresholds.take((strata, 0))
                )
            if self.measures.export_depth and not rule.guarantee.by_popularity:
                longest = tally.within().length[:, 1:-1][:, exported].max(axis=1, initial=0)
                batch.lists[name] = [order.best(*each) for each in enumerate(longest.tolist())]


def _marking_copies(items: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`items[places]`, with ~item for each entry of an item but its first in `items`."""
    firsts = np.unique(items, return_index=True)[1]
    return np.where(np.isin(places, firsts), items[places], ~items[places])
