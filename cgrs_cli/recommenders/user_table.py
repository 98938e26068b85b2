"""Scoring every user in advance. On small data each is in many groups, so that saves time."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.model import MemberScores

MAX_SCORES = 25_000_000


class UserTable(NamedTuple):
    histories: Histories
    scores: MemberScores
    """Float64, with a row for each row of `histories`."""

    @classmethod
    def of(
        cls, histories: Histories, score: Callable[[Histories], MemberScores]
    ) -> "UserTable | None":
        """None where the table would hold more than MAX_SCORES."""
        shape = histories.n_users, histories.n_items
        if shape[0] * shape[1] > MAX_SCORES:
            return None
        users, table = np.arange(histories.n_users), np.empty(shape)

        def fill(piece: slice) -> np.ndarray | None:
            table[piece], vetoes = score(histories.take(users[piece]))
            return vetoes

        vetoes = [part for part in parallel_map(fill, slices(len(users), 64)) if part is not None]
        return cls(histories, MemberScores(table, np.vstack(vetoes) if vetoes else None))
