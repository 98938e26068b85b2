"""Reading who is in each group, such as a household, and with what weight."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import GROUP, USER, Wanted, is_called, plain
from cgrs_cli.data.reading.formats import is_json, is_parquet, read_table
from cgrs_cli.data.reading.lines import SEPARATORS, Line, find_opening
from cgrs_cli.data.reading.source import UserFile
from cgrs_cli.data.reading.spelling import TOTALS, has_digit, id_fault, tidy_id, unbracketed
from cgrs_cli.data.reading.table import in_words
from cgrs_cli.data.reading.values import as_numbers
from cgrs_cli.errors import CgrsError

LEAST_KNOWN_SHARE = 0.1
"""Of a file's members. With fewer among the users, the file is taken to be about other people."""

_ONE = f"({'|'.join(USER)})"
_NUMBERED = rf"{_ONE}\d{{1,4}}"
_WANTED = Wanted(
    {"member": [*USER, f"{_ONE}(s|list)", f"{_ONE}0", f"{_ONE}0*1"]},
    {"group": [*GROUP, "id", "name"], "weight": ["(member|user)?weights?"]},
)
_ID_AND_MEMBER = re.compile(r"([^:]+?)\s*:\s*(\S.*)|(\S+)\s+(\S.*)")
_ASK_FOR_HEADER = (
    "give the file a header: 'group,members' if the first column is the group's id, or else "
    "'members'"
)


class GroupsFile(NamedTuple):
    groups: dict[str, list[str]]
    """Each group's member ids, sorted. Groups come in the order of their ids."""
    weights: dict[str, list[float]] | None
    """For each group, its members' weights in the same order. None if the file has none."""
    reading: str
    """How the file was read, as a sentence."""


class _Entry(NamedTuple):
    """What one row says."""

    line: int
    group: str
    members: list[str]
    """Cells, each of which may hold several."""
    weights: str | None = None


class _KnownUsers:
    """The users of a dataset, whose ids show what the id of a member can look like."""

    def __init__(self, user_ids: Sequence[str]) -> None:
        self.ids = set(user_ids)
        self._marks = set("".join(user_ids))
        self._all_numbers = all(user.isdigit() for user in user_ids)
        self._by_loose_spelling = {_loosely(user): user for user in user_ids}

    def members_in(self, *cells: str) -> list[str]:
        """A cell is cut where that brings a user to light, or else at marks that no id has.

        >>> _KnownUsers(["1", "Ann Lee"]).members_in("Bo Ek;2")
        ['Bo Ek', '2']
        """
        foreign, names = "".join(mark for mark in ",;| \t" if mark not in self._marks), []
        for cell in map(tidy_id, cells):
            cuts = (_cut(cell, marks) for marks in ("", ",;|\t", ",;| \t"))
            for part in next((cut for cut in cuts if self.ids.intersection(cut)), [cell]):
                names += [part] if part in self.ids else _cut(part, foreign)
        return names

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
    if not marks:
        return [cell] if cell else []
    parts = re.split(f"[{marks}]", unbracketed(cell))
    return [name for part in parts if (name := tidy_id(part.strip(" '\"")))]


def _loosely(user: str) -> str:
    """Without what typists and spreadsheets change: case, and leading zeros."""
    return user.casefold().lstrip("0")


