"""Cutting lines into cells, and telling which separator a file has."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple

from cgrs_cli.data import limits
from cgrs_cli.data.reading.text import Block, Source
from cgrs_cli.errors import CgrsError

SEPARATORS = ("::", "\t", ";", ",", "|", " ")
SAMPLE_ROWS = 200
_MARK_NAMES = {"\t": "tab", ";": "semicolon", ",": "comma", " ": "space"}

csv.field_size_limit(limits.LINE_CHARACTERS)


class Record(NamedTuple):
    line: int
    cells: list[str]


@dataclass(frozen=True)
class Dialect:
    source: Source
    separator: str
    quotes: bool = True
    quotes_fix: str = "; if quotes are plain text in this file, set dataset.quotes: false"

    @property
    def quoted(self) -> bool:
        return self.quotes and len(self.separator) == 1

    @property
    def name(self) -> str:
        return f"{_MARK_NAMES.get(self.separator, repr(self.separator))}-separated text"

    def records(self, block: Block) -> Iterator[Record]:
        """The rows that are not empty, each with the line that it starts on."""
        lines = io.StringIO(block.data.decode())
        if len(self.separator) > 1:
            for line, text in enumerate(lines, block.first_line):
                if any(cells := [cell.strip() for cell in text.split(self.separator)]):
                    yield Record(line, cells)
            return
        reader = csv.reader(
            lines,
            delimiter=self.separator,
            quoting=csv.QUOTE_MINIMAL if self.quotes else csv.QUOTE_NONE,
            skipinitialspace=True,
            strict=True,
        )
        line = block.first_line
        try:
            for row in reader:
                if any(cells := [cell.strip() for cell in row]):
                    yield Record(line, cells)
                line = block.first_line + reader.line_num
        except csv.Error:
            problem = f"a quote opens a cell but does not close it{self.quotes_fix}"
            raise self.source.fault(line, problem) from None

    def sample(self, block: Block) -> list[Record]:
        """The first rows, as far as this dialect can read them."""
        rows = []
        with suppress(CgrsError):
            for record in islice(self.records(block), SAMPLE_ROWS):
                rows.append(record)
        return rows


def likeliest(dialects: list[Dialect], head: Block) -> Dialect:
    """The dialect that cuts most rows into the same number of cells; the earlier one on a tie.

    Spaces come last of all, since dates and titles have them too.
    """
    samples = {dialect: dialect.sample(head) for dialect in dialects}
    rows = max(map(len, samples.values()))

    def merit(dialect: Dialect) -> tuple[bool, bool, int]:
        widths = Counter(len(cells) for _, cells in samples[dialect] if len(cells) > 1)
        cuts_most = 2 * widths.total() > rows
        return cuts_most, cuts_most and dialect.separator != " ", max(widths.values(), default=0)

    return max(dialects, key=merit)
