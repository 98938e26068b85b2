"""A recommender of one's own: users vote for their items, more loudly the more alike they are."""

import numpy as np

from cgrs_cli.protocol.histories import Histories


class UserKnn:
    def __init__(self, sharpness: float = 3) -> None:  # options come from the config
        self.sharpness = sharpness

    def fit(self, train: Histories) -> None:
        self.consumed = train.matrix()  # a SciPy sparse array of users by items
        self.norms = np.sqrt(self.consumed.sum(axis=1).clip(1))

    def score_users(self, users: np.ndarray) -> np.ndarray:
        shared = (self.consumed[users] @ self.consumed.T).toarray()
        similarity = shared / np.outer(self.norms[users], self.norms)
        similarity[np.arange(len(users)), users] = 0
        return similarity**self.sharpness @ self.consumed  # users by items; higher is better