def read_groups(path: Path, user_ids: Sequence[str]) -> GroupsFile:
    """The groups of a file. A member who is not among `user_ids` is kept, and has no history."""
    source, users = UserFile(path, limits.LIST_BYTES), _KnownUsers(user_ids)
    entries, layout = _entries(source, users)
    numbered = 2 * sum(entry.group.isdigit() for entry in entries) > len(entries)
    groups: dict[str, dict[str, float]] = {}
    for line, spelling, cells, weights in entries:
        group, names = unicodedata.normalize("NFKC", tidy_id(spelling)), users.members_in(*cells)
        if fault := id_fault("group", group):
            raise source.fault(line, fault)
        if not names:
            raise source.fault(line, f"{group[:80]!r} has no member", "mend or remove the row")
        is_odd = is_called("|".join(TOTALS), group) or (numbered and not has_digit(group))
        if line == entries[-1].line and len(groups) > 1 and group not in groups:
            is_odd |= group == str(len(groups))  # As in '3 groups'.
        if is_odd and users.ids.isdisjoint(names) and len(names) == 1:
            raise source.fault(line, "this looks like a title or a row of totals", "remove it")
        if group in groups and len(names) > 1:
            raise source.fault(line, f"there already is a group {group}", "give each its own id")
        members = groups.setdefault(group, {})
        for name, weight in zip(names, _weights(source, line, weights, len(names)), strict=True):
            if fault := users.fault_of(name):
                raise source.fault(line, fault)
            if name in members:
                raise source.fault(line, f"'{name}' is in group {group} twice")
            members[name] = weight
    if not groups:
        raise CgrsError(f"{path} has no groups")
    everyone = set[str]().union(*groups.values())
    if len(known := everyone & users.ids) < LEAST_KNOWN_SHARE * len(everyone):
        raise CgrsError(
            f"{path}: only {len(known):,} of its {len(everyone):,} members are users of the "
            f"dataset. It has ids such as {min(everyone - known)[:80]!r}, and the dataset such as "
            f"{min(users.ids)!r}. Check the spelling and the dataset's filters"
        )
    listed = {group: sorted(groups[group]) for group in sorted(groups, key=lambda g: (len(g), g))}
    by_member = {group: [groups[group][name] for name in listed[group]] for group in listed}
    reading = f"{path.name} was read as {len(groups):,} groups, {layout}."
    return GroupsFile(listed, None if entries[0].weights is None else by_member, reading)


def _weights(source: UserFile, line: int, cell: str | None, members: int) -> list[float]:
    if cell is None:
        return [1.0] * members
    weights = as_numbers([cell] if members == 1 else _cut(cell, ",;| \t"), float).tolist()
    if len(weights) != members or not all(0 < weight < float("inf") for weight in weights):
        raise source.fault(
            line, f"the weight {cell[:80]!r} is not a number above 0 for each member"
        )
    return weights


def _entries(source: UserFile, users: _KnownUsers) -> tuple[list[_Entry], str]:
    """What each row says, and the layout in words."""
    if is_parquet(source) or is_json((blocks := list(source.blocks()))[0]):
        header, rows, form = _named_rows(source)
        entries, ignored = _under_header(source, header, rows)
        return entries, f"from {form}{ignored}"

    def is_header(cells: list[str]) -> bool:
        return bool(_WANTED.named_in(cells)) and users.ids.isdisjoint(cells)

    start, account = find_opening(source, blocks[0], SEPARATORS, is_header), Counter[str]()
    rows = [
        row for block in blocks for row in start.dialect.records(block, account, start.first_line)
    ]
    account["of data"] = len(rows)
    source.check_account(1, account.total(), sum(block.lines for block in blocks))
    if start.header:
        for line, cells in start.dialect.sample(blocks[0]):
            names = (cell for cell in cells[1:] if not cell.isdigit())  # A title may have numbers.
            if line < start.header.line and users.ids.intersection(names):
                problem = "this has a user, but lies above the header"
                raise source.fault(line, problem, "move it below", "remove it")
        entries, ignored = _under_header(source, start.header, rows)
        layout = f"under the header '{','.join(filter(None, start.header.cells))[:80]}'"
        return entries, f"{layout}{ignored}; {in_words(account)}"
    rows = [Line(line, list(filter(None, cells))) for line, cells in rows]
    if entries := _after_ids(source, rows, users):
        return entries, f"each a line with its id and then its members; {in_words(account)}"
    entries = _members_only(source, rows, users)
    return entries, f"each a line of members with no id; {in_words(account)}"


def _named_rows(source: UserFile) -> tuple[Line, list[Line], str]:
    """JSON Lines or Parquet as a header and rows of text, and the name of the format."""
    table = read_table(source, _WANTED)
    names = table.header or []
    if further := {n: [plain(n)] for n in names if is_called(_NUMBERED, n)}:
        table = read_table(source, replace(_WANTED, optional=_WANTED.optional | further))
    table.refuse_bad_rows()
    texts = {at: table.texts(role) for role, at in table.places.items()}
    rows = [
        Line(
            table.line_of(row), [texts[at][row] if at in texts else "" for at in range(len(names))]
        )
        for row in range(len(table))
    ]
    return Line(0, names), rows, table.form


