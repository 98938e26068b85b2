"""Working out a text table's separator, header and columns from its first lines."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from cgrs_cli.console import log
from cgrs_cli.data.reading.columns import ColumnError, Wanted
from cgrs_cli.data.reading.records import Dialect, Record, likeliest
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

    @property
    def first_line(self) -> int:
        """Of the data."""
        return self.top.line + self.has_header

    @property
    def width(self) -> int:
        return len(self.top.cells)

    def records(self, block: Block) -> Iterator[Record]:
        """The rows of data. Each has a cell for every column, and nothing beyond them."""
        filled = [at for at, cell in enumerate(self.top.cells) if cell]
        least, most, first_line = (
            max(*filled, *self.places.values()) + 1,
            self.width,
            self.first_line,
        )
        for line, cells in self.dialect.records(block):
            if line < first_line:
                continue
            if len(cells) < least or any(cells[most:]):
                mark = self.dialect.separator
                raise self.dialect.source.fault(
                    line,
                    f"{mark.join(cells)[:80]!r} has {len(cells)} cell(s), not {most}. Mend "
                    f"or remove the line, or set dataset.separator if it is not {mark!r}",
                )
            yield Record(line, cells)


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
    try:
        if sum(map(bool, cells)) < 2:
            raise ColumnError(
                f"{max(cells)[:80]!r} is one cell, not a row of a table. "
                f"Mend or remove the line{wanted.skip_fix}"
            )
        if found or header or (header is None and _is_header(rows, wanted)):
            _pass_over(rows[:at], dialect, len(cells), wanted.skip_fix)
            return Layout(dialect, rows[at], True, wanted.by_name(cells))
        places = wanted.by_place(guess([row.cells for row in rows]), len(cells))
        return Layout(dialect, rows[at], False, places)
    except ColumnError as error:
        raise source.fault(line, str(error)) from None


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
        if rest[1:] and not _has_digit(first[:1]) and all(cells[0].isdigit() for cells in rest):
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


def _pass_over(above: list[Record], dialect: Dialect, width: int, fix: str) -> None:
    """Lines above the header are a title or notes, unless they could be data."""
    for line, cells in above:
        if sum(map(bool, cells)) >= width and any(cell.isdigit() for cell in cells):
            raise dialect.source.fault(
                line, f"this looks like data, but lies above the header. Move it below{fix}"
            )
    if above:
        log.info("%s: passing over %d line(s) above the header", dialect.source.path, len(above))
