"""What turned out to be relevant to some groups, and to each of their members."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows


class Truth(NamedTuple):
    relevant: Rows
    """Row `g` holds the relevant items of group `g`."""
    members: Rows
    """Row `g` holds its members. The same number in two groups is the same person."""
    own: Rows
    """A row for each value of `members`: the places of that member's own relevant items within
    their group's row of `relevant`."""

    @classmethod
    def concatenate(cls, parts: Sequence["Truth"]) -> "Truth":
        return cls(*map(Rows.concatenate, zip(*parts, strict=True)))

    def part(self, groups: slice) -> "Truth":
        own = self.own.part(self.members.span(groups))
        return Truth(self.relevant.part(groups), self.members.part(groups), own)

    def own_entries(self) -> Rows:
        """`own`, with its values as positions in `relevant.values`."""
        entries = entries_in(self.relevant, self.members, self.own)
        return Rows(self.own.indptr, entries.astype(np.uint32))


def entries_in(items: Rows, members: Rows, places: Rows) -> np.ndarray:
    """Positions in `items.values`, from each member's `places` within their group's row of it."""
    return places.values + places.repeat(members.repeat(items.indptr[:-1]))
