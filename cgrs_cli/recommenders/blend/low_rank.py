"""A truncated singular value decomposition."""

import numpy as np
from scipy import linalg, sparse


def principal_axes(
    matrix: sparse.csr_array | np.ndarray, rank: int, rng: np.random.Generator
) -> np.ndarray:
    """The leading right singular vectors, by a few rounds of subspace iteration."""
    basis = rng.standard_normal((matrix.shape[1], rank + 16), np.float32)
    for _ in range(5):
        basis = linalg.qr(matrix.T @ (matrix @ basis), mode="economic")[0]
    projected = matrix @ basis
    return np.ascontiguousarray(basis @ linalg.eigh(projected.T @ projected)[1][:, ::-1][:, :rank])
