"""The way in to the reader, and the two formats that name their columns: JSON Lines and Parquet.

Their header is all the names that any line or file has. Where one is lacking, the cell is empty.
"""

import io
import json
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from dataclasses import replace
from functools import cache
from itertools import chain
from mmap import ACCESS_READ, mmap
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.json

from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import Wanted
from cgrs_cli.data.reading.delimited import part_of_rows, read_delimited
from cgrs_cli.data.reading.lines import SAMPLE_ROWS, Line
from cgrs_cli.data.reading.source import Block, UserFile
from cgrs_cli.data.reading.table import (
    Fault,
    FileTable,
    Piece,
    is_exact_float,
    parse_blocks,
    stored,
)
from cgrs_cli.data.sources import files_of
from cgrs_cli.errors import CgrsError

_JSON = re.compile(rb"""\s*(\{\s*["']|\[\s*[\[{])""")
_decode = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str).decode
"""Numbers stay as the file spells them, so that no digit of a long id is lost."""


def read_table(source: UserFile, wanted: Wanted, whole: bool = True) -> FileTable:
    """Without `whole`, no more is read than the first lines, for a look at the columns."""
    if is_parquet(source):
        table = _read_parquet(source, wanted, whole)
    else:
        with closing(source.blocks()) as blocks:
            head = next(blocks)
            read = _read_json_lines if is_json(head) else read_delimited
            table = read(source, head, blocks if whole else iter(()), wanted)
    if whole and not len(table):
        table.refuse_bad_rows()
    return _one_item_a_row(table) if whole and table.of_lists else table


def is_parquet(source: UserFile) -> bool:
    if source.path.is_dir():
        return True
    with source.open() as file:
        return file.read(4) == b"PAR1"


def is_json(head: Block) -> bool:
    starts = [bool(_JSON.match(line)) for line in head.data.splitlines()[:SAMPLE_ROWS]]
    return bool(_JSON.match(head.data)) or 2 * sum(starts) >= len(starts)


def _one_item_a_row(table: FileTable) -> FileTable:
    """The items of a list share the other cells of its row, such as the time of an order."""
    lists = pc.split_pattern(table["item"].cast(pa.string()), "\t").combine_chunks()
    rows = pc.list_parent_indices(lists)
    columns = {at: table[role].take(rows) for role, at in table.places.items() if role != "item"}
    columns[table.places["item"]] = pa.chunked_array([lists.flatten()])
    lines = np.concatenate(table.lines or [range(1, len(table) + 1)], dtype=int, casting="unsafe")
    return replace(table, columns=columns, lines=[lines[np.asarray(rows, int)].data])


def _read_json_lines(
    source: UserFile, head: Block, rest: Iterator[Block], wanted: Wanted
) -> FileTable:
    sample = [found for _, found in _objects(head, Counter())]
    first = next(filter(None, sample), {})
    if 2 * sample.count(None) > len(sample) or all(type(v) in (dict, list) for v in first.values()):
        problem = "this is not JSON Lines, which has one whole object, a row, on each line"
        raise source.fault(head.first_line, problem, "save it so", "as CSV")
    numbered = {r: [*first][at - 1 : at] for r, at in wanted.given.items() if isinstance(at, int)}
    wanted = replace(wanted, given=wanted.given | {r: key[0] for r, key in numbered.items() if key})
    # Arrow would take these for dates, and then fail on an id or a date in another spelling.
    texts = [key for key, value in first.items() if re.match(r"\d{4}-", str(value))]

    @cache
    def roles_of(*keys: str) -> dict[int, str]:
        """Only the columns that could have a role are kept."""
        fitting = ((at, role) for at in range(len(keys)) for role in reversed(wanted.roles))
        return {at: role for at, role in fitting if wanted.matches(role, [keys[at]])}

    def parse(block: Block) -> Piece:
        with suppress(pa.ArrowException):
            table = pyarrow.json.read_json(
                pa.BufferReader(block.data),
                pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1),
                pyarrow.json.ParseOptions(pa.schema(dict.fromkeys(texts, pa.string()))),
            )
            roles = roles_of(*(keys := table.column_names))
            if len(table) == block.lines and all(_is_exact(table[at]) for at in roles):
                kept = {keys[at]: stored(table[at], role, source) for at, role in roles.items()}
                return Piece(dict.fromkeys(keys) | kept, block.line_numbers, Counter())
        lines = list(_objects(block, others := Counter[str]()))
        keys = list(dict.fromkeys(chain(first, *(found or () for _, found in lines))))
        roles = {0: ""} | roles_of(*keys)
        rows = (
            Fault(line, "this is not one whole JSON object")
            if found is None
            else Line(line, [_cell(found.get(keys[at])) for at in roles])
            for line, found in lines
        )
        part = part_of_rows(source, rows, roles, others)
        return part._replace(columns={key: part.columns.get(at) for at, key in enumerate(keys)})

    parts = list(parse_blocks(source, chain([head], rest), parse))
    header = list(dict.fromkeys(chain(first, *(part.columns for part in parts))))
    table = FileTable(source, "JSON Lines", header, len(header), wanted.by_name(header, source))
    table.sample = [[_cell(row.get(key)) for key in first] for row in sample[:SAMPLE_ROWS] if row]
    return table.filled(parts, {at: (header[at], role) for role, at in table.places.items()})


