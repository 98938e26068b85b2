"""Reading real groups, such as households, from a file."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from pathlib import Path

from cgrs_cli.console import log
from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import USUAL_NAMES, counts_up, plain
from cgrs_cli.data.reading.layout import HEADER_WITHIN
from cgrs_cli.data.reading.records import SEPARATORS, Dialect, Record
from cgrs_cli.data.reading.spelling import id_fault, tidy_id
from cgrs_cli.data.reading.text import Source
from cgrs_cli.errors import CgrsError

_GROUP = re.compile(r"(group|household|family|team)(id|name)?|gid")
_MEMBER = re.compile(rf"({'|'.join(' '.join(USUAL_NAMES['user']).split())})s?(?P<number>\d*)")
_ID_AND_MEMBER = re.compile(r"([^:]+?)\s*:\s*(\S.*)|(\S+)\s+(\S.*)")
_HEADERS = "a header: 'group,members' if the first column is the group's id, or else 'members'"

_Users = dict[str, int]
_Entry = tuple[int, str, list[str]]
"""A line, its group's id, and the cells that hold members."""


def read_groups(path: Path, user_ids: Sequence[str]) -> dict[str, list[int]]:
    """Each group's members, as rising user numbers. Groups come in the order of their ids."""
    source = Source(path, limits.LIST_BYTES, encoding_fix="save the file as UTF-8")
    users = {user: number for number, user in enumerate(user_ids)}
    groups: dict[str, set[int]] = {}
    for line, spelling, cells in _entries(source, users):
        group = unicodedata.normalize("NFKC", spelling)
        names = [name for cell in cells for name in _names_in(cell, users)]
        if fault := id_fault("group", group):
            raise source.fault(line, fault)
        if not names:
            raise source.fault(line, f"{group[:80]!r} has no member. Mend or remove the row")
        if group in groups and len(names) > 1:
            raise source.fault(line, f"there already is a group {group}. Give each its own id")
        members = groups.setdefault(group, set())
        for name in names:
            if name not in users:
                raise source.fault(
                    line,
                    f"{name[:80]!r} is not a user of the dataset. Check the spelling and the "
                    f"dataset's filters. If it is no member, remove it or give the file {_HEADERS}",
                )
            if users[name] in members:
                raise source.fault(line, f"'{name}' is in group {group} twice")
            members.add(users[name])
    if not groups:
        raise CgrsError(f"{path} has no groups")
    return {group: sorted(groups[group]) for group in sorted(groups, key=lambda g: (len(g), g))}


def _entries(source: Source, users: _Users) -> Iterator[_Entry]:
    rows = _rows(source)
    for at, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
        if any(cell and users.keys() >= set(_names_in(cell, users)) for cell in cells):
            break  # This is data, so no header follows.
        columns = [match for cell in cells if (match := _MEMBER.fullmatch(plain(cell)))]
        if columns and int(columns[0]["number"] or 0) <= 1:
            if at:
                log.info("%s: passing over %d line(s) above the header", source.path, at)
            return _under_header(source, rows[at:])
    return _without_header(source, rows, users)


def _rows(source: Source) -> list[Record]:
    """Rows may differ in length, so the separator is the mark that cuts most rows at all."""
    blocks = list(source.blocks())
    if not blocks:
        return []
    *marks, spaces = (Dialect(source, separator, quotes_fix="") for separator in SEPARATORS)
    cut = {mark: sum(len(cells) > 1 for _, cells in mark.sample(blocks[0])) for mark in marks}
    dialect = max(marks, key=cut.__getitem__) if any(cut.values()) else spaces
    records = (record for block in blocks for record in dialect.records(block))
    return [Record(line, [tidy_id(cell) for cell in cells]) for line, cells in records]


def _under_header(source: Source, rows: list[Record]) -> Iterator[_Entry]:
    """One member a row, or several: in one cell, in numbered columns, or running on."""
    (header_line, header), *body = rows
    names = [plain(cell) for cell in header]
    while not names[-1]:
        names.pop()
    members = [at for at, name in enumerate(names) if _MEMBER.fullmatch(name)]
    ids = [at for at, name in enumerate(names) if _GROUP.fullmatch(name)]
    ids = ids or [at for at, name in enumerate(names) if name in ("id", "name")]
    ids.sort(key=lambda at: not names[at].endswith("id"))
    several = names[members[0]].endswith("s") or len(members) > 1
    if not ids and not several:
        raise source.fault(header_line, "no column is known as the group. Name that column 'group'")
    if not all(names[at][-1].isdigit() for at in members[1:]):
        raise source.fault(header_line, "several columns could be the member. Keep only one")
    runs_on = several and members[-1] == len(names) - 1
    for ordinal, (line, cells) in enumerate(body, 1):
        cells = cells + [""] * (len(names) - len(cells))
        if any(beyond := cells[len(names) :]) and not runs_on:
            raise source.fault(line, "the row has more cells than the header")
        group = cells[ids[0]] if ids else str(ordinal)
        yield line, group, [cells[at] for at in members] + beyond


def _without_header(source: Source, rows: list[Record], users: _Users) -> Iterator[_Entry]:
    """Lines start with an id if it is set off by another mark than the one between members."""
    rows = [Record(line, [cell for cell in cells if cell]) for line, cells in rows]
    starts = [None if c[0] in users else _ID_AND_MEMBER.fullmatch(c[0]) for _, c in rows]
    if 2 * sum(map(bool, starts)) > len(rows):
        for (line, cells), start in zip(rows, starts, strict=True):
            if not start:
                raise source.fault(line, "this is not 'id member,member', as most lines are")
            group, member = filter(None, start.groups())
            yield line, group, [member, *cells[1:]]
        return
    pairs = all(len(cells) == 2 for _, cells in rows)
    if pairs and any(len(_names_in(cells[1], users)) > 1 for _, cells in rows):
        yield from ((line, cells[0], cells[1:]) for line, cells in rows)
        return
    firsts = [cells[0] for _, cells in rows]
    if counts_up(firsts) or (pairs and len(set(firsts)) < len(rows)):
        problem = f"the first column may hold groups or members. Give the file {_HEADERS}"
        raise source.fault(rows[0].line, problem)
    for ordinal, (line, cells) in enumerate(rows, 1):
        if any(len(_names_in(cell, users)) > 1 for cell in cells) and len(cells) > 1:
            raise source.fault(line, "this line has other separators than the rest")
        yield line, str(ordinal), cells
    log.info("%s has no header or group ids: each line is read as a list of members", source.path)


def _names_in(cell: str, users: _Users) -> list[str]:
    """The members in one cell. It is cut only where that brings a user to light."""
    if cell in users:
        return [cell]
    for marks in (r"[,;|]", r"[,;|\s]"):
        parts = [tidy_id(part.strip(" '\"")) for part in re.split(marks, cell.strip("[]"))]
        if any(part in users for part in parts):
            return [part for part in parts if part]
    return [cell] if cell else []
