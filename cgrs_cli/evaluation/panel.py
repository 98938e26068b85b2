"""Evaluating one recommender on one panel of groups: metrics, and both kinds of set."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import random_keys
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.compute.ties import best_first
from cgrs_cli.conformal.calibration import Calibration, Thresholds
from cgrs_cli.conformal.sets import count_inside
from cgrs_cli.evaluation.metrics import measure, metric_names
from cgrs_cli.evaluation.ranks import Ranks, rank
from cgrs_cli.protocol.groups import Groups
from cgrs_cli.protocol.panels import Panel
from cgrs_cli.protocol.split import Split
from cgrs_cli.recommenders.recommender import Recommender

SETS = ("calibrated", "paper")
KEPT_BYTES = 400_000_000
"""The first half's scores wait for the second half's thresholds. Past this, they are made again."""


def column_names(cutoffs: Sequence[int], epsilons: Sequence[float]) -> list[str]:
    """The columns of an evaluation's table."""
    return [
        *metric_names(cutoffs),
        "candidates",
        *(f"{s}_{what}@{e}" for s in SETS for what in ("miss_rate", "set_size") for e in epsilons),
    ]


class Relevant(NamedTuple):
    """The scores and keys of some groups' relevant items, `counts[g]` of group g's."""

    scores: np.ndarray
    keys: np.ndarray
    counts: np.ndarray

    @classmethod
    def of(cls, ranks: Ranks) -> "Relevant":
        return cls(ranks.scores, ranks.keys, ranks.relevant.lengths)


@dataclass
class _Batch:
    positions: np.ndarray
    groups: Groups
    relevant: Relevant
    scores: np.ndarray | None


@dataclass(frozen=True)
class Evaluation:
    split: Split
    recommender: Recommender
    relevance: str
    cutoffs: Sequence[int]
    epsilons: Sequence[float]
    paper_sets: bool
    """The scores are p-values, which make sets of their own."""
    list_length: int = 0
    advance: Callable[[int], object] = lambda groups: None

    def of(self, panel: Panel) -> tuple[np.ndarray, np.ndarray]:
        """A table of groups by `column_names`, and each group's best items, padded with -1."""
        n_metrics, n_groups = len(metric_names(self.cutoffs)) + 1, len(panel.groups)
        metrics = np.empty((n_groups, n_metrics))
        sets = {name: np.full((n_groups, 2 * len(self.epsilons)), np.nan) for name in SETS}
        lists = np.full((n_groups, self.list_length), -1, np.int32)

        def first_pass(bars: Thresholds | None, keep: bool, positions: np.ndarray) -> _Batch:
            batch, metrics[positions] = self._score(positions, panel.groups.take(positions))
            if self.paper_sets:
                sets["paper"][positions] = _sets(batch, Thresholds.above(self.epsilons))
            if self.list_length:
                _fill_lists(batch, lists)
            if bars is not None:
                sets["calibrated"][positions] = _sets(batch, bars)
            batch.scores = batch.scores if keep else None
            self.advance(len(positions))
            return batch

        def second_pass(bars: Thresholds, batch: _Batch) -> None:
            whole = self._score(batch.positions, batch.groups)[0] if batch.scores is None else batch
            sets["calibrated"][batch.positions] = _sets(whole, bars)

        first, second = (self._cut(panel, half) for half in (0, 1))
        room = KEPT_BYTES // (8 * self.split.train.n_items)
        kept = np.cumsum([len(positions) for positions in first]) <= room
        waiting = parallel_map(lambda job: first_pass(None, *job), zip(kept, first, strict=True))
        done = parallel_map(partial(first_pass, self._thresholds(waiting), False), second)
        parallel_map(partial(second_pass, self._thresholds(done)), waiting)
        return np.hstack([metrics, *sets.values()]), lists

    def _cut(self, panel: Panel, half: int) -> list[np.ndarray]:
        positions = np.flatnonzero(panel.halves == half)
        length = self.recommender.batch_length(panel.groups.sizes.max(initial=1))
        return [positions[piece] for piece in slices(len(positions), length)]

    def _score(self, positions: np.ndarray, groups: Groups) -> tuple[_Batch, np.ndarray]:
        scores = self.recommender.score(groups)
        ranks = rank(self.split, groups, self.relevance, scores, max(self.cutoffs))
        metrics = np.column_stack([measure(ranks, self.cutoffs), ranks.candidates])
        return _Batch(positions, groups, Relevant.of(ranks), scores), metrics

    def _thresholds(self, batches: list[_Batch]) -> Thresholds:
        return calibrate([batch.relevant for batch in batches]).thresholds(self.epsilons)


def calibrate(parts: Sequence[Relevant]) -> Calibration:
    nothing = Relevant(np.empty(0), np.empty(0, np.uint32), np.empty(0, int))
    return Calibration(*map(np.concatenate, zip(nothing, *parts, strict=True)))


def _sets(batch: _Batch, bars: Thresholds) -> np.ndarray:
    """Each group's miss rate at each threshold, then its set size at each."""
    assert batch.scores is not None
    n_groups, n_items = batch.scores.shape
    scores, keys, counts = batch.relevant
    found = count_inside(Rows.of_lengths(counts, keys).indptr, scores, keys, bars)
    keys = np.concatenate([random_keys(seed, n_items) for seed in batch.groups.seeds])
    sizes = count_inside(np.arange(n_groups + 1) * n_items, batch.scores.ravel(), keys, bars)
    return np.hstack([(counts[:, None] - found) / counts[:, None], sizes])


def _fill_lists(batch: _Batch, lists: np.ndarray) -> None:
    assert batch.scores is not None
    for position, scores, seed in zip(
        batch.positions, batch.scores, batch.groups.seeds, strict=True
    ):
        candidates = np.flatnonzero(~np.isnan(scores))
        keys = random_keys(seed, len(scores))[candidates]
        best = candidates[best_first(scores[candidates], keys, lists.shape[1])]
        lists[position, : len(best)] = best
