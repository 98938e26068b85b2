"""Cutting lines of text into cells, and finding the separator and the header."""

import csv
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

from cgrs_cli.data import limits
from cgrs_cli.data.reading.source import Block, UserFile
from cgrs_cli.data.reading.spelling import has_digit
from cgrs_cli.errors import CgrsError

SEPARATORS = ("::", "\t", ";", ",", "|", " ")
ANY_MARK = "any"
"""In the place of a separator: lines are cut at all of the usual marks."""
SAMPLE_ROWS = 200
_HEADER_WITHIN = 30
_MARK_NAMES = {"\t": "tab", ";": "semicolon", ",": "comma", " ": "space"}
_WORD = re.compile(r"""[^\s,;|"'\[\]]+""")
_EXCEL_NOTE = re.compile(r"sep=.")

csv.field_size_limit(limits.LINE_CHARACTERS)


class Line(NamedTuple):
    """The cells of a row, and the line on which it starts."""

    line: int
    cells: list[str]


@dataclass(frozen=True, eq=False)
class Dialect:
    source: UserFile
    separator: str
    """A space stands for any run of spaces and tabs."""

    @property
    def quoted(self) -> bool:
        return bool(self.source.settings.get("quotes", True)) and len(self.separator) == 1

    @property
    def name(self) -> str:
        return f"{_MARK_NAMES.get(self.separator, repr(self.separator))}-separated text"

    def records(self, block: Block, others: Counter[str], first_line: int = 1) -> Iterator[Line]:
        """The rows from `first_line` on. Each line that starts none is counted in `others`."""
        text = block.data.decode()
        lines = (text.replace("\t", " ") if self.separator == " " else text).split("\n")[:-1]
        if block.first_line == 1 and _EXCEL_NOTE.fullmatch(lines[0]):
            lines[0] = ""
        at = 0
        try:
            for row, end in self._cut(lines):
                line, cells = block.first_line + at, [cell.strip() for cell in row]
                if end > at + 1:
                    self._check_quotes(Line(line, row), lines[at:end])
                    others["within quotes"] += end - at - 1
                if not any(cells):
                    others["blank"] += 1
                elif line < first_line:
                    others["header" if end + block.first_line == first_line else "above it"] += 1
                else:
                    yield Line(line, cells)
                at = end
        except csv.Error:
            problem = "a quote opens a cell but does not close it"
            raise self._quote_fault(block.first_line + at, problem) from None

    def sample(self, head: Block) -> list[Line]:
        """The first rows, as far as this dialect can read them."""
        rows = []
        with suppress(CgrsError):
            for record in islice(self.records(head, Counter()), SAMPLE_ROWS):
                rows.append(record)
        return rows

    def suits_arrow(self, data: bytes) -> bool:
        """Arrow skips no spaces before a cell, and lets the end of the data close a quote."""
        if self.separator == " " and b" " in data and (b"  " in data or b"\t" in data):
            return False
        if b'"' not in data:
            return True
        if b" " in data and b' "' in data:
            padded = (f'{self.separator} "'.encode(), b'  "', b'\n "')
            if data.startswith(b" ") or any(marks in data for marks in padded):
                return False
        return self._closes_quotes(data[data.rfind(b"\n", 0, -1) + 1 : -1].decode())

    def _cut(self, lines: list[str]) -> Iterator[tuple[list[str], int]]:
        """Each row's cells, and how many lines have been used up after it."""
        if self.separator == ANY_MARK:
            return ((_WORD.findall(text), end) for end, text in enumerate(lines, 1))
        if len(self.separator) > 1:
            return ((text.split(self.separator), end) for end, text in enumerate(lines, 1))
        return self._cut_csv(lines)

    def _cut_csv(self, lines: list[str]) -> Iterator[tuple[list[str], int]]:
        """In a row of one line, text may follow a closing quote, as in Arrow and spreadsheets."""
        reader, used = self._csv(lines, strict=True), 0
        while used < len(lines):
            try:
                row = next(reader)
            except csv.Error:
                if not self._closes_quotes(lines[used]):
                    raise
                row = next(self._csv([lines[used]]))
            yield row, (used := reader.line_num)

    def _closes_quotes(self, text: str) -> bool:
        with suppress(csv.Error):  # A cell past the limit.
            return not self.quoted or "\n" not in "".join(next(self._csv([text])))
        return False

    def _csv(self, lines: list[str], strict: bool = False) -> Any:
        return csv.reader(
            (text + "\n" for text in lines),
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=strict,
        )

    def _check_quotes(self, record: Line, lines: list[str]) -> None:
        """Two stray quotes make one cell of the rows between them. Then most of its lines have just
        the cells of a row, or the first and a later one have digits where the row has them."""
        width, mark = len(record.cells), None if self.separator == " " else self.separator
        whole = [at for at, cell in enumerate(record.cells) if "\n" not in cell][:3]
        digits = [bool(has_digit(record.cells[at])) for at in whole]
        first, *later = (text.split(mark) for text in lines)

        def is_row(cells: list[str]) -> bool:
            return len(cells) >= width and digits == [bool(has_digit(cells[at])) for at in whole]

        if not any(cell.startswith(" ") for cell in first[:2]):  # Prose has spaces after commas.
            later = [cells for cells in later if cells[1:] and not cells[1].startswith(" ")]
        are_rows = 2 * sum(len(cells) == width for cells in later) > max(len(lines), 4)
        are_rows |= is_row(first) and any(map(is_row, later))
        if are_rows and self.source.settings.get("quotes") != "multiline":
            problem = f"a quoted cell spans {len(lines):,} lines that look like rows"
            fix = self.source.hint("quotes", "multiline if they are one cell")
            raise self._quote_fault(record.line, problem, fix)

    def _quote_fault(self, line: int, problem: str, *fixes: str) -> CgrsError:
        plain = self.source.hint("quotes", "false if quotes are plain text in this file")
        return self.source.fault(line, problem, "mend the line", plain, *fixes)


