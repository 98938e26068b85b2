"""Products of sparse matrices that come out dense, about twice as fast as SciPy's.

All are float32. Each row of a result is summed in a fixed order, whatever other rows there are.
"""

from functools import partial

import numpy as np
from scipy import sparse

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.threads import parallel_map, slices

Arrays = tuple[np.ndarray, np.ndarray, np.ndarray]
_FULL = 0.1
"""A row that fills more than this share of the columns is quicker to multiply as a dense one."""
_FULL_AT_ONCE = 2_048


def times(left: sparse.csr_array, right: sparse.csr_array | np.ndarray) -> np.ndarray:
    """left @ right. Any columns of `left` past the last row of `right` are passed over."""
    product = np.zeros((left.shape[0], right.shape[1]), np.float32)
    if isinstance(right, np.ndarray):
        _times_dense(arrays_of(left), right, product)
    else:
        _times_sparse(arrays_of(left), arrays_of(right), product)
    return product


def lower_gram(matrix: sparse.csr_array) -> np.ndarray:
    """The lower triangle of XᵀX, with zeros above it.

    A row costs the square of its length, so the few fullest rows would take most of the time. They
    go through dense products, whose cost is fixed.
    """
    is_full = np.diff(matrix.indptr) > _FULL * matrix.shape[1]
    by_column = matrix[~is_full].T.tocsr()
    columns, rows = arrays_of(by_column), arrays_of(by_column.T.tocsr())  # Rows come back sorted.
    product = np.zeros((matrix.shape[1],) * 2, np.float32)
    parallel_map(
        lambda piece: _lower_gram(columns, rows, piece.start, piece.stop, product),
        slices(len(product), 64),
    )

    def add(dense: np.ndarray, piece: slice) -> None:
        block = dense[:, piece].T @ dense[:, : piece.stop]
        block[:, piece] = np.tril(block[:, piece])
        product[piece, : piece.stop] += block

    full = matrix[is_full].astype(np.float32)
    for some in slices(full.shape[0], _FULL_AT_ONCE):
        parallel_map(partial(add, full[some].toarray()), slices(len(product), 256)[::-1])
    return product


def arrays_of(matrix: sparse.csr_array) -> Arrays:
    """Its row starts, columns and values, in the one set of types that kernels are compiled for."""
    return (
        np.require(matrix.indptr, np.int64, "W"),
        np.require(matrix.indices, np.int32, "W").view(np.uint32),
        np.require(matrix.data, np.float32, "W"),
    )


@kernel
def _times_dense(left: Arrays, right: np.ndarray, product: np.ndarray) -> None:
    starts, columns, values = left
    waiting = np.empty(4, np.int64)  # Four rows are added in one pass, which saves most stores.
    for row in range(len(product)):
        out, n_waiting = product[row], 0
        for entry in range(starts[row], starts[row + 1]):
            waiting[n_waiting] = entry
            n_waiting += columns[entry] < len(right)
            if n_waiting == 4:
                i, j, k, m = waiting[0], waiting[1], waiting[2], waiting[3]
                a, b, c, d = (
                    right[columns[i]],
                    right[columns[j]],
                    right[columns[k]],
                    right[columns[m]],
                )
                p, q, r, s = values[i], values[j], values[k], values[m]
                for column in range(len(out)):
                    out[column] += p * a[column] + q * b[column] + r * c[column] + s * d[column]
                n_waiting = 0
        for place in range(n_waiting):
            added, weight = right[columns[waiting[place]]], values[waiting[place]]
            for column in range(len(out)):
                out[column] += weight * added[column]


@kernel
def _times_sparse(left: Arrays, right: Arrays, product: np.ndarray) -> None:
    (starts, columns, values), (right_starts, right_columns, right_values) = left, right
    for row in range(len(product)):
        out = product[row]
        for entry in range(starts[row], starts[row + 1]):
            middle, weight = columns[entry], values[entry]
            if middle < len(right_starts) - 1:
                start, stop = right_starts[middle], right_starts[middle + 1]
                for other in range(np.uint64(start), np.uint64(stop)):
                    out[right_columns[other]] += weight * right_values[other]


@kernel
def _lower_gram(columns: Arrays, rows: Arrays, first: int, last: int, product: np.ndarray) -> None:
    (starts, owners, weights), (row_starts, others, values) = columns, rows
    for column in range(first, last):
        out = product[column]
        for entry in range(starts[column], starts[column + 1]):
            weight, place = weights[entry], np.uint64(row_starts[owners[entry]])
            while others[place] < column:  # The row holds `column` itself, which ends the loop.
                out[others[place]] += weight * values[place]
                place += np.uint64(1)
            out[column] += weight * weight
