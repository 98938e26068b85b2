"""Groups of users, and what counts as relevant to one."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.split import Split

CONSUMED = -1


@dataclass(frozen=True)
class Groups:
    """Some groups. Iterating gives each one's members, as an array of user numbers."""

    members: Rows
    seeds: np.ndarray
    """uint64, one a group: the source of all that is drawn for it."""

    def __len__(self) -> int:
        return len(self.seeds)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.members.row, range(len(self)))

    def take(self, groups: np.ndarray) -> "Groups":
        return Groups(self.members.take(groups), self.seeds[groups])

    @property
    def sizes(self) -> np.ndarray:
        return self.members.lengths


def votes_needed(groups: Groups, relevance: str) -> np.ndarray:
    """How many members must have a candidate among their test items for it to be relevant."""
    sizes = groups.sizes
    return {"any": np.ones_like(sizes), "majority": sizes // 2 + 1, "all": sizes}[relevance]


def count_relevant(split: Split, groups: Groups, relevance: str) -> np.ndarray:
    needed = votes_needed(groups, relevance)
    return _count_relevant(
        split.train.rows, split.test, groups.members, needed, split.train.n_items
    )


@kernel
def votes(train: Rows, test: Rows, members: np.ndarray, n_items: int) -> np.ndarray:
    """For each item, the members who have it among their test items, or CONSUMED.

    An item is CONSUMED, and no candidate, if any member has it in training.
    """
    tally = np.zeros(n_items, np.int16)
    for user in members:
        for item in test.values[test.indptr[user] : test.indptr[user + 1]]:
            tally[item] += 1
    for user in members:
        for item in train.values[train.indptr[user] : train.indptr[user + 1]]:
            tally[item] = CONSUMED
    return tally


@kernel
def _count_relevant(
    train: Rows, test: Rows, groups: Rows, needed: np.ndarray, n_items: int
) -> np.ndarray:
    relevant = np.zeros(len(needed), np.int64)
    for group, enough in enumerate(needed):
        members = groups.values[groups.indptr[group] : groups.indptr[group + 1]]
        tally, found = votes(train, test, members, n_items), 0
        for item in range(n_items):
            found += tally[item] >= enough
        relevant[group] = found
    return relevant
