"""The metrics, one value a group. To add one, add a row to one of the tables."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.evaluation.ranks import Ranks


class Top(NamedTuple):
    """How the first k places serve each of some groups, or members. Arrays are rows by cutoffs."""

    k: np.ndarray
    wanted: np.ndarray
    hits: np.ndarray
    ndcg: np.ndarray

    @classmethod
    def of(cls, hit_at: np.ndarray, wanted: np.ndarray, cutoffs: Sequence[int]) -> "Top":
        k, wanted = np.array(cutoffs), wanted[:, None]
        last = np.minimum(k, hit_at.shape[1]) - 1
        discounts = 1 / np.log2(np.arange(hit_at.shape[1]) + 2)
        ideal = np.append(np.nan, discounts.cumsum())[np.minimum(wanted, k)]
        gains = (hit_at * discounts).cumsum(axis=1)[:, last]
        return cls(k, wanted, hit_at.cumsum(axis=1)[:, last], gains / ideal)

    @property
    def recall(self) -> np.ndarray:
        return self.hits / np.where(self.wanted, self.wanted, np.nan)


def _average_precision(ranks: Ranks) -> np.ndarray:
    relevant = ranks.relevant
    return relevant.totals((relevant.places() + 1) / ranks.ranks) / relevant.lengths


def _auc(ranks: Ranks) -> np.ndarray:
    """By the Mann-Whitney rank sum. It is undefined where every candidate is relevant."""
    wanted = ranks.relevant.lengths
    pairs = wanted * (ranks.candidates - wanted)
    inverted = ranks.relevant.totals(ranks.midranks) - wanted * (wanted + 1) / 2
    return 1 - inverted / np.where(pairs, pairs, np.nan)


# A member with no test item among the candidates has NaN, which these pass over.
def _worst(members: Rows, values: np.ndarray) -> np.ndarray:
    return np.fmin.reduceat(values, members.indptr[:-1])


def _min_max(members: Rows, values: np.ndarray) -> np.ndarray:
    best = np.fmax.reduceat(values, members.indptr[:-1])
    return _worst(members, values) / np.where(best, best, 1)


def _unserved(members: Rows, top: Top) -> np.ndarray:
    counted, starts = top.wanted > 0, members.indptr[:-1]
    return np.add.reduceat(counted & (top.hits == 0), starts) / np.add.reduceat(counted, starts)


AT_CUTOFFS: dict[str, Callable[[Top], np.ndarray]] = {
    "precision": lambda top: top.hits / top.k,
    "recall": lambda top: top.recall,
    "f1": lambda top: 2 * top.hits / (top.k + top.wanted),
    "ndcg": lambda top: top.ndcg,
}
WHOLE_RANKING: dict[str, Callable[[Ranks], np.ndarray]] = {
    "rr": lambda ranks: 1 / ranks.ranks[ranks.relevant.indptr[:-1]],
    "ap": _average_precision,
    "auc": _auc,
}
FAIRNESS: dict[str, Callable[[Rows, Top], np.ndarray]] = {
    "min_ndcg": lambda members, top: _worst(members, top.ndcg),
    "min_recall": lambda members, top: _worst(members, top.recall),
    "minmax_ndcg": lambda members, top: _min_max(members, top.ndcg),
    "minmax_recall": lambda members, top: _min_max(members, top.recall),
    "zero_recall": _unserved,
}


def metric_names(cutoffs: Sequence[int]) -> list[str]:
    def at_each(names: dict) -> list[str]:
        return [f"{name}@{k}" for name in names for k in cutoffs]

    return [*at_each(AT_CUTOFFS), *WHOLE_RANKING, *at_each(FAIRNESS)]


def measure(ranks: Ranks, cutoffs: Sequence[int]) -> np.ndarray:
    """Groups by metrics, in the order of `metric_names`."""
    relevant = ranks.relevant
    hit_at = np.zeros((len(ranks.candidates), ranks.member_hits.shape[1]), bool)
    near = np.flatnonzero(ranks.ranks <= hit_at.shape[1])
    hit_at[np.searchsorted(relevant.indptr, near, "right") - 1, ranks.ranks[near] - 1] = True
    groups = Top.of(hit_at, relevant.lengths, cutoffs)
    members = Top.of(ranks.member_hits, ranks.member_wanted, cutoffs)
    return np.column_stack(
        [
            *(metric(groups) for metric in AT_CUTOFFS.values()),
            *(metric(ranks) for metric in WHOLE_RANKING.values()),
            *(metric(ranks.members, members) for metric in FAIRNESS.values()),
        ]
    )
