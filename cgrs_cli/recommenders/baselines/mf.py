"""Biased matrix factorisation, which predicts ratings (Koren, Bell and Volinsky, 2009).

    rating(u, o) ≈ mean + b_u + b_o + p_u · q_o

It is fitted by alternating least squares, on ratings in units of their standard deviation, so that
one penalty suits any scale. Only the items' side is kept: a user's is solved from their history.
"""

import numpy as np
from scipy import sparse

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.baselines.products import Arrays, arrays_of
from cgrs_cli.recommenders.model import MemberModel, MemberScores

_BIAS_L2 = 5.0


class MatrixFactorisation(MemberModel):
    def __init__(self, factors: int, l2: float, iterations: int) -> None:
        self.factors, self.l2, self.iterations = factors, l2, iterations

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 16 * self.factors * (users + items) + 40 * pairs

    def fit(self, train: Histories) -> None:
        assert train.ratings is not None
        ratings = train.ratings[~np.isnan(train.ratings)].astype(float)
        self.mean = float(ratings.mean()) if len(ratings) else 0.0
        self.deviation = (float(ratings.std()) if len(ratings) else 0.0) or 1.0
        by_user = self._standardised(train)
        by_item, rated = by_user.T.tocsr(), train.support > 0
        self.items = np.zeros((train.n_items, 1 + self.factors))
        """Each item's bias, and then its factors."""
        shape = np.count_nonzero(rated), self.factors
        self.items[rated, 1:] = generator(train.seed, "factors").normal(0, 0.1, shape)
        for _ in range(self.iterations):
            self.items = self._solve(by_item, self._solve(by_user, self.items))

    def user_factors(self, histories: Histories) -> np.ndarray:
        """Shape (users, 1 + factors): each one's bias and then their factors, as in `items`."""
        return self._solve(self._standardised(histories), self.items)

    def score_histories(self, histories: Histories) -> MemberScores:
        users = self.user_factors(histories) * self.deviation
        biases = self.mean + users[:, :1].copy()
        users[:, 0] = self.deviation
        return MemberScores(users @ self.items.T + biases)

    def _standardised(self, histories: Histories) -> sparse.csr_array:
        """A pair with no rating, such as a guest's favourite, is one deviation above the mean."""
        if histories.ratings is None:
            return histories.matrix()
        standard = (histories.ratings - self.mean) / self.deviation
        return histories.matrix(np.nan_to_num(standard, nan=1))

    def _solve(self, ratings: sparse.csr_array, others: np.ndarray) -> np.ndarray:
        """Each row's bias and factors, by ridge regression on those of the columns, `others`."""
        arrays, width = arrays_of(ratings), others.shape[1]
        penalties = np.diag([_BIAS_L2, *[self.l2] * self.factors])

        def solve(rows: slice) -> np.ndarray:
            moments = np.zeros((rows.stop - rows.start, width + 1, width + 1))
            _fill_moments(arrays, rows.start, others, moments)
            return np.linalg.solve(moments[:, :-1, :-1] + penalties, moments[:, :-1, -1:])[..., 0]

        pieces = slices(ratings.shape[0], max(250_000 // width**2, 1))
        return np.vstack([np.empty((0, width)), *parallel_map(solve, pieces)])


@kernel
def _fill_moments(ratings: Arrays, first: int, others: np.ndarray, moments: np.ndarray) -> None:
    """Both sides of each row's normal equations, as ZᵀZ.

    Z has a line for each rating: 1 for the row's own bias, the other side's factors, and the rating
    less the other side's bias.
    """
    (starts, columns, values), width = ratings, others.shape[1]
    for row in range(len(moments)):
        start, stop = starts[first + row], starts[first + row + 1]
        lines = np.empty((stop - start, width + 1))
        for place in range(stop - start):
            line, other = lines[place], others[columns[start + place]]
            for factor in range(width):
                line[factor] = other[factor]
            line[0], line[width] = 1, values[start + place] - other[0]
        if stop > start:
            np.dot(lines.T, lines, moments[row])
