"""Queries: all that a model may see of the groups that it scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.histories import Histories


@dataclass(frozen=True, eq=False)
class Queries:
    """Some groups to recommend to. Iterating gives each one's members, as an array of numbers."""

    histories: Histories
    """What is known of the members. It may hold more than the model was fitted on, and guests."""
    members: Rows
    """Row `g` holds the members of group `g`, as rows of `histories`."""
    seeds: np.ndarray
    """Shape (groups,): uint64, the source of all that is drawn for each group."""
    numbers: np.ndarray | None = None
    """Shape (groups,): each one's row in `histories.groups`. None for groups that have none."""
    barred: Rows | None = None
    """Row `u` holds more items that user `u` must never be offered, such as filtered ones."""
    weights: np.ndarray | None = None
    """Beside `members.values`: positive, on any scale. None where members count alike."""
    offered: np.ndarray | None = None
    """Shape (items,): the item passes a filter, such as a category. None where there is none."""

    def __len__(self) -> int:
        return len(self.seeds)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.members.row, range(len(self)))

    def take(self, groups: np.ndarray) -> "Queries":
        numbers = None if self.numbers is None else self.numbers[groups]
        weights = None if self.weights is None else self.weights[self.members.positions(groups)]
        members, seeds = self.members.take(groups), self.seeds[groups]
        return replace(self, members=members, seeds=seeds, numbers=numbers, weights=weights)

    def part(self, groups: slice) -> "Queries":
        return self.take(np.arange(groups.start, groups.stop))

    @property
    def sizes(self) -> np.ndarray:
        return self.members.lengths

    @property
    def own_items(self) -> Rows:
        """Row `g` holds the training items of group `g` itself, as against its members'."""
        if self.numbers is None or self.histories.groups is None:
            return Rows.of_lengths(np.zeros(len(self), np.int64), np.empty(0))
        return self.histories.groups.histories.rows.take(self.numbers)

    @cached_property
    def candidates(self) -> np.ndarray:
        """Shape (groups, items): the group can be offered the item. This is the one definition.

        Listed negatives narrow only the ranking metrics, so under `listed` every item is one.
        """
        rule, groups = self.histories.goal.candidates, self.histories.groups
        free = np.ones((len(self), self.histories.n_items), bool)
        if rule in ("unseen", "group-unseen") and groups and self.numbers is not None:
            alone = Rows.of_lengths(np.ones_like(self.numbers), self.numbers)
            _strike(groups.histories.rows, alone, free)
        if rule == "unseen":
            _strike(self.histories.rows, self.members, free)
        if self.barred is not None:
            _strike(self.barred, self.members, free)
        return free if self.offered is None else free & self.offered


@kernel
def _strike(items: Rows, owners: Rows, free: np.ndarray) -> None:
    """In row `g` of `free`, unmark the items of everyone in row `g` of `owners`."""
    for group, row in enumerate(free):
        for owner in owners.values[owners.indptr[group] : owners.indptr[group + 1]]:
            for item in items.values[items.indptr[owner] : items.indptr[owner + 1]]:
                row[item] = False
