"""Text with a row, or with an adjacency list, on each line.

Arrow takes a block that has one whole row on every line. Any other block is read row by row.
"""

import csv
import io
import re
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cgrs_cli.data.reading.columns import LISTS, Wanted, is_called
from cgrs_cli.data.reading.lines import ANY_MARK, SEPARATORS, Dialect, Line, Opening, find_opening
from cgrs_cli.data.reading.source import Block, UserFile
from cgrs_cli.data.reading.spelling import listed_in
from cgrs_cli.data.reading.table import (
    MISFIT,
    NUMBERS,
    Fault,
    FileTable,
    Piece,
    parse_blocks,
    stored,
)

_CODED = pa.dictionary(pa.int32(), pa.string())
_NUMERIC = re.compile(r"[-+]?\d[-\d.,:/ ]*")
_UNIT_SEPARATOR = "\x1f"


def read_delimited(
    source: UserFile, head: Block, rest: Iterator[Block], wanted: Wanted
) -> FileTable:
    """The items of a list stay in one cell, with tabs between them."""
    start, of_lists = _opening(source, head, wanted)
    line, cells = start.header or start.rows[0]
    width = 2 if of_lists else len(cells)
    is_ragged = len({len(row.cells) for row in start.rows}) > 2
    misfit_fix = wanted.ask_for_lists(source) if is_ragged else ""
    if sum(map(bool, cells)) < 2 and not of_lists:
        problem = f"{max(cells)[:80]!r} is one cell, not a row of a table"
        skip = source.hint("skip_lines", f"{line} if it is a title")
        uncut = all(len(row.cells) < 2 for row in start.rows)
        mark = source.hint("separator", "the mark between its cells") if uncut else ""
        if '"' in max(cells):  # No separator could get past the quote.
            mark = source.hint("quotes", "false if quotes are plain text in this file")
        raise source.fault(line, problem, "mend the line", skip, mark, misfit_fix)
    if of_lists and start.header and len(cells) != 2:
        raise source.fault(line, "a header of lists has two names", "mend or remove the line")
    named = start.header and not of_lists
    places = wanted.by_name(cells, source, line) if named else wanted.by_place(width, source, line)
    roles = {at: role for role, at in places.items()}
    if not start.header and wanted.optional.keys() - wanted.given.keys():
        # Their values will tell what the next columns hold. Long cells are stored as times are.
        long = "time" if "time" in wanted.optional else ""
        roles = {at: long if len(cells[at]) > 8 else "" for at in range(2, width)[:4]} | roles
    least = max(*places.values(), *(at for at, cell in enumerate(cells) if cell)) + 1

    def fit(row: Line) -> Line | Fault:
        if (len(row.cells) < least and not wanted.rows_may_end_early) or any(row.cells[width:]):
            problem = (
                f"{start.dialect.separator.join(row.cells)[:80]!r} has {len(row.cells)} cell(s)"
            )
            return Fault(row.line, f"{problem}, not {width}", misfit_fix)
        return Line(row.line, [row.cells[at] if at < len(row.cells) else "" for at in roles])

    def parse(block: Block) -> Piece:
        if block is not head and not of_lists and (part := _regular(start, block, roles, width)):
            return part
        others = Counter[str]()
        rows = start.dialect.records(block, others, start.first_line)
        cut = _lists(rows, start.dialect, others) if of_lists else map(fit, rows)
        return part_of_rows(source, cut, roles, others)

    parts = list(parse_blocks(source, [head], parse))
    if parts[0].others[MISFIT] <= max(len(parts[0].lines), 200):  # Or else it is refused at once.
        parts += parse_blocks(source, rest, parse)
    form = f"{'adjacency lists' if of_lists else start.dialect.name} {start.with_header}"
    table = FileTable(source, form, start.header and cells, width, places, of_lists=of_lists)
    table.sample = [row.cells for row in start.rows]
    return table.filled(parts, {at: (at, role) for at, role in roles.items()})


def _opening(source: UserFile, head: Block, wanted: Wanted) -> tuple[Opening, bool]:
    """The dialect and the header, and whether lines are lists."""
    given, layout, header = map(source.settings.get, ("separator", "layout", "header"))
    takes_lists = "layout" in source.settings and not wanted.given and layout != "table"
    # The layout of the ratings may be, but need not be, that of a file with no settings of its own.
    said_lists = layout == "lists" and "columns" in source.settings

    def is_header(cells: list[str]) -> bool:
        return header is not False and wanted.named_in(cells) == len(wanted.needed) <= len(cells)

    separators = [given] if given else [ANY_MARK] if said_lists else SEPARATORS
    start = find_opening(source, head, [*separators, *source.further_separators], is_header)
    if not start.header and takes_lists and not said_lists and not header:
        words = Dialect(source, ANY_MARK)
        if _can_only_be_lists(rows := words.sample(head)):
            return Opening(words, None, rows), True
    if not start.header and (header or (header is None and _starts_with_names(start, wanted))):
        start = Opening(start.dialect, start.rows[0], start.rows[1:])
    if said_lists or not takes_lists:
        return start, said_lists
    if start.header:
        return start, len(start.header.cells) == 2 and is_called(LISTS, start.header.cells[1])
    ((width, rows_of_it),) = Counter(len(cells) for _, cells in start.rows).most_common(1)
    return start, layout == "lists" and not (width in (3, 4) and 2 * rows_of_it > len(start.rows))


