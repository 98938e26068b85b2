"""Reading real groups, such as households, from a file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import USUAL_NAMES, plain
from cgrs_cli.data.reading.layout import HEADER_WITHIN
from cgrs_cli.data.reading.records import SEPARATORS, Dialect, Record, tidy
from cgrs_cli.data.reading.text import Source
from cgrs_cli.errors import CgrsError

_GROUP = re.compile(r"(group|household|family|team)(id|name)?|gid")
_MEMBER = re.compile(rf"({'|'.join(' '.join(USUAL_NAMES['user']).split())})s?\d*")
_ID_AND_MEMBER = re.compile(r"([^:]+?)\s*:\s*(\S.*)|(\S+)\s+(\S.*)")
_HEADERS = "a header: 'group,members' if the first column is the group's id, or else 'members'"

_Entry = tuple[int, str, list[str]]
"""A line, its group's id, and the cells that hold members."""


def read_groups(path: Path, user_ids: Sequence[str]) -> dict[str, list[int]]:
    """Each group's members, as rising user numbers. Groups come in the order of their ids."""
    source = Source(path, limits.LIST_BYTES, encoding_fix="save the file as UTF-8")
    numbers = {user: number for number, user in enumerate(user_ids)}
    groups: dict[str, set[int]] = {}
    for line, group, cells in _entries(source, numbers):
        names = [name for cell in cells for name in _names_in(cell, numbers)]
        if not group or not names:
            raise source.fault(line, "the row needs a group and a member. Mend or remove it")
        members = groups.setdefault(group, set())
        for name in names:
            if name not in numbers:
                raise source.fault(
                    line,
                    f"'{name[:80]}' is not a user of the dataset. Check the spelling and the "
                    f"dataset's filters; if it is not meant as a member, give the file {_HEADERS}",
                )
            if numbers[name] in members:
                raise source.fault(line, f"'{name}' is in group {group} twice")
            members.add(numbers[name])
    if not groups:
        raise CgrsError(f"{path} has no groups")
    return {group: sorted(groups[group]) for group in sorted(groups, key=lambda g: (len(g), g))}


def _entries(source: Source, users: dict[str, int]) -> Iterator[_Entry]:
    rows = _rows(source)
    for at, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
        if any(_MEMBER.fullmatch(plain(cell)) and cell not in users for cell in cells):
            return _under_header(source, rows[at:])
        if all(
            name in users for cell in cells[1:] or cells for name in _names_in(cell, users)[-1:]
        ):
            break  # This is data, so no header follows.
    return _without_header(source, rows, users)


def _rows(source: Source) -> list[Record]:
    """Rows may differ in length, so the separator is the first that cuts most of them at all."""
    blocks = list(source.blocks())
    if not blocks:
        return []
    dialects = [Dialect(source, separator, quotes_fix="") for separator in SEPARATORS]
    samples = {dialect: dialect.sample(blocks[0]) for dialect in dialects}
    cut = {d: sum(len(cells) > 1 for _, cells in rows) for d, rows in samples.items()}
    *marks, spaces = dialects
    dialect = max(marks, key=cut.__getitem__)
    dialect = dialect if cut[dialect] else spaces
    records = (record for block in blocks for record in dialect.records(block))
    return [Record(line, [tidy(cell) for cell in cells]) for line, cells in records]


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
    if len(members) > 1 and not all(names[at][-1].isdigit() for at in members[1:]):
        raise source.fault(header_line, "several columns could be the member. Keep only one")
    runs_on = members[-1] == len(names) - 1
    for ordinal, (line, cells) in enumerate(body, 1):
        cells = cells + [""] * (len(names) - len(cells))
        if any(beyond := cells[len(names) :]) and not runs_on:
            raise source.fault(line, "the row has more cells than the header")
        group = cells[ids[0]] if ids else str(ordinal)
        yield line, group, [cells[at] for at in members] + beyond


def _without_header(source: Source, rows: list[Record], users: dict[str, int]) -> Iterator[_Entry]:
    """A line starts with an id if another mark sets it off than the one between members."""
    starts = [_ID_AND_MEMBER.fullmatch(cells[0]) for _, cells in rows]
    if all(starts) and not any(cells[0] in users for _, cells in rows):
        for (line, cells), start in zip(rows, filter(None, starts), strict=True):
            group, member = filter(None, start.groups())
            yield line, group, [member, *cells[1:]]
        return
    filled = [Record(line, [cell for cell in cells if cell]) for line, cells in rows]
    pairs = all(len(cells) == 2 for _, cells in filled)
    if pairs and any(len(_names_in(cells[1], users)) > 1 for _, cells in filled):
        yield from ((line, cells[0], cells[1:]) for line, cells in filled)
        return
    firsts = [cells[0] for _, cells in filled]
    counting = len(rows) > 2 and any(
        set(firsts) == set(map(str, range(start, start + len(rows)))) for start in (0, 1)
    )
    if counting or (pairs and max(Counter(firsts).values()) > 1):
        problem = f"the first column may hold groups or members. Give the file {_HEADERS}"
        raise source.fault(rows[0].line, problem)
    for ordinal, (line, cells) in enumerate(filled, 1):
        for cell in cells:
            if cell not in users and len(_names_in(cell, users)) > 1 and len(cells) > 1:
                problem = f"'{cell[:80]}' is not a user. Lay out every line in the same way"
                raise source.fault(line, problem)
        yield line, str(ordinal), cells


def _names_in(cell: str, users: dict[str, int]) -> list[str]:
    """The members in one cell. A user's id stays whole, whatever marks it has."""
    if cell in users:
        return [cell]
    parts = [part.strip(" '\"") for part in re.split(r"[,;|]", cell.strip("[]"))]
    return [name for part in parts for name in ([part] if part in users else part.split())]
