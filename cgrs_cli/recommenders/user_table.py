"""Members' scores, kept so that many groups and many aggregations share one scoring.

Users are always scored in the same batches, so what is kept never changes a bit of a result.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.resources import free_memory
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.model import MemberScores

MAX_SCORES = 25_000_000


class UserTable(NamedTuple):
    """Every user's scores, for data that is small enough."""

    histories: Histories
    scores: MemberScores
    """Float64, with a row for each row of `histories`."""

    @classmethod
    def of(
        cls,
        histories: Histories,
        score: Callable[[Histories], MemberScores],
        most: int | None = None,
    ) -> "UserTable | None":
        """None where the table would hold more than `most` scores, by default MAX_SCORES."""
        shape = histories.n_users, histories.n_items
        if shape[0] * shape[1] > (most or MAX_SCORES):
            return None
        users, table = np.arange(histories.n_users), np.empty(shape)

        def fill(piece: slice) -> np.ndarray | None:
            table[piece], vetoes = score(histories.take(users[piece]))
            return vetoes

        vetoes = [part for part in parallel_map(fill, slices(len(users), 64)) if part is not None]
        return cls(histories, MemberScores(table, np.vstack(vetoes) if vetoes else None))


class ScoreCache:
    """For larger data: one model's scores of each batch of members, in a quarter of free memory."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Histories, bytes], MemberScores] = {}
        self._room = free_memory() // 4

    def scores(
        self, histories: Histories, users: np.ndarray, score: Callable[[Histories], MemberScores]
    ) -> MemberScores:
        if (key := (histories, users.tobytes())) in self._kept:
            return self._kept[key]
        found = score(histories.take(users))
        self._room -= sum(array.nbytes for array in found if array is not None)
        if self._room >= 0:
            self._kept[key] = found
        return found
