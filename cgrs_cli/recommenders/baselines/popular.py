"""Recommenders that ignore who is in the group."""

import numpy as np

from cgrs_cli.compute.seeds import derive, random_keys
from cgrs_cli.protocol.groups import Groups
from cgrs_cli.protocol.histories import Histories


class Popular:
    """Score(o) = S(o)/N."""

    def fit(self, train: Histories) -> None:
        self.shares = train.support / len(train.population)

    def score_groups(self, groups: Groups) -> np.ndarray:
        return np.tile(self.shares, (len(groups), 1))


class Random:
    """Uniform scores, drawn anew for each group."""

    def fit(self, train: Histories) -> None:
        self.n_items = train.n_items

    def score_groups(self, groups: Groups) -> np.ndarray:
        seeds = [np.uint64(derive(seed, "random")) for seed in groups.seeds.tolist()]
        return np.array([random_keys(seed, self.n_items) for seed in seeds]) / 2**32
