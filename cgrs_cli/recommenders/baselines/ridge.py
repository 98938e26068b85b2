"""The closed form of EASE (Steck, 2019): each item regressed on all the others.

P = (XᵀX + diag(l2))⁻¹        B = I − P / diag(P)        scores = x B
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from scipy import linalg, sparse

from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.baselines.products import lower_gram, times

FEW_USERS = 2_500
"""Up to this many users, scoring through them is about as fast as reading B."""
_BLOCK = 256


def modelled_items(train: Histories, max_items: int) -> tuple[int, list[str]]:
    """How many of the most popular items to model, and a note if that leaves some out."""
    consumed = int(np.count_nonzero(train.support))
    if consumed <= max_items:
        return consumed, []
    return max_items, [
        f"models only the {max_items:,} most popular items (max_items), "
        "and scores the others from their popularity"
    ]


class ByItems(NamedTuple):
    """B itself."""

    weights: np.ndarray

    @property
    def n_items(self) -> int:
        return len(self.weights)

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """These rows and columns of B."""
        return self.weights[np.ix_(rows, columns)]

    def scores(self, histories: sparse.csr_array) -> np.ndarray:
        """Shape (rows, modelled items): x B. Items past the modelled ones are passed over."""
        return times(histories, self.weights)


class ByUsers(NamedTuple):
    """B as a product that is never formed, by the Woodbury identity.

    With L = diag(l2) and H = L⁻¹ Xᵀ (X L⁻¹ Xᵀ + I)⁻¹ X, B = (H − diag(H)) / (1 − diag(H)).
    """

    audiences: sparse.csr_array
    """Shape (items, users): L⁻¹ Xᵀ."""
    inverse: np.ndarray
    """Shape (users, users)."""
    l2: np.ndarray
    """Shape (items,), as is the next."""
    diagonal: np.ndarray

    @property
    def n_items(self) -> int:
        return len(self.l2)

    def block(self, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """These rows and columns of B."""
        by_user = np.ascontiguousarray(times(self.audiences[columns], self.inverse).T)
        block = times(self.audiences[rows], by_user)
        block *= self.l2[columns] / (1 - self.diagonal[columns])
        return np.where(rows[:, None] == columns, 0, block)

    def scores(self, histories: sparse.csr_array) -> np.ndarray:
        """As `ByItems.scores`."""
        by_user = self.inverse @ times(histories, self.audiences).T
        scores = np.multiply(times(self.audiences, by_user).T, self.l2, order="C")
        rows = np.arange(len(scores)).repeat(np.diff(histories.indptr))
        modelled = histories.indices < len(self.l2)
        items = histories.indices[modelled]
        scores[rows[modelled], items] -= histories.data[modelled] * self.diagonal[items]
        scores /= 1 - self.diagonal
        return scores


Solution = ByItems | ByUsers


class Regression:
    """B for a matrix X of users by items, at a penalty: one for all items, or one for each.

    To try several penalties, ask it to `keep` XᵀX. Otherwise B is made in the memory of that.
    """

    def __init__(self, matrix: sparse.csr_array, keep: bool = False) -> None:
        self._matrix, self._few_users = matrix, 1.5 * matrix.shape[0] < matrix.shape[1]
        self._gram = lower_gram(matrix) if keep and not self._few_users else None

    def solve(self, l2: float | np.ndarray) -> Solution:
        """B in the form that is the quicker to build and to score with."""
        if self._few_users and self._matrix.shape[0] <= FEW_USERS:
            return self._by_users(l2)
        return ByItems(self.weights(l2))

    def weights(self, l2: float | np.ndarray) -> np.ndarray:
        """Shape (items, items): B."""
        if self._few_users:
            solution, items = self._by_users(l2), np.arange(self._matrix.shape[1])
            weights = np.empty((len(items), len(items)), np.float32)

            def fill(columns: slice) -> None:
                weights[:, columns] = solution.block(items, items[columns])

            parallel_map(fill, slices(len(items), _BLOCK))
        else:
            gram = lower_gram(self._matrix) if self._gram is None else self._gram.copy()
            weights = _inverse(gram, l2)
            weights /= -weights.diagonal()
        np.fill_diagonal(weights, 0)
        return weights

    def _by_users(self, l2: float | np.ndarray) -> ByUsers:
        penalties = np.broadcast_to(l2, self._matrix.shape[1]).astype(np.float32)
        root = np.sqrt(penalties)[:, None]
        scaled = (self._matrix.T / root).tocsr()
        inverse = _inverse(lower_gram(scaled), 1)

        def diagonal(items: slice) -> np.ndarray:
            return (scaled[items] * times(scaled[items], inverse)).sum(axis=1)

        found = np.concatenate(parallel_map(diagonal, slices(len(penalties), 4 * _BLOCK)))
        if found.max() > 1 - 1e-5:
            raise _unsolvable()
        return ByUsers((scaled / root).tocsr(), inverse, penalties, found)


def between(weights: np.ndarray | Solution, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
    """Shape (items, picks): B from each item to each pick, and 0 where either is not modelled."""
    solution = ByItems(weights) if isinstance(weights, np.ndarray) else weights
    last = solution.n_items - 1
    modelled = np.outer(items <= last, picks <= last)
    return solution.block(items.clip(max=last), picks.clip(max=last)) * modelled


def _inverse(lower: np.ndarray, l2: float | np.ndarray) -> np.ndarray:
    """(G + diag(l2))⁻¹, from the lower triangle of G and in its memory.

    This is the sweep operator on blocks, which ends at minus the inverse. It has
    as many operations as LAPACK's inverse, but they are products that threads can share.
    """
    lower[np.diag_indices_from(lower)] += l2
    blocks = slices(len(lower), _BLOCK)

    def subtract(swept: np.ndarray, rows: slice) -> None:
        lower[rows, : rows.stop] -= swept[rows] @ swept[: rows.stop].T

    def mirror(rows: slice) -> None:
        for columns in blocks[: rows.start // _BLOCK]:
            lower[rows, columns] *= -1
            lower[columns, rows] = lower[rows, columns].T
        lower[rows, rows] = -np.tril(lower[rows, rows]) - np.tril(lower[rows, rows], -1).T

    for pivot in blocks:
        factor, failed = linalg.lapack.spotrf(lower[pivot, pivot], lower=True)
        if failed:
            raise _unsolvable()
        root = linalg.lapack.strtri(factor, lower=True)[0].T
        before, after = lower[pivot, : pivot.start], lower[pivot.stop :, pivot]
        swept = np.vstack([before.T @ root, -root, after @ root])
        before[:] = after[:] = lower[pivot, pivot] = 0
        parallel_map(partial(subtract, swept), blocks[::-1])  # The longest rows first.
    parallel_map(mirror, blocks[::-1])
    return lower


def _unsolvable() -> CgrsError:
    return CgrsError("ease cannot be solved on this data with so small a penalty; raise l2")
