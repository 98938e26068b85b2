"""Recommenders that ignore who is in the group."""

import numpy as np

from cgrs_cli.compute.seeds import derive, random_keys
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.model import GroupModel


class Popular(GroupModel):
    """Score(o) = S(o)/N. Where groups have histories of their own, it counts groups."""

    def fit(self, train: Histories) -> None:
        counted = train if train.groups is None else train.groups.histories
        self.shares = counted.support / max(len(counted.population), 1)

    def score_groups(self, queries: Queries) -> np.ndarray:
        return np.tile(self.shares, (len(queries), 1))


class Random(GroupModel):
    """Uniform scores, drawn anew for each group."""

    def fit(self, train: Histories) -> None:
        self.n_items = train.n_items

    def score_groups(self, queries: Queries) -> np.ndarray:
        seeds = [np.uint64(derive(seed, "random")) for seed in queries.seeds.tolist()]
        return np.array([random_keys(seed, self.n_items) for seed in seeds]) / 2**32
