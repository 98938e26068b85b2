"""Which column holds what: as the config says, else by its name, else by its place."""

import re
from dataclasses import dataclass, field
from itertools import zip_longest

from cgrs_cli.data.settings import Columns
from cgrs_cli.errors import suggest


def _with_ids(nouns: str) -> str:
    return " ".join(f"{noun}id" for noun in nouns.split())


_USERS = "user customer reviewer member person visitor account"
_ITEMS = "item movie product book song track artist business game anime article video recipe"
LABELS = "label click clicked isclick liked"
"""Names that mean a rating only above numbers, or above yes and no."""
_GROUPS = "group household family team"
_USER_TIERS = [f"{_with_ids(_USERS)} uid useri useridx", _USERS, "username"]
USUAL_NAMES = {
    "user": _USER_TIERS,
    "group": [f"{_with_ids(_GROUPS)} gid", f"{_GROUPS} groupname", *_USER_TIERS],
    "item": [f"{_with_ids(_ITEMS)} iid itemidx asin isbn", f"{_ITEMS} parentasin", "title"],
    "rating": ["rating ratings", "score stars overall bookrating rate", LABELS],
    "time": ["timestamp tstamp unixreviewtime ts", "time date datetime ratedat createdat"],
    "title": ["title movietitle itemtitle booktitle", "name itemname moviename productname"],
}
"""For each role, tiers of names. A name in an earlier tier wins."""
TOTALS = {"total", "totals", "grandtotal", "sum", "average"}
"""What a row of totals has in the place of an id."""
_TIME = re.compile(r"\d{9,}([.,]\d*)?|.*\d+[-/. ]\w+[-/., ]+\d+.*|\d\.\d+[eE]\+?(0?[89]|1\d)")


class ColumnError(Exception):
    """The columns cannot be told. The reader adds the file and the line."""


def plain(name: str) -> str:
    """A column's name without case, marks or RecBole's type.

    >>> plain(" User-ID "), plain("item_id:token")
    ('userid', 'itemid')
    """
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.strip().casefold())


def counts_up(cells: list[str]) -> bool:
    """Whether these are three or more numbers that count from 0 or 1, in any order.

    >>> counts_up(["1", "2", "3"]), counts_up(["1", "2", "2"])
    (True, False)
    """
    counts = ({str(start + at) for at in range(len(cells))} for start in (0, 1))
    return len(cells) > 2 and set(cells) in counts


def timelike(rows: list[list[str]]) -> list[int]:
    """The columns in which most cells look like dates, or like seconds since 1970.

    >>> timelike([["7", "2020-01-31", "4.5", "1600000000"]])
    [1, 3]
    """
    columns = ([cell for cell in column if cell] for column in zip_longest(*rows))
    return [
        at
        for at, cells in enumerate(columns)
        if 2 * sum(len(cell) < 50 and bool(_TIME.fullmatch(cell)) for cell in cells) > len(cells)
    ]


@dataclass(frozen=True)
class Wanted:
    """The roles to find in a table. The first two are needed, and the rest may be absent."""

    roles: tuple[str, ...]
    setting: str | None
    """The key that names this file's columns, if it has one."""
    given: Columns = field(default_factory=dict)
    also: dict[str, str] = field(default_factory=dict)
    """For a role, further names, tried before those of the last tier."""
    header_fix: str = "set dataset.header: true or false"
    skip_fix: str = ", or pass over a title with dataset.skip_lines, or set dataset.separator"
    separator_fix: str = "set dataset.separator if it is not {!r}"
    lists_fix: str = "set dataset.layout: lists if each line is a user and then their items"
    """Advice for the messages. A file that these settings do not reach needs other advice."""

    def named_in(self, cells: list[str]) -> int:
        """How many of the needed roles this row names, were it a header."""
        return sum(bool(self._matches(role, cells)) for role in self.roles[:2])

    def by_name(self, header: list[str]) -> dict[str, int]:
        places = self._numbered(len(header))
        for role in sorted(self.roles, key=lambda role: role not in self.given):
            if role in places or self.given.get(role, "") is None:
                continue
            matches = self._matches(role, header)
            if role not in self.given:
                matches = [at for at in matches if at not in places.values()]
            if len(matches) > 1:
                names = " and ".join(f"'{header[at]}'" for at in matches)
                example = f"{{{role}: {matches[0] + 1}}}"
                fix = f"choose one, as in {self.setting}: {example}" if self.setting else "keep one"
                raise ColumnError(f"both {names} could be the {role}; {fix}")
            if matches:
                places[role] = matches[0]
            elif name := self.given.get(role):
                hint = suggest(str(name), header)
                raise ColumnError(f"there is no column '{name}', as {self.setting} says; {hint}")
        lacking = " or the ".join(role for role in self.roles[:2] if role not in places)
        doubt = f"none of the columns ({', '.join(header)[:200]}) is known as the {lacking}"
        return self._checked(places, doubt)

    def by_place(self, usual: dict[str, int], width: int) -> dict[str, int]:
        """For a file with no header, where `usual` is what the values suggest."""
        for name in self.given.values():
            if isinstance(name, str):
                raise ColumnError(f"no header has the column '{name}' that {self.setting} names")
        places = self._numbered(width)
        unsaid = {role: at for role, at in usual.items() if role not in self.given}
        places |= {role: at for role, at in unsaid.items() if at not in places.values()}
        return self._checked(places, "with no header, it is not clear which column is what")

    def _matches(self, role: str, header: list[str]) -> list[int]:
        name = self.given.get(role)
        if isinstance(name, str):
            exact = [at for at, cell in enumerate(header) if cell == name]
            return exact or [at for at, cell in enumerate(header) if plain(cell) == plain(name)]
        *tiers, last = USUAL_NAMES[role]
        for tier in (*tiers, self.also.get(role, ""), last):
            if found := [at for at, cell in enumerate(header) if plain(cell) in tier.split()]:
                return found
        return []

    def _numbered(self, width: int) -> dict[str, int]:
        places = {role: at - 1 for role, at in self.given.items() if isinstance(at, int)}
        if (last := max(places.values(), default=0)) >= width:
            raise ColumnError(f"there are {width} columns, but {self.setting} needs {last + 1}")
        return places

    def _checked(self, places: dict[str, int], doubt: str) -> dict[str, int]:
        for role in self.roles[:2]:
            if role not in places and self.setting is None:
                raise ColumnError(f"{doubt}; {self.header_fix}")
            if role not in places:
                raise ColumnError(
                    f"{doubt}; list what the columns hold, in order, as in "
                    f"{self.setting}: [{', '.join(self.roles)}], with 'skip' for any other"
                )
        if len(set(places.values())) < len(places):
            raise ColumnError(f"{self.setting} gives one column two uses")
        return places
