"""The wanted columns of a text or Parquet file, in Arrow arrays, with the line of every row."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from itertools import chain
from pathlib import Path

import pyarrow as pa
import pyarrow.csv

from cgrs_cli.console import progress
from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import ColumnError, Wanted
from cgrs_cli.data.reading.layout import Layout
from cgrs_cli.data.reading.text import Block, Source
from cgrs_cli.errors import CgrsError

_CODED = pa.dictionary(pa.int32(), pa.string())
_UNIT_SEPARATOR = "\x1f"
_Part = tuple[pa.Table, Sequence[int]]


class CellError(Exception):
    """A value cannot be read. The table adds the file and the line."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, pa.ChunkedArray]
    names: dict[str, str]
    """What the header calls each role."""
    lines: list[Sequence[int]]
    """Each row's line, in runs. Empty for a file that has no lines."""

    def fault(self, error: CellError) -> CgrsError:
        row = error.row
        for run in self.lines:
            if row < len(run):
                return CgrsError(f"{self.path}, line {run[row]}: {error}")
            row -= len(run)
        return CgrsError(f"{self.path}, row {row + 1}: {error}")


def read_parquet(source: Source, wanted: Wanted) -> Table:
    from pyarrow.parquet import ParquetFile

    try:
        with source.open() as file:
            parquet = ParquetFile(file)
            about, header = parquet.metadata, parquet.schema_arrow.names
            size = sum(about.row_group(at).total_byte_size for at in range(about.num_row_groups))
            limits.check_size(f"{source.path}, unpacked,", size, source.limit)
            if about.num_rows > limits.PARQUET_ROWS:
                raise ColumnError(f"it has more than the limit of {limits.PARQUET_ROWS:,} rows")
            names = {role: header[at] for role, at in wanted.by_name(header).items()}
            table = parquet.read(list(names.values()))
    except (ColumnError, pa.ArrowException, OSError) as error:
        raise CgrsError(f"{source.path}: {error}") from None
    return Table(source.path, {role: table[name] for role, name in names.items()}, names, [])


def read_text(layout: Layout, head: Block, rest: Iterator[Block]) -> Table:
    path, threads = layout.dialect.source.path, min(pa.cpu_count(), 8)
    parts: list[_Part] = []
    waiting: deque[Future[_Part]] = deque()
    with (
        ThreadPoolExecutor(threads) as pool,
        progress(f"Reading {path.name}", None, unit=" lines", unit_scale=True) as bar,
    ):
        for block in chain([head], rest):
            waiting.append(pool.submit(_parse, layout, block))
            if len(waiting) > threads:
                parts.append(waiting.popleft().result())
            bar.update(block.lines)
        parts += [part.result() for part in waiting]
    table = pa.concat_tables(table for table, _ in parts)
    columns = {role: table[role] for role in layout.places}
    names = {role: layout.header[at] for role, at in layout.places.items() if layout.header}
    return Table(path, columns, names, [lines for _, lines in parts])


def _parse(layout: Layout, block: Block) -> _Part:
    """Arrow reads a block of one whole row a line. Any other block is read row by row."""
    schema = pa.schema((role, pa.string() if role == "time" else _CODED) for role in layout.places)
    if block.first_line > layout.first_line and (table := _parse_regular(layout, block, schema)):
        return table, range(block.first_line, block.first_line + block.lines)
    records = list(layout.records(block))
    columns = {role: [cells[at] for _, cells in records] for role, at in layout.places.items()}
    return pa.table(columns, schema), [line for line, _ in records]


def _parse_regular(layout: Layout, block: Block, schema: pa.Schema) -> pa.Table | None:
    data, separator = block.data, layout.dialect.separator
    if len(separator.encode()) > 1:
        data = data.replace(separator.encode(), _UNIT_SEPARATOR.encode())
        separator = _UNIT_SEPARATOR
    if b" " in data and (b"  " if separator == " " else f'{separator} "'.encode()) in data:
        return None  # Arrow would take the padding for a cell, or for the start of one.
    roles = {at: role for role, at in layout.places.items()}
    try:
        table = pyarrow.csv.read_csv(
            pa.py_buffer(data),
            pyarrow.csv.ReadOptions(
                column_names=[roles.get(at, str(at)) for at in range(layout.width)],
                use_threads=False,
                block_size=len(data) + 1,
            ),
            pyarrow.csv.ParseOptions(
                delimiter=separator, quote_char='"' if layout.dialect.quoted else False
            ),
            pyarrow.csv.ConvertOptions(
                column_types=schema, include_columns=schema.names, check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    users = (user for chunk in table["user"].chunks for user in chunk.dictionary.to_pylist())
    return table if len(table) == block.lines and all(map(str.strip, users)) else None
