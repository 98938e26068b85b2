"""Which column holds what: as the config says, else by its name, else by its place."""

import re
from dataclasses import dataclass, field

from cgrs_cli.data.reading.source import UserFile
from cgrs_cli.data.settings import Columns
from cgrs_cli.errors import suggest

_USERS = "user|customer|reviewer|member|person|visitor|account"
_ITEMS = "item|movie|product|book|song|track|artist|business|game|anime|article|video|recipe"
_GROUPS = "group|household|family|team"
LABELS = "label|click|clicked|isclick|liked"
"""Names that mean a rating only above numbers, or above yes and no."""
LISTS = "item(id)?(s|list)"
"""Names of a column that holds several items."""
USER = [f"({_USERS})id|uid|useri|useridx", _USERS, "username"]
GROUP = [f"({_GROUPS})id|gid", f"{_GROUPS}|groupname"]
ITEM = [f"({_ITEMS})id|iid|itemidx|asin|isbn", f"{_ITEMS}|parentasin", "title", LISTS]
RATING = ["ratings?", "score|stars|overall|bookrating|rate", LABELS]
TIME = ["timestamp|tstamp|unixreviewtime|ts", "time|date|datetime|ratedat|createdat"]
TITLE = ["(movie|item|book)?title", "(item|movie|product)?name"]
YEAR = ["year", "releaseyear|yearofrelease", "releasedate", "released"]
CATEGORY = ["genres", "genre", "categories", "category", "class"]
"""The usual names of each role, as patterns. A name that fits an earlier pattern wins."""
UNCLEAR = "with no header, it is not clear which column is what"


def plain(name: str) -> str:
    """A column's name without case, marks or RecBole's type.

    >>> plain(" User-ID "), plain("item_id:token")
    ('userid', 'itemid')
    """
    return re.sub(r":(token|float)(_seq)?$|[\W_]", "", name.strip().casefold())


def is_called(pattern: str, name: str) -> bool:
    return bool(re.fullmatch(pattern, plain(name)))


def as_list(places: dict[str, int]) -> str:
    """The value of `dataset.columns` that gives these places.

    >>> as_list({"item": 2, "user": 0})
    '[user, skip, item]'
    """
    roles = {at: role for role, at in places.items()}
    return f"[{', '.join(roles.get(at, 'skip') for at in range(max(roles) + 1))}]"


@dataclass(frozen=True)
class Wanted:
    """The roles to find in a table."""

    needed: dict[str, list[str]]
    """Each role's usual names. Without a header, the first columns hold these roles, in order."""
    optional: dict[str, list[str]] = field(default_factory=dict)
    given: Columns = field(default_factory=dict)
    """What the config says."""
    rows_may_end_early: bool = False
    """A row may lack its last cells, as in a table that is typed by hand."""

    @property
    def roles(self) -> dict[str, list[str]]:
        return self.needed | self.optional

    def matches(self, role: str, header: list[str]) -> list[int]:
        """The places of the columns that have the best name for a role."""
        patterns, name = self.roles[role], self.given.get(role)
        if isinstance(name, str):
            if name in header:
                return [at for at, cell in enumerate(header) if cell == name]
            patterns = [plain(name)]
        names = list(enumerate(map(plain, header)))
        found = ([at for at, name in names if re.fullmatch(p, name)] for p in patterns)
        return next(filter(None, found), [])

    def named_in(self, cells: list[str]) -> int:
        """How many of the needed roles this row names, were it a header."""
        return sum(bool(self.matches(role, cells)) for role in self.needed)

    def by_name(
        self, header: list[str], source: UserFile, line: int | None = None
    ) -> dict[str, int]:
        places = self._numbered(len(header), source, line)
        for role in sorted(self.roles, key=lambda role: role not in self.given):
            if role in places or self.given.get(role, "") is None:
                continue
            free = ["" if at in places.values() else name for at, name in enumerate(header)]
            matches = self.matches(role, free)
            if len(matches) > 1:
                problem = f"both '{header[matches[0]]}' and '{header[matches[1]]}' could be the"
                fix = source.hint("columns", f"{{{role}: {matches[0] + 1}}} for the first")
                raise source.fault(line, f"{problem} {role}", "keep only one", fix)
            if matches:
                places[role] = matches[0]
            elif name := self.given.get(role):
                problem = f"no column, or none that is still free, is called '{name}'"
                raise source.fault(line, problem, suggest(str(name), header))
        if lacking := [role for role in self.needed if role not in places]:
            problem = f"none of the columns ({', '.join(header)[:200]}) is known as the"
            names = ", ".join(f"{role}: NAME" for role in lacking)
            rename = f"rename the right one to {' and '.join(map(repr, lacking))}"
            fixes = [rename, source.hint("columns", f"{{{names}}}")]
            fixes = fixes if len(places) < len(header) else ["add such a column"]
            raise source.fault(line, f"{problem} {' or the '.join(lacking)}", *fixes)
        return {role: places[role] for role in self.roles if role in places}

    def by_place(self, width: int, source: UserFile, line: int) -> dict[str, int]:
        """For a file with no header: the places that the config gives, and the needed roles'."""
        if names := [name for name in self.given.values() if isinstance(name, str)]:
            raise source.fault(line, f"no header has the column '{names[0]}' that the config names")
        places = {role: at for at, role in enumerate(self.needed)}
        places |= self._numbered(width, source, line)
        if len(set(places.values())) < len(places) or max(places.values()) >= width:
            raise source.fault(line, UNCLEAR, self.ask_for_columns(source, width))
        return places

    def ask_for_columns(self, source: UserFile, width: int) -> str:
        roles = list(self.roles)[: max(width, len(self.needed))]
        advice = f"[{', '.join(roles)}], in the file's order and with 'skip' for any other"
        return source.hint("columns", advice, f"give the file a header such as '{','.join(roles)}'")

    def ask_for_header(self, source: UserFile) -> str:
        fix = f"begin the file with a header such as '{','.join(self.needed)}', and with no other"
        return source.hint("header", "true or false", fix)

    def ask_for_lists(self, source: UserFile) -> str:
        owner, is_own = next(iter(self.needed)), "columns" in source.settings
        fix = "set dataset.layout: lists" if is_own else f"give the file the header '{owner},items'"
        applies = "layout" in source.settings and not self.given
        return f"{fix} if each line is a {owner} and then the items" if applies else ""

    def _numbered(self, width: int, source: UserFile, line: int | None) -> dict[str, int]:
        places = {role: at - 1 for role, at in self.given.items() if isinstance(at, int)}
        if (last := max(places.values(), default=-1)) >= width:
            raise source.fault(line, f"there are {width} columns, but the config names {last + 1}")
        return places
