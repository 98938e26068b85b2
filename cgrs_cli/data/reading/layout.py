"""Working out a text table's separator, header and columns from its first lines."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cgrs_cli.data.reading.columns import ColumnError, Wanted
from cgrs_cli.data.reading.records import Dialect, Record, likeliest
from cgrs_cli.data.reading.spelling import id_fault
from cgrs_cli.data.reading.table import Fault
from cgrs_cli.data.reading.text import Block
from cgrs_cli.errors import CgrsError

HEADER_WITHIN = 30
"""Rows from the top."""
_NUMERIC = re.compile(r"[-+]?\d[-\d.,:/ ]*")

Guess = Callable[[list[list[str]]], dict[str, int]]
"""From the first rows of a file with no header, to the place of each role."""


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    top: Record
    """The header, or else the first row of data."""
    has_header: bool
    places: dict[str, int]
    misfit_fix: str
    """Advice for rows of another width."""

    @property
    def first_line(self) -> int:
        """Of the data."""
        return self.top.line + self.has_header

    @property
    def width(self) -> int:
        return len(self.top.cells)

    @property
    def form(self) -> str:
        above = f" on line {self.top.line}" if self.top.line > 1 else ""
        return f"{self.dialect.name} with {f'a header{above}' if self.has_header else 'no header'}"

    def records(self, block: Block) -> Iterator[Record | Fault]:
        """The rows of data, as the cells of `places`. One with too few or too many is a fault."""
        filled = [at for at, cell in enumerate(self.top.cells) if cell]
        least, most = max(*filled, *self.places.values()) + 1, self.width
        first_line, mark = self.first_line, self.dialect.separator
        for line, cells in self.dialect.records(block):
            if line < first_line:
                continue
            if len(cells) < least or any(cells[most:]):
                problem = f"{mark.join(cells)[:80]!r} has {len(cells)} cell(s), not {most}"
                yield Fault(line, problem, self.misfit_fix)
            else:
                yield Record(line, [cells[at] for at in self.places.values()])


def find_layout(
    dialects: list[Dialect], head: Block, wanted: Wanted, guess: Guess, header: bool | None = None
) -> Layout:
    """`header` says whether the table has one; None leaves it to be seen."""
    found = None if header is False else _named_header(dialects, head, wanted)
    dialect, at = found or (likeliest(dialects, head), 0)
    source = dialect.source
    rows = dialect.sample(head) or list(dialect.records(head))
    if not rows:
        raise CgrsError(f"{source.path} is empty")
    line, cells = rows[at]
    fix = _misfit_fix(rows[at:], dialect, wanted)
    try:
        if sum(map(bool, cells)) < 2:
            raise ColumnError(
                f"{max(cells)[:80]!r} is one cell, not a row of a table. "
                f"Mend or remove the line{wanted.skip_fix}"
            )
        if found or header or (header is None and _is_header(rows, wanted)):
            _check_above_header(rows[:at], dialect, len(cells), wanted.skip_fix)
            return Layout(dialect, rows[at], True, wanted.by_name(cells), fix)
        places = wanted.by_place(guess([row.cells for row in rows]), len(cells))
        return Layout(dialect, rows[at], False, places, fix)
    except ColumnError as error:
        also = f", or {fix}" if fix and fix == wanted.lists_fix else ""
        raise source.fault(line, f"{error}{also}") from None


def _misfit_fix(rows: list[Record], dialect: Dialect, wanted: Wanted) -> str:
    """Many widths suggest lists. Another separator is worth a word only if some rows lack this."""
    widths = {len(cells) for _, cells in rows}
    if len(widths) > 2:
        return wanted.lists_fix
    return wanted.separator_fix.format(dialect.separator) if 1 in widths else ""


def _named_header(
    dialects: list[Dialect], head: Block, wanted: Wanted
) -> tuple[Dialect, int] | None:
    """The first row that names both needed columns. Prose may do so too, if cut at spaces."""
    for dialect in dialects:
        if dialect.separator == " " and dialect != likeliest(dialects, head):
            continue
        rows = dialect.sample(head)
        for at, (_, cells) in enumerate(rows[:HEADER_WITHIN]):
            if len(cells) > 1 and wanted.named_in(cells) == 2:
                return dialect, at
    return None


def _is_header(rows: list[Record], wanted: Wanted) -> bool:
    """Whether a first row that lacks the usual names is a header all the same."""
    first, *rest = (cells for _, cells in rows)
    if len(first) > 2 and first == [str(number) for number in range(len(first))]:
        raise ColumnError(f"this may be data or numbered column names; {wanted.header_fix}")
    if any(map(_NUMERIC.fullmatch, first)):
        is_word = not _has_digit(first[:1]) and not id_fault("user", first[0])
        if rest[1:] and is_word and all(cells[0].isdigit() for cells in rest):
            raise ColumnError(
                "this may be data or a title. Remove the line if it is a title, or else "
                f"{wanted.header_fix}"
            )
        return False
    if wanted.named_in(first) or any(isinstance(name, str) for name in wanted.given.values()):
        return True
    numeric = [all(map(_NUMERIC.fullmatch, column)) for column in zip(*rest, strict=False)]
    if any(numeric[2:]) or (rest and all(numeric)):
        return True
    if rest and not _has_digit(first) and all(map(_has_digit, rest)):
        raise ColumnError(f"this may be data or column names; {wanted.header_fix}")
    return False


def _has_digit(cells: list[str]) -> bool:
    return any(mark.isdigit() for cell in cells for mark in cell)


def _check_above_header(above: list[Record], dialect: Dialect, width: int, fix: str) -> None:
    """Lines above the header are a title or notes, unless they could be data."""
    for line, cells in above:
        if sum(map(bool, cells)) >= width and any(cell.isdigit() for cell in cells):
            raise dialect.source.fault(
                line, f"this looks like data, but lies above the header. Move it below{fix}"
            )