def _can_only_be_lists(rows: list[Line]) -> bool:
    """Lines of distinct whole numbers, one line a user, with no length that most lines share."""
    lengths = Counter(len(cells) for _, cells in rows)
    return (
        len(lengths) > 2
        and 2 * max(lengths.values()) <= len(rows) == len({cells[0] for _, cells in rows})
        and all("".join(c).isdigit() and len(set(c[1:])) == len(c) - 1 for _, c in rows)
    )


def _starts_with_names(start: Opening, wanted: Wanted) -> bool:
    """Whether a first row that lacks the usual names is a header all the same."""
    (line, first), *rest = start.rows
    names = first[1:] if first[0] == "" else first
    if len(first) > 2 and names == [str(number) for number in range(len(names))]:
        problem = "this may be data or numbered column names"
        raise start.dialect.source.fault(line, problem, wanted.ask_for_header(start.dialect.source))
    if any(map(_NUMERIC.fullmatch, first)):
        return False
    if wanted.named_in(first) or any(isinstance(name, str) for name in wanted.given.values()):
        return True
    columns = zip(*(cells for _, cells in rest), strict=False)
    numeric = [all(map(_NUMERIC.fullmatch, column)) for column in columns]
    return len(first) > 1 and (any(numeric[2:]) or (bool(rest) and all(numeric)))


def _lists(rows: Iterator[Line], dialect: Dialect, others: Counter[str]) -> Iterator[Line]:
    is_cut = dialect.separator == ANY_MARK or dialect.source.settings.get("separator")
    for line, (owner, *cells) in rows:
        items = filter(None, cells) if is_cut else chain.from_iterable(map(listed_in, cells))
        if listed := "\t".join(items):
            yield Line(line, [owner.removesuffix(":"), listed])
        else:
            others["with no items"] += 1


def _regular(start: Opening, block: Block, roles: dict[int, str], width: int) -> Piece | None:
    """Arrow's reading, if it has one row for each line and none of them may be blank."""
    data, separator = block.data, start.dialect.separator
    if not start.dialect.suits_arrow(data):
        return None
    names = list(map(str, range(width)))
    if separator == "::" and data.count(b":", 0, data.index(b"\n")) == 2 * (width - 1):
        # Cutting at single colons, with an empty cell between each two, spares a pass.
        separator, names = ":", [name for at in names for name in (f"gap{at}", at)][1:]
    elif len(separator.encode()) > 1:
        data = data.replace(separator.encode(), _UNIT_SEPARATOR.encode())
        separator = _UNIT_SEPARATOR
    try:
        columns = _read_csv(
            start.dialect.source, data, names, roles, separator, start.dialect.quoted
        )
    except pa.ArrowInvalid:
        return None
    ids = columns[next(at for at, role in roles.items() if role in ("item", "title"))]
    sizes = (pc.binary_length(pc.utf8_trim_whitespace(chunk.dictionary)) for chunk in ids.chunks)
    if len(ids) != block.lines or any(pc.min(size).as_py() == 0 for size in sizes):
        return None
    return Piece(columns, block.line_numbers, Counter())


def part_of_rows(
    source: UserFile, rows: Iterable[Line | Fault], roles: dict[int, str], others: Counter[str]
) -> Piece:
    """Rows go back to Arrow as clean CSV, since building arrays from lists would import pandas."""
    clean, lines, first_misfit = io.StringIO(), array("q"), None
    clean.write("\n")  # Arrow refuses a file with nothing in it.
    writer = csv.writer(clean)
    for row in rows:
        if isinstance(row, Fault):
            others[MISFIT] += 1
            first_misfit = first_misfit or row
        else:
            writer.writerow(row.cells)
            lines.append(row.line)
    data = clean.getvalue().encode(errors="backslashreplace")
    columns = _read_csv(source, data, list(map(str, roles)), roles, ",", quoted=True)
    return Piece(columns, lines, others, first_misfit)


def _read_csv(
    source: UserFile, data: bytes, names: list[str], roles: dict[int, str], mark: str, quoted: bool
) -> dict[int, pa.ChunkedArray]:
    """The columns of `roles`, which are named by their places. Gaps must be empty."""
    types = {str(at): pa.string() if role in NUMBERS else _CODED for at, role in roles.items()}
    types |= {name: pa.null() for name in names if name.startswith("gap")}
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(delimiter=mark, quote_char='"' if quoted else False),
        pyarrow.csv.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=[""], check_utf8=False
        ),
    )
    numbers = {at: stored(table[str(at)], r, source) for at, r in roles.items() if r in NUMBERS}
    return {at: table[str(at)] for at in roles} | numbers