def _under_header(source: UserFile, header: Line, rows: list[Line]) -> tuple[list[_Entry], str]:
    """One member a row, or several: in one cell, in numbered columns, or running on.

    With the entries comes a clause that names the columns that are not read, if there are any.
    """
    names = header.cells[: max(at for at, name in enumerate(header.cells) if name) + 1]
    places = _WANTED.by_name(names, source, header.line)
    first = places["member"]
    members = [at for at, name in enumerate(names) if at == first or is_called(_NUMBERED, name)]
    several = not is_called(_ONE, names[first]) or len(members) > 1
    if "group" not in places and not several:
        raise source.fault(header.line, "no column is known as the group", "rename it to 'group'")
    if any(is_called(r".*weight\d+", name) for name in names):
        raise source.fault(header.line, "weights need one column", "write 'group,user,weight' rows")
    entries, again = [], [name.casefold() for name in header.cells]
    for ordinal, (line, cells) in enumerate(rows, 1):
        if [cell.casefold() for cell in cells] == again:
            raise source.fault(line, "the header appears again", "remove this copy")
        cells = cells + [""] * (len(names) - len(cells))
        if any(beyond := cells[len(names) :]) and not (several and members[-1] == len(names) - 1):
            raise source.fault(line, "the row has more cells than the header")
        group = cells[places["group"]] if "group" in places else str(ordinal)
        weights = cells[places["weight"]] if "weight" in places else None
        entries.append(_Entry(line, group, [cells[at] for at in members] + beyond, weights))
    read = {*members, *places.values()}
    ignored = ", ".join(repr(name[:40]) for at, name in enumerate(names) if name and at not in read)
    return entries, ignored and f"; ignored: {ignored[:200]}"


def _after_ids(source: UserFile, rows: list[Line], users: _KnownUsers) -> list[_Entry]:
    """Lines start with an id if it is set off by another mark than the one between members."""
    starts = [None if c[0] in users.ids else _ID_AND_MEMBER.fullmatch(c[0]) for _, c in rows]
    if 2 * sum(map(bool, starts)) > len(rows):
        entries = []
        for (line, cells), start in zip(rows, starts, strict=True):
            if not start:
                raise source.fault(line, "this is not 'id member,member', as most lines are")
            group, member = filter(None, start.groups())
            entries.append(_Entry(line, group, [member, *cells[1:]]))
        return entries
    pairs = all(len(cells) == 2 for _, cells in rows)
    if pairs and any(len(users.members_in(cells[1])) > 1 for _, cells in rows):
        return [_Entry(line, cells[0], cells[1:]) for line, cells in rows]
    return []


def _members_only(source: UserFile, rows: list[Line], users: _KnownUsers) -> list[_Entry]:
    """With no header, lines are lists of members only where they can be nothing else."""
    lists = [users.members_in(*cells) for _, cells in rows]
    for (line, cells), names in zip(rows, lists, strict=True):
        if len(names) > len(cells) > 1:
            raise source.fault(line, "this line has other separators than the rest")
    if users.ids.isdisjoint(lists[0]):
        problem = "no user of the dataset is on this line, so it may be a title or column names"
        raise source.fault(rows[0].line, problem, _ASK_FOR_HEADER)
    if _may_start_with_ids([names for names in lists if names], users):
        problem = "the first column may hold groups or members"
        raise source.fault(rows[0].line, problem, _ASK_FOR_HEADER)
    return [_Entry(line, str(ordinal), cells) for ordinal, (line, cells) in enumerate(rows, 1)]


def _may_start_with_ids(lists: list[list[str]], users: _KnownUsers) -> bool:
    firsts, lengths = [names[0] for names in lists], {len(names) for names in lists}
    counts = ({str(start + at) for at in range(len(firsts))} for start in (0, 1))
    if (len(firsts) > 2 and set(firsts) in counts) or users.ids.isdisjoint(firsts):
        return True
    if len(set(firsts)) < len(firsts):  # Only a file with one member a row repeats an id.
        return lengths == {2}
    return min(lengths) > 2 and all(first.isdigit() for first in firsts)
