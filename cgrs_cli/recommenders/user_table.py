"""Scoring every user in advance. On small data each is in many groups, so that saves time."""

from collections.abc import Callable

import numpy as np

from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.protocol.histories import Histories

MAX_SCORES = 25_000_000


def user_table(train: Histories, score_users: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """Users by items, or an empty table where that would hold more than MAX_SCORES."""
    users = np.arange(train.n_users if train.n_users * train.n_items <= MAX_SCORES else 0)
    table = np.empty((len(users), train.n_items))

    def fill(piece: slice) -> None:
        table[piece] = score_users(users[piece])

    parallel_map(fill, slices(len(users), 64))
    return table
