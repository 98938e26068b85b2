"""Queries: all that a model may see of the groups that it scores."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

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

    def __len__(self) -> int:
        return len(self.seeds)

    def __iter__(self) -> Iterator[np.ndarray]:
        return map(self.members.row, range(len(self)))

    def take(self, groups: np.ndarray) -> "Queries":
        numbers = None if self.numbers is None else self.numbers[groups]
        return replace(
            self, members=self.members.take(groups), seeds=self.seeds[groups], numbers=numbers
        )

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
        rule, taken = self.histories.goal.candidates, []
        if rule in ("unseen", "group-unseen") and self.numbers is not None:
            taken.append(self.own_items)
        if rule == "unseen":
            taken.append(self.histories.rows.join(self.members))
        if self.barred is not None:
            taken.append(self.barred.join(self.members))
        n_items = self.histories.n_items
        free = np.ones(len(self) * n_items, bool)
        for items in taken:
            free[items.repeat(np.arange(len(self)) * n_items) + items.values] = False
        return free.reshape(len(self), n_items)
