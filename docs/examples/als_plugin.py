"""The ALS of the `implicit` library, as a plug-in."""

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from scipy.sparse import csr_matrix

from cgrs_cli.protocol.histories import Histories


class Als:
    def __init__(self, factors: int = 16, l2: float = 10) -> None:
        self.factors, self.l2 = factors, l2

    def fit(self, train: Histories) -> None:
        self.model = AlternatingLeastSquares(self.factors, self.l2, random_state=train.seed)
        self.model.fit(csr_matrix(train.matrix()), show_progress=False)

    def score_histories(self, histories: Histories) -> np.ndarray:
        """Each row gets factors from its own items, so a guest can be scored too."""
        rows = np.arange(histories.n_users)
        factors = self.model.recalculate_user(rows, csr_matrix(histories.matrix()))
        return factors @ self.model.item_factors.T
