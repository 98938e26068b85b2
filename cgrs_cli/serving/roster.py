"""Who is asking: members by their ids, guests by their items, and files of groups."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgrs_cli.console import log
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.errors import UsageError
from cgrs_cli.protocol.settings import MAX_GROUP_SIZE
from cgrs_cli.serving.titles import Titles

Names = Iterable[object] | str
"""Several ids or titles, or one text with marks between them."""
ManyGroups = str | os.PathLike[str] | Mapping[object, Names] | Iterable[Names]


class Party(NamedTuple):
    """One group that asks for recommendations."""

    id: str | None
    names: list[str]
    """Of everyone, in the order given."""
    users: list[int]
    """The numbers of those who are in the data, rising."""
    outsiders: dict[str, list[int]]
    """Everyone else's items, by name. A guest has some, and a member with no history has none."""

    @property
    def has_guests(self) -> bool:
        return any(self.outsiders.values())


class Roster:
    def __init__(self, data: Interactions) -> None:
        self.data = data
        self.numbers = {name: number for number, name in enumerate(data.user_ids)}
        self.removed = set(data.removed_users)

    def party(self, members: Names, guests: Iterable[Names] = (), id: str | None = None) -> Party:
        names = _split(members, ",")
        self._refuse_the_removed(names)
        if unknown := [name for name in names if name not in self.numbers]:
            raise UsageError(
                f"{self.data.description.name} has no user {', '.join(map(repr, unknown[:10]))}; "
                f"its ids look like {', '.join(map(repr, self.data.user_ids[:3]))}"
            )
        tastes = [self._items(guest) for guest in (guests if _are_several(guests) else [guests])]
        labels = ["guest"] if len(tastes) == 1 else [f"guest {n + 1}" for n in range(len(tastes))]
        labels = [f"new {label}" if label in names else label for label in labels]
        return self._party(id, names + labels, dict(zip(labels, tastes, strict=True)))

    def parties(self, groups: ManyGroups) -> list[Party]:
        """From a groups file, from a mapping of ids to members, or from a list of members."""
        if not isinstance(groups, str | os.PathLike):
            listed = groups.items() if isinstance(groups, Mapping) else enumerate(groups, 1)
            return [self.party(members, id=str(id)) for id, members in listed]
        from cgrs_cli.data.households import read_groups

        if not Path(groups).is_file():
            raise UsageError(f"there is no groups file {os.fspath(groups)}")
        file = read_groups(Path(groups), self.data.user_ids)
        log.info("%s", file.reading)
        self._refuse_the_removed(name for names in file.groups.values() for name in names)
        parties = [
            self._party(id, names, {name: [] for name in names if name not in self.numbers})
            for id, names in file.groups.items()
        ]
        if unknown := {name for party in parties for name in party.outsiders}:
            log.warning(
                "%s of its members, such as %r, have no history.", len(unknown), min(unknown)
            )
        return parties

    def _refuse_the_removed(self, names: Iterable[str]) -> None:
        """What they rated is no longer known, so it could be offered to them."""
        if removed := sorted(self.removed.intersection(names)):
            raise UsageError(
                f"the dataset's filters removed {len(removed):,} of the members "
                f"({', '.join(map(repr, removed[:10]))}{', ...' * (len(removed) > 10)}), who could "
                "then be offered what they have rated. Leave them out, or lower "
                "dataset.min_user_items, min_item_users or min_rating"
            )

    def _party(self, id: str | None, names: list[str], outsiders: dict[str, list[int]]) -> Party:
        if not 0 < len(names) <= MAX_GROUP_SIZE:
            raise UsageError(
                f"a group has from 1 to {MAX_GROUP_SIZE:,} members, not {len(names):,}"
            )
        if len(set(names)) < len(names):
            raise UsageError(f"user {Counter(names).most_common(1)[0][0]!r} is named twice")
        users = sorted(self.numbers[name] for name in names if name not in outsiders)
        return Party(id, names, users, outsiders)

    def _items(self, guest: Names) -> list[int]:
        if not (texts := _split(guest, ";")):
            raise UsageError("a guest needs at least one title or id, as in 'Toy Story; Aladdin'")
        return sorted({self._titles.find(text) for text in texts})

    @cached_property
    def _titles(self) -> Titles:
        data = self.data
        support = np.bincount(data.items, minlength=len(data.item_ids))
        return Titles(data.item_ids, data.titles, support)


def _are_several(given: object) -> bool:
    return isinstance(given, Iterable) and not isinstance(given, str)


def _split(given: Names, mark: str) -> list[str]:
    parts = given if _are_several(given) else str(given).split(mark)
    return [text for part in parts if (text := str(part).strip())]
