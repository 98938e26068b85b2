"""EASE (Steck, 2019): each item is regressed on all the others, in closed form.

    P = (XᵀX + l2 × I)⁻¹        B = I − P / diag(P)        scores = x B

Only the `max_items` most popular items are modelled. Any other gets the score that it would have
if consumption were independent of taste: S(o) × the user's items / all pairs.
"""

import numpy as np
from scipy import linalg, sparse
from threadpoolctl import threadpool_limits

from cgrs_cli.compute.threads import slices, spread
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.histories import Histories


class Ease:
    def __init__(self, l2: float, max_items: int) -> None:
        self.l2, self.max_items = l2, max_items

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 9 * min(items, self.max_items) ** 2 + 30 * pairs

    def fit(self, train: Histories) -> None:
        modelled, self.notes = modelled_items(train, self.max_items)
        self.histories = train.matrix()[:, :modelled]
        self.weights = ease_weights(self.histories, gram(self.histories), self.l2)
        self.lengths = train.rows.lengths.astype(np.float32)
        self.shares = (train.support[modelled:] / len(train.rows.values)).astype(np.float32)

    def score_users(self, users: np.ndarray) -> np.ndarray:
        rest = np.outer(self.lengths[users], self.shares)
        return np.hstack([self.histories[users] @ self.weights, rest])

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        return between(self.weights, items, picks)


def modelled_items(train: Histories, max_items: int) -> tuple[int, list[str]]:
    """How many of the most popular items to model, and a note if that leaves some out."""
    consumed = int(np.count_nonzero(train.support))
    if consumed <= max_items:
        return consumed, []
    return max_items, [
        f"models only the {max_items:,} most popular items (max_items), "
        "and scores the others from their popularity"
    ]


def between(weights: np.ndarray, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """`weights` from items to picks, and 0 where either is not modelled."""
    last = len(weights) - 1
    return weights[np.ix_(items.clip(max=last), picks.clip(max=last))] * np.outer(
        items <= last, picks <= last
    )


def gram(matrix: sparse.csr_array) -> np.ndarray:
    """The smaller of XᵀX and XXᵀ, dense."""
    tall = matrix if matrix.shape[0] >= matrix.shape[1] else matrix.T.tocsr()
    flat, side = tall.T.tocsr(), tall.shape[1]
    product = np.zeros((side, side), np.float32)
    spread(lambda rows: (flat[rows] @ tall).toarray(out=product[rows]), slices(side, 128))
    return product


def ease_weights(matrix: sparse.csr_array, products: np.ndarray, l2: float) -> np.ndarray:
    """B, from X and its `gram`. With fewer users than items, by the Woodbury identity."""
    inverse = _inverse(products, l2)
    if len(inverse) != matrix.shape[1]:
        inverse = matrix.T @ np.ascontiguousarray((matrix.T @ inverse).T)
        inverse[np.diag_indices_from(inverse)] -= 1  # now −l2 × P
    inverse /= -inverse.diagonal().copy()
    np.fill_diagonal(inverse, 0)
    return inverse


def _inverse(products: np.ndarray, l2: float) -> np.ndarray:
    shifted = products.copy()
    shifted[np.diag_indices_from(shifted)] += l2
    with threadpool_limits(1):
        factor, failed = linalg.lapack.spotrf(shifted.T, overwrite_a=True, clean=True)
        if failed:
            raise CgrsError(f"ease cannot be solved with l2 = {l2:g} on this data; raise l2")
        lower = linalg.lapack.spotri(factor, overwrite_c=True)[0].T
    for rows in slices(len(lower), 256):
        lower[rows, rows.start :] += np.tril(lower[rows.start :, rows], -1).T
    return lower
