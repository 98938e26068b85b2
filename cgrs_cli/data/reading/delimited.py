"""Parsing a text table in threads, a block at a time.

Arrow takes a block that has one whole row on every line, so that line numbers follow by counting.
Any other block is read row by row, which passes over empty rows and counts those that do not fit.
"""

import csv
import io
from array import array
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cgrs_cli.console import progress
from cgrs_cli.data.reading.columns import timelike
from cgrs_cli.data.reading.layout import Layout
from cgrs_cli.data.reading.records import SAMPLE_ROWS, Record
from cgrs_cli.data.reading.table import Fault, Table
from cgrs_cli.data.reading.text import Block

_CODED = pa.dictionary(pa.int32(), pa.string())
_UNIT_SEPARATOR = "\x1f"


class Part(NamedTuple):
    """The rows of one block."""

    table: pa.Table
    lines: Sequence[int]
    misfits: int = 0
    first_misfit: Fault | None = None


def read_delimited(layout: Layout, head: Block, rest: Iterator[Block], time_as_text: bool) -> Table:
    def parse(block: Block) -> Part:
        part = _parse_regular(layout, block) or part_of_rows(
            layout.records(block), [*layout.places]
        )
        if "time" in layout.places and not time_as_text:
            with suppress(pa.ArrowInvalid):
                whole = part.table["time"].cast(pa.int64())
                return part._replace(
                    table=part.table.drop_columns("time").append_column("time", whole)
                )
        return part

    path, header = layout.dialect.source.path, layout.top.cells if layout.has_header else None
    sample = [cells for line, cells in layout.dialect.sample(head) if line >= layout.first_line]
    table = Table(path, layout.form, header, layout.places, layout.width, {})
    return parse_blocks(replace(table, timelike=timelike(sample)), parse, head, rest)


def parse_blocks(
    empty: Table, parse: Callable[[Block], Part], head: Block, rest: Iterator[Block]
) -> Table:
    """The table with the rows of all blocks."""
    threads = min(pa.cpu_count(), 8)
    parts = [parse(head)]
    if parts[0].misfits > max(len(parts[0].table), SAMPLE_ROWS):
        rest = iter(())  # The layout is wrong, and counting on would only put off the message.
    waiting: deque[Future[Part]] = deque()
    with (
        ThreadPoolExecutor(threads) as pool,
        progress(f"Reading {empty.path.name}", None, unit=" lines", unit_scale=True) as bar,
    ):
        for block in rest:
            waiting.append(pool.submit(parse, block))
            if len(waiting) > 2 * threads:
                parts.append(waiting.popleft().result())
            bar.update(block.lines)
        parts += [part.result() for part in waiting]
    return replace(
        empty,
        columns={role: _column([part.table[role] for part in parts]) for role in empty.places},
        lines=[part.lines for part in parts],
        misfits=sum(part.misfits for part in parts),
        first_misfit=next((part.first_misfit for part in parts if part.misfits), None),
    )


def _column(pieces: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Times stay whole numbers only if every block has them so."""
    if len({piece.type for piece in pieces}) > 1:
        pieces = [piece.cast(pa.string()) for piece in pieces]
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], pieces[0].type)


def _parse_regular(layout: Layout, block: Block) -> Part | None:
    data, separator = block.data, layout.dialect.separator
    padding = b"  " if separator == " " else f'{separator} "'.encode()
    if block.first_line <= layout.first_line or (b" " in data and padding in data):
        return None
    roles = {at: role for role, at in layout.places.items()}
    names = [roles.get(at, str(at)) for at in range(layout.width)]
    if separator == "::" and data.count(b":", 0, data.index(b"\n")) == 2 * (layout.width - 1):
        # Cutting at single colons, with an empty cell between each two, spares a pass.
        separator = ":"
        names = [name for at, cell in enumerate(names) for name in (f"gap{at}", cell)][1:]
    elif len(separator.encode()) > 1:
        data = data.replace(separator.encode(), _UNIT_SEPARATOR.encode())
        separator = _UNIT_SEPARATOR
    try:
        table = _read_csv(data, names, separator, layout.dialect.quoted)
    except pa.ArrowInvalid:
        return None
    has_empty_rows = any(_has_blank(chunk.dictionary) for chunk in table["item"].chunks)
    if len(table) != block.lines or has_empty_rows:
        return None
    return Part(table, range(block.first_line, block.first_line + block.lines))


def part_of_rows(records: Iterator[Record | Fault], roles: list[str]) -> Part:
    """Rows go back to Arrow as clean CSV, since building arrays from lists would import pandas."""
    clean, lines, misfits = io.StringIO(), array("q"), []
    clean.write("\n")  # Arrow refuses a file with nothing in it.
    writer = csv.writer(clean)
    for record in records:
        if isinstance(record, Fault):
            misfits.append(record)
        else:
            writer.writerow(record.cells)
            lines.append(record.line)
    table = _read_csv(clean.getvalue().encode(errors="backslashreplace"), roles, ",", quoted=True)
    return Part(table, lines, len(misfits), min(misfits, default=None))


def _read_csv(data: bytes, names: list[str], separator: str, quoted: bool) -> pa.Table:
    """Columns named by a number are passed over, and gaps must be empty."""
    types = {
        name: pa.null() if name.startswith("gap") else pa.string() if name == "time" else _CODED
        for name in names
        if not name.isdigit()
    }
    return pyarrow.csv.read_csv(
        pa.py_buffer(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 1),
        pyarrow.csv.ParseOptions(delimiter=separator, quote_char='"' if quoted else False),
        pyarrow.csv.ConvertOptions(
            column_types=types, include_columns=list(types), null_values=[""], check_utf8=False
        ),
    )


def _has_blank(texts: pa.Array) -> bool:
    return pc.min(pc.binary_length(pc.utf8_trim_whitespace(texts))).as_py() == 0