def _is_exact(column: pa.ChunkedArray) -> bool:
    """Arrow makes floats of whole numbers that are too long, and dates of some texts."""
    return column.type in (pa.string(), pa.int64(), pa.bool_()) or is_exact_float(column)


def _objects(block: Block, others: Counter[str]) -> Iterator[tuple[int, dict[str, Any] | None]]:
    for line, text in enumerate(block.data.decode().split("\n")[:-1], block.first_line):
        found = None
        with suppress(ValueError, RecursionError):
            found = _decode(text)
        if text.strip():
            yield line, found if isinstance(found, dict) else None
        else:
            others["blank"] += 1


def _cell(value: Any) -> str:
    """A tab marks several values, as in `as_coded_text`."""
    if isinstance(value, dict | list):
        return "\t".join(map(str, value)) if isinstance(value, list) else "{\t}"
    return "" if value is None else str(int(value) if isinstance(value, bool) else value)


def _read_parquet(source: UserFile, wanted: Wanted, whole: bool) -> FileTable:
    try:
        with ExitStack() as stack:
            if source.path.is_dir():
                folder = _parquet_folder(source)
                form = f"a folder of {len(folder.files):,} Parquet file(s)"
                schema, read, batches = folder.schema, folder.to_table, folder.to_batches
                files = [part.metadata for part in folder.get_fragments()]
            else:
                from pyarrow.parquet import ParquetFile

                data = stack.enter_context(source.open())
                file = ParquetFile(data if data.seekable() else io.BytesIO(data.read(source.limit)))
                form, files = "Parquet", [file.metadata]
                schema, read, batches = file.schema_arrow, file.read, file.iter_batches
            groups = [file.row_group(at) for file in files for at in range(file.num_row_groups)]
            if not source.path.is_dir():
                _refuse_joined_files(source, groups)
            size = sum(group.total_byte_size for group in groups)
            limits.check_size(f"{source.path}, unpacked,", size, source.limit)
            source.check_rows(source.path, sum(group.num_rows for group in groups))
            places = wanted.by_name(header := schema.names, source)
            cells = read([header[at] for at in places.values()]) if whole else schema.empty_table()
            undated = "time" in wanted.optional and "time" not in places
            first = next(batches(batch_size=SAMPLE_ROWS), None) if undated else None
        cells.validate(full=True)
        columns = {at: stored(cells[header[at]], role, source) for role, at in places.items()}
    except (pa.ArrowException, OSError, UnicodeError, KeyError) as error:
        raise CgrsError(f"{source.path} cannot be read as Parquet: {error}") from None
    sample = [*map(list, zip(*map(_texts, first.columns), strict=True))] if first else []
    return FileTable(source, form, header, len(header), places, columns, sample=sample)


def _texts(column: pa.Array) -> list[str]:
    with suppress(pa.ArrowException):
        return list(map(_cell, column.cast(pa.string()).to_pylist()))
    return [""] * len(column)


def _refuse_joined_files(source: UserFile, row_groups: list[Any]) -> None:
    """Parquet files begin and end with the same mark. Of several joined, Arrow would read one.

    The last file begins within the bytes that its own columns leave over.
    """
    columns = (group.column(at) for group in row_groups for at in range(group.num_columns))
    used = sum(column.total_compressed_size for column in columns)
    with source.path.open("rb") as file, mmap(file.fileno(), 0, access=ACCESS_READ) as data:
        if data.find(b"\0PAR1PAR1", 0, max(len(data) - used, 0)) >= 0:
            raise source.fault(None, "this is several Parquet files joined", "name their folder")


def _parquet_folder(source: UserFile) -> Any:
    """A folder's name, such as user=007, gives a column. It is kept as text, as in any file."""
    from pyarrow import dataset, parquet

    files = files_of(source.path)
    folders = (name for file in files for name in file.relative_to(source.path).parent.parts)
    keys = pa.schema({name.partition("=")[0]: pa.string() for name in folders if "=" in name})
    schema = keys
    for file in files:
        own = pa.schema(
            field for field in parquet.read_schema(file) if field.name not in keys.names
        )
        try:
            schema = pa.unify_schemas([schema, own], promote_options="permissive")
        except pa.ArrowTypeError as error:
            problem = f"{file} does not fit the files before it, such as {files[0].name} ({error})"
            raise CgrsError(f"{problem}. Save all with the same types") from None
    partitioning, base = dataset.partitioning(keys, flavor="hive"), str(source.path)
    return dataset.dataset(files, schema, partitioning=partitioning, partition_base_dir=base)
