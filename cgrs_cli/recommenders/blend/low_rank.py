"""Low-rank models, from a truncated singular value decomposition."""

import numpy as np
from scipy import linalg, sparse

from cgrs_cli.recommenders.baselines.products import times

_ROUNDS = 4
_ENOUGH_ENTRIES = 5_000_000
"""A larger matrix is thinned to every second or third row, and so on."""


def principal_axes(matrix: sparse.csr_array, rank: int, rng: np.random.Generator) -> np.ndarray:
    """Shape (columns, at most `rank`): the leading right singular vectors, by subspace iteration.

    Axes along which the matrix has next to nothing are zero, since rounding would decide them.
    """
    matrix = matrix[:: matrix.nnz // _ENOUGH_ENTRIES + 1]
    basis = rng.standard_normal((matrix.shape[1], rank + 16), np.float32)
    transposed = matrix.T.tocsr()
    for _ in range(_ROUNDS):
        basis = linalg.qr(times(transposed, times(matrix, basis)), mode="economic")[0]
        basis = np.ascontiguousarray(basis)
    projected = times(matrix, basis)
    strengths, rotation = linalg.eigh((projected.T @ projected).astype(float))
    rotation *= strengths > 1e-5 * strengths[-1]
    return np.ascontiguousarray(basis @ rotation[:, ::-1][:, :rank], np.float32)
