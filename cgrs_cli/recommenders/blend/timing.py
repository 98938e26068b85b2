"""Signals from when items were consumed: what goes together, what comes next, what was current."""

import numpy as np
from scipy import sparse

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.threads import slices, spread
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.statistics import companions_of, count_rows

_WINDOW = 3
"""An item follows another if it comes within this many places of it."""
_RECENT = 5
"""A history's weight falls by a factor of e for every so many items back."""
_ERAS = 32
_SHRINK = 4 * _WINDOW


class Timing:
    def __init__(self, train: Histories, modelled: int) -> None:
        assert train.times is not None
        order = train.order(True, "timing")
        rows, times = Rows(train.rows.indptr, train.rows.values[order]), train.times[order]
        lengths, places = rows.spread(rows.lengths), rows.places()

        def by_user(values: np.ndarray) -> sparse.csr_array:
            arrays = values.astype(np.float32), rows.values.astype(np.int32), rows.indptr
            return sparse.csr_array(arrays, shape=(train.n_users, train.n_items))[:, :modelled]

        def item_means(shares: np.ndarray) -> np.ndarray:
            totals = np.bincount(rows.values, shares, train.n_items)
            return ((totals + 1) / (train.support + 2))[:modelled].astype(np.float32)

        # A walk from item to neighbouring item, over one, two and four steps.
        follows = _follows(train, rows, lengths - places, modelled)
        self.walks = [_as_shares(follows + follows.T)]
        self.follows = _as_shares(follows)
        for _ in range(2):
            self.walks.append(_squared(self.walks[-1]))

        recency = np.exp(np.maximum(places + 1 - lengths, -50) / _RECENT)
        self.recent = by_user(recency * lengths / rows.spread(rows.totals(recency)))
        self.histories = by_user(np.ones(len(places)))

        # Eras hold equally many pairs, so a date is told as the share of all pairs before it.
        eras = np.searchsorted(np.quantile(times, np.arange(1, _ERAS) / _ERAS), times)
        self.user_eras = _cross(rows.spread(np.arange(train.n_users)), eras, train.n_users)
        item_eras = _cross(rows.values, eras, train.n_items)[:modelled]
        self.debut = (item_eras.cumsum(axis=1) == 0).mean(axis=1, dtype=np.float32)
        self.last_seen = 1 - (self.user_eras[:, ::-1].cumsum(axis=1) == 0).mean(
            axis=1, dtype=np.float32
        )
        self.current = _as_shares(item_eras.T.copy())
        self.of_items = [item_means((places + 0.5) / lengths), item_means(eras / _ERAS)]

    def signals(self, users: np.ndarray, expected: np.ndarray) -> list[np.ndarray]:
        histories, recent, last_seen = (
            self.histories[users],
            self.recent[users],
            self.last_seen[users, None],
        )
        opinions = [
            *(histories @ walk for walk in self.walks),
            recent @ self.follows,
            recent @ self.walks[0],
            self.user_eras[users] @ self.current,
        ]
        available = np.tanh(10 * (last_seen - self.debut))
        lifts = [np.log(0.1 + opinion / expected) for opinion in opinions]
        return [*lifts, available, last_seen, *self.of_items]


def _follows(train: Histories, rows: Rows, remaining: np.ndarray, modelled: int) -> np.ndarray:
    """How often each item is soon followed by each other."""
    starts = np.arange(1, len(remaining) + 1, dtype=np.uint32)
    stops = starts + np.minimum(remaining - 1, _WINDOW).astype(np.uint32)
    companions = companions_of(train, rows, starts, stops)
    follows = np.empty((modelled, modelled), np.float32)

    def count(items: slice) -> None:
        follows[items] = count_rows(companions, items, train.n_items)[:, :modelled]

    spread(count, slices(modelled, 32))
    return follows


def _squared(matrix: np.ndarray) -> np.ndarray:
    product = np.empty_like(matrix)
    spread(
        lambda rows: np.matmul(matrix[rows], matrix, out=product[rows]), slices(len(matrix), 512)
    )
    return product


def _as_shares(counts: np.ndarray) -> np.ndarray:
    """Each row over its total, in place, with thinly observed rows shrunk towards 0."""
    counts /= counts.sum(axis=1, keepdims=True) + _SHRINK
    return counts


def _cross(owners: np.ndarray, eras: np.ndarray, n_owners: int) -> np.ndarray:
    counts = np.bincount(owners.astype(np.int64) * _ERAS + eras, minlength=n_owners * _ERAS)
    return counts.reshape(n_owners, _ERAS).astype(np.float32)
