"""Sparse tables of which items come near which others in users' histories."""

import numpy as np
from scipy import sparse

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.protocol.histories import Histories

_KEPT = 500
_SHRINK = 2


class Sequences:
    """Each user's items by time or, without times, in a random order."""

    def __init__(self, train: Histories) -> None:
        self.order = train.order(True, "sequences")
        """The positions of the pairs of `train`, in that order."""
        self.rows = Rows(train.rows.indptr, train.rows.values[self.order])
        positions = np.arange(len(self.order), dtype=np.uint32)
        arrays = positions, self.rows.values.view(np.int32), self.rows.indptr.astype(np.int32)
        by_item = sparse.csr_array(arrays, shape=(train.n_users, train.n_items)).tocsc()
        self._positions = Rows(by_item.indptr.astype(np.int64), by_item.data)
        self._users, self._support = by_item.indices.astype(np.int32), train.support

    def neighbours(self, before: np.ndarray, after: np.ndarray) -> sparse.csr_array:
        """Shape (items, items): each other item's share of what comes near the row's item.

        `before[k]` and `after[k]` weigh an item that is k + 1 places away. Each time that the row's
        item was consumed counts the same. Rows of rare items are shrunk towards 0, and a row keeps
        only its strongest entries.
        """
        n_items, damping = len(self._support), (self._support + 1.0) ** -0.5
        weights = np.concatenate([before[::-1], [0], after]).astype(np.float32)

        def count(items: slice) -> sparse.csr_array:
            n_rows = items.stop - items.start
            out = Rows(np.zeros(n_rows + 1, np.int64), np.empty(n_rows * _KEPT, np.uint32))
            shares = np.empty(n_rows * _KEPT, np.float32)
            _count(
                *(self.rows, self._positions, self._users, items.start),
                *(weights, len(before), damping, out, shares),
            )
            columns = out.trimmed().values.astype(np.int32)
            arrays = shares[: len(columns)], columns, out.indptr.astype(np.int32)
            return sparse.csr_array(arrays, shape=(n_rows, n_items))

        return sparse.vstack(parallel_map(count, slices(n_items, 256)), format="csr")


@kernel
def _count(
    rows: Rows,
    positions: Rows,
    users: np.ndarray,
    first: int,
    weights: np.ndarray,
    centre: int,
    damping: np.ndarray,
    out: Rows,
    shares: np.ndarray,
) -> None:
    """`positions` says where in `rows` each item is, and `users` lies beside its values."""
    totals, met = np.zeros(len(damping), np.float32), np.empty(len(damping) + 1, np.uint32)
    strengths, filled = np.empty(len(damping), np.float32), 0
    for row in range(len(out.indptr) - 1):
        start, stop, n_met = positions.indptr[first + row], positions.indptr[first + row + 1], 0
        for entry in range(start, stop):
            origin, user = np.int64(positions.values[entry]) - centre, users[entry]
            low = max(origin, rows.indptr[user])
            high = min(origin + len(weights), rows.indptr[user + 1])
            near, own_weights = rows.values[low:high], weights[low - origin : high - origin]
            total = np.float32(0)
            for weight in own_weights:
                total += weight
            scale = np.float32(1) / max(total, np.float32(1))
            for place in range(len(near)):
                other, weight = near[place], own_weights[place] * scale
                met[n_met] = other
                n_met += totals[other] == 0 and weight > 0
                totals[other] += weight
        for place in range(n_met):
            strengths[place] = totals[met[place]] * damping[met[place]]
        threshold = _threshold(strengths[:n_met])
        for place in range(n_met):
            if strengths[place] > threshold:
                out.values[filled] = met[place]
                shares[filled] = totals[met[place]] / (stop - start + _SHRINK)
                filled += 1
            totals[met[place]] = 0
        out.indptr[row + 1] = filled


@kernel
def _threshold(strengths: np.ndarray) -> float:
    """A low value that at most _KEPT of them exceed. Equal ones stay or go together."""
    if len(strengths) <= _KEPT:
        return 0.0
    low, high = 1e-9, 1e9
    for _ in range(12):
        middle, above = (low * high) ** 0.5, 0
        for place in range(len(strengths)):
            above += strengths[place] > middle
        low, high = (middle, high) if above > _KEPT else (low, middle)
    return high
