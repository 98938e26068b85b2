"""The closed form of EASE (Steck, 2019): each item regressed on all the others.

P = (XᵀX + diag(l2))⁻¹        B = I − P / diag(P)        scores = x B
"""

import numpy as np
from scipy import linalg, sparse

from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.histories import Histories


def modelled_items(train: Histories, max_items: int) -> tuple[int, list[str]]:
    """How many of the most popular items to model, and a note if that leaves some out."""
    consumed = int(np.count_nonzero(train.support))
    if consumed <= max_items:
        return consumed, []
    return max_items, [
        f"models only the {max_items:,} most popular items (max_items), "
        "and scores the others from their popularity"
    ]


class Regression:
    """B for a matrix X of users by items, at any penalty.

    With far fewer users than items, it inverts XXᵀ instead, by the Woodbury identity.
    """

    def __init__(self, matrix: sparse.csr_array) -> None:
        self._matrix = matrix
        self._by_users = 1.5 * matrix.shape[0] < matrix.shape[1]
        self._gram = None if self._by_users else _gram(matrix)

    def weights(self, l2: float | np.ndarray) -> np.ndarray:
        """B, for one penalty or one an item."""
        if self._gram is not None:
            inverse = _inverse(self._gram.copy(), l2)
        else:
            scale = np.broadcast_to(l2, self._matrix.shape[1]).astype(np.float32) ** -0.5
            scaled = (self._matrix * scale).T.tocsr()
            inverse = scaled @ np.ascontiguousarray((scaled @ _inverse(_gram(scaled), 1)).T)
            inverse[np.diag_indices_from(inverse)] -= 1
            inverse *= scale[:, None]  # −P, but for a factor in each column, which cancels
        inverse /= -inverse.diagonal()
        np.fill_diagonal(inverse, 0)
        return inverse


def between(weights: np.ndarray, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """`weights` from items to picks, and 0 where either is not modelled."""
    last = len(weights) - 1
    modelled = np.outer(items <= last, picks <= last)
    return weights[np.ix_(items.clip(max=last), picks.clip(max=last))] * modelled


def _gram(matrix: sparse.csr_array) -> np.ndarray:
    columns, side = matrix.T.tocsr(), matrix.shape[1]
    product = np.zeros((side, side), np.float32)
    parallel_map(
        lambda rows: (columns[rows] @ matrix).toarray(out=product[rows]), slices(side, 128)
    )
    return product


def _inverse(gram: np.ndarray, l2: float | np.ndarray) -> np.ndarray:
    """(gram + diag(l2))⁻¹ by Cholesky's method, in the memory of `gram`."""
    gram[np.diag_indices_from(gram)] += l2
    factor, failed = linalg.lapack.spotrf(gram.T, overwrite_a=True, clean=True)
    if failed:
        raise CgrsError("ease cannot be solved on this data with so small a penalty; raise l2")
    lower = linalg.lapack.spotri(factor, overwrite_c=True)[0].T
    for rows in slices(len(lower), 256):
        lower[rows, rows.start :] += np.tril(lower[rows.start :, rows], -1).T
    return lower
