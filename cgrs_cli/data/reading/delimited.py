"""Parsing a text table in threads, a block at a time.

Arrow takes a block that has one whole row on every line, so that line numbers follow by counting.
Any other block is read row by row, which passes over empty rows and names the line of a fault.
"""

import csv
import io
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from itertools import chain

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from cgrs_cli.console import progress
from cgrs_cli.data.reading.layout import Layout
from cgrs_cli.data.reading.table import Table
from cgrs_cli.data.reading.text import Block

_CODED = pa.dictionary(pa.int32(), pa.string())
_UNIT_SEPARATOR = "\x1f"
_Part = tuple[pa.Table, Sequence[int]]


def read_delimited(layout: Layout, head: Block, rest: Iterator[Block], time_as_text: bool) -> Table:
    path, threads = layout.dialect.source.path, min(pa.cpu_count(), 8)
    parts: list[_Part] = []
    waiting: deque[Future[_Part]] = deque()
    with (
        ThreadPoolExecutor(threads) as pool,
        progress(f"Reading {path.name}", None, unit=" lines", unit_scale=True) as bar,
    ):
        for block in chain([head], rest):
            waiting.append(pool.submit(_parse, layout, block, time_as_text))
            if len(waiting) > 2 * threads:
                parts.append(waiting.popleft().result())
            bar.update(block.lines)
        parts += [part.result() for part in waiting]
    columns = {role: _column([table[role] for table, _ in parts]) for role in layout.places}
    names = {role: layout.top.cells[at] for role, at in layout.places.items() if layout.has_header}
    return Table(path, columns, names, [lines for _, lines in parts])


def _column(pieces: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    """Times stay whole numbers only if every block has them so."""
    if len({piece.type for piece in pieces}) > 1:
        pieces = [piece.cast(pa.string()) for piece in pieces]
    return pa.chunked_array([chunk for piece in pieces for chunk in piece.chunks], pieces[0].type)


def _parse(layout: Layout, block: Block, time_as_text: bool) -> _Part:
    table, lines = _parse_regular(layout, block) or _parse_by_row(layout, block)
    if "time" in layout.places and not time_as_text:
        with suppress(pa.ArrowInvalid):
            whole = table["time"].cast(pa.int64())
            table = table.drop_columns("time").append_column("time", whole)
    return table, lines


def _parse_regular(layout: Layout, block: Block) -> _Part | None:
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
    has_empty_rows = any(_has_blank(chunk.dictionary) for chunk in table["user"].chunks)
    if len(table) != block.lines or has_empty_rows:
        return None
    return table, range(block.first_line, block.first_line + block.lines)


def _parse_by_row(layout: Layout, block: Block) -> _Part:
    """Rows go back to Arrow as clean CSV, since building arrays from lists would import pandas."""
    clean, lines = io.StringIO(), []
    clean.write("\n")  # Arrow refuses a file with nothing in it.
    writer = csv.writer(clean)
    for line, cells in layout.records(block):
        writer.writerow([cells[at] for at in layout.places.values()])
        lines.append(line)
    return _read_csv(clean.getvalue().encode(), list(layout.places), ",", quoted=True), lines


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