class Opening(NamedTuple):
    """How a file of text begins."""

    dialect: Dialect
    header: Line | None
    rows: list[Line]
    """The first rows below the header."""

    @property
    def first_line(self) -> int:
        """Of the data."""
        if self.header is None:
            return 1
        return self.header.line + 1 + "".join(self.header.cells).count("\n")

    @property
    def with_header(self) -> str:
        if self.header is None:
            return "with no header"
        return "with a header" + f" on line {self.header.line}" * (self.header.line > 1)


def find_opening(
    source: UserFile,
    head: Block,
    separators: Iterable[str],
    is_header: Callable[[list[str]], bool],
) -> Opening:
    """The header is the first row that has the wanted names. Lines above it are notes."""
    samples = {d: d.sample(head) for d in (Dialect(source, mark) for mark in separators)}
    likeliest = _likeliest(samples)
    for dialect, rows in samples.items():
        if dialect.separator == " " and dialect is not likeliest:
            continue  # Cut at spaces, a title may well have the names too.
        for at, (_, cells) in enumerate(rows[:_HEADER_WITHIN]):
            if is_header(cells):
                for line, above in rows[:at]:
                    is_full = sum(map(bool, above)) >= len(cells) and any(map(str.isdigit, above))
                    if is_full or _starts_alike(above, rows[at + 1 :]):
                        problem = "this looks like data, but lies above the header"
                        skip = source.hint("skip_lines", f"{rows[at].line - 1} if it is not")
                        raise source.fault(line, problem, "move it below", skip)
                return Opening(dialect, rows[at], rows[at + 1 :])
    # With no sample, reading again gives the reason.
    if rows := samples[likeliest] or list(likeliest.records(head, Counter())):
        return Opening(likeliest, None, rows)
    raise CgrsError(f"{source.path} is empty")


def _starts_alike(cells: list[str], rows: list[Line]) -> bool:
    """Whether each of the first two words is, but for its numbers, in that place in some row."""

    def start(row: list[str]) -> set[tuple[int, str]]:
        return set(enumerate(_WORD.findall(re.sub(r"\d+", "0", " ".join(row)))[:2]))

    return len(start(cells).intersection(word for _, row in rows for word in start(row))) == 2


def _likeliest(samples: dict[Dialect, list[Line]]) -> Dialect:
    """The dialect that cuts most rows into the same number of cells; the earlier one on a tie.

    Spaces come last of all, since dates and titles have them too.
    """
    rows = max(map(len, samples.values()))

    def merit(dialect: Dialect) -> tuple[bool, bool, int]:
        widths = Counter(len(cells) for _, cells in samples[dialect] if len(cells) > 1)
        cuts_most = 2 * widths.total() > rows
        return cuts_most, cuts_most and dialect.separator != " ", max(widths.values(), default=0)

    return max(samples, key=merit)
