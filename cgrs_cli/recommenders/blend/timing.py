"""Signals from when items were consumed: what goes together, what comes next, what was current."""

import numpy as np
from scipy import sparse

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.blend.low_rank import principal_axes

_WINDOW = 3
"""An item follows another if it comes within this many places of it."""
_RECENT = 5
"""A history's weight falls by a factor of e for every so many items back."""
_ERAS = 32
_WALK_RANK = 64
_SHRINK = 4 * _WINDOW


class Timing:
    def __init__(self, train: Histories, modelled: int) -> None:
        assert train.times is not None
        order = train.order(True, "timing")
        rows, times = Rows(train.rows.indptr, train.rows.values[order]), train.times[order]
        lengths, places = rows.repeat(rows.lengths), rows.places()

        def item_means(shares: np.ndarray) -> np.ndarray:
            totals = np.bincount(rows.values, shares, train.n_items)
            return ((totals + 1) / (train.support + 2))[:modelled].astype(np.float32)

        follows = _follows(rows, lengths - places, modelled)
        beside = follows + follows.T
        self.walk_in, self.walks_out = _walks(beside, generator(train.seed, "walks"))
        self.beside, self.follows = _as_shares(beside.toarray()), _as_shares(follows.toarray())

        # Eras hold equally many pairs, so a date is told as the share of all pairs before it.
        self.edges = np.quantile(times, np.arange(1, _ERAS) / _ERAS)
        eras = np.searchsorted(self.edges, times)
        item_eras = _cross(rows.values, eras, train.n_items)[:modelled]
        self.debut = (item_eras.cumsum(axis=1) == 0).mean(axis=1, dtype=np.float32)
        self.current = _as_shares(item_eras.T.copy())
        self.of_items = [item_means((places + 0.5) / lengths), item_means(eras / _ERAS)]

    def signals(self, users: Histories, expected: np.ndarray) -> list[np.ndarray]:
        rows, modelled = users.rows, len(self.debut)
        times = (
            np.full(len(rows.values), self.edges[-1] + 1) if users.times is None else users.times
        )
        back = np.empty(len(times))
        back[np.lexsort((rows.values, -times, rows.owners()))] = rows.places()
        recency = np.exp(-np.minimum(back, 50) / _RECENT)
        recency *= rows.repeat(rows.lengths / rows.totals(recency).clip(1))
        histories, recent = users.matrix()[:, :modelled], users.matrix(recency)[:, :modelled]
        user_eras = _cross(rows.owners(), np.searchsorted(self.edges, times), users.n_users)
        last_seen = (user_eras[:, ::-1].cumsum(axis=1) > 0).mean(axis=1, keepdims=True)
        opinions = [
            histories @ self.beside,
            *((histories @ self.walk_in @ walk).clip(0) for walk in self.walks_out),
            recent @ self.follows,
            recent @ self.beside,
            user_eras @ self.current,
        ]
        available = np.tanh(10 * (last_seen - self.debut))
        lifts = [np.log(0.1 + opinion / expected) for opinion in opinions]
        return [*lifts, available, last_seen, *self.of_items]


def _follows(rows: Rows, remaining: np.ndarray, modelled: int) -> sparse.csr_array:
    """How often each item is soon followed by each other."""
    follows = sparse.csr_array((modelled, modelled), dtype=np.float32)
    for gap in range(1, _WINDOW + 1):
        first, second = rows.values[:-gap], rows.values[gap:]
        kept = (remaining[:-gap] > gap) & (first < modelled) & (second < modelled)
        ones = np.ones(np.count_nonzero(kept), np.float32)
        follows += sparse.csr_array((ones, (first[kept], second[kept])), shape=follows.shape)
    return follows


def _walks(
    beside: sparse.csr_array, rng: np.random.Generator
) -> tuple[np.ndarray, list[np.ndarray]]:
    """Where a walk from item to neighbouring item ends after two steps, and after four.

    Each is the first factor times one of the others. Walks blur, so a low rank will do.
    """
    root = np.sqrt(beside.sum(axis=1) + _SHRINK)
    balanced = (beside / root / root[:, None]).tocsr()
    axes = principal_axes(balanced, _WALK_RANK, rng)
    fading = np.linalg.norm(balanced @ axes, axis=0)[:, None]
    return axes / root[:, None], [fading**steps * axes.T * root for steps in (2, 4)]


def _as_shares(counts: np.ndarray) -> np.ndarray:
    """Each row over its total, in place, with thinly observed rows shrunk towards 0."""
    counts /= counts.sum(axis=1, keepdims=True) + _SHRINK
    return counts


def _cross(owners: np.ndarray, eras: np.ndarray, n_owners: int) -> np.ndarray:
    counts = np.bincount(owners.astype(np.int64) * _ERAS + eras, minlength=n_owners * _ERAS)
    return counts.reshape(n_owners, _ERAS).astype(np.float32)
