"""Telling the members of a group apart, and a member with no history from a slip."""

import re
from collections.abc import Sequence

from cgrs_cli.data.reading.spelling import id_fault, tidy_id


class KnownUsers:
    """The users of a dataset, whose ids show what the id of a member can look like."""

    def __init__(self, user_ids: Sequence[str]) -> None:
        self.ids = set(user_ids)
        self._marks = set("".join(user_ids))
        self._all_numbers = all(user.isdigit() for user in user_ids)
        self._by_loose_spelling = {_loosely(user): user for user in user_ids}

    def members_in(self, cell: str) -> list[str]:
        """A cell is cut where that brings a user to light, or else at marks that no id has.

        >>> KnownUsers(["1", "Ann Lee"]).members_in("Bo Ek;2")
        ['Bo Ek', '2']
        """
        if cell in self.ids:
            return [cell]
        foreign = "".join(mark for mark in ",;| \t" if mark not in self._marks)
        cuts = (_cut(cell, marks) for marks in (",;|", ",;| \t"))
        parts = next((cut for cut in cuts if self.ids.intersection(cut)), [cell])
        return [
            name for part in parts for name in ([part] if part in self.ids else _cut(part, foreign))
        ]

    def fault_of(self, member: str) -> str | None:
        """Why this cannot be a member, not even one with no history."""
        if member in self.ids:
            return None
        if fault := id_fault("member", member):
            return fault
        if user := self._by_loose_spelling.get(_loosely(member)):
            return f"{member!r} is not a user of the dataset, but {user!r} is. Spell them alike"
        if self._all_numbers and not member.isdigit():
            return f"{member[:80]!r} is not a user of the dataset, whose ids are all numbers"
        return None


def _cut(cell: str, marks: str) -> list[str]:
    parts = re.split(f"[{marks}]", cell.strip("[]")) if marks else [cell]
    return [name for part in parts if (name := tidy_id(part.strip(" '\"")))]


def _loosely(user: str) -> str:
    """Without what typists and spreadsheets change: case, and leading zeros."""
    return user.casefold().lstrip("0")
