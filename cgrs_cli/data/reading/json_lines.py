"""Reading JSON Lines: one object on each line, whose keys are the columns."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from typing import Any

import pyarrow as pa
import pyarrow.json

from cgrs_cli.data.reading.columns import ColumnError, Wanted, timelike
from cgrs_cli.data.reading.delimited import Part, parse_blocks, part_of_rows
from cgrs_cli.data.reading.parquet import as_coded_text
from cgrs_cli.data.reading.records import SAMPLE_ROWS, Record
from cgrs_cli.data.reading.table import Fault, Table
from cgrs_cli.data.reading.text import Block, Source

_START = re.compile(rb"""\s*(\{\s*["']|\[\s*[\[{])""")


class _Number(str):
    """A number as the file spells it, so that no digit of a long id is lost."""


_decode = json.JSONDecoder(parse_int=_Number, parse_float=_Number, parse_constant=_Number).decode


def looks_like_json(head: Block) -> bool:
    starts = [bool(_START.match(line)) for line in head.data.splitlines()[:SAMPLE_ROWS]]
    return bool(_START.match(head.data)) or 2 * sum(starts) >= len(starts)


def read_json_lines(source: Source, head: Block, rest: Iterator[Block], wanted: Wanted) -> Table:
    sample = list(islice(_objects(head), SAMPLE_ROWS))
    line, objects = sample[0][0], [found for _, found in sample if found]
    first = objects[0] if 2 * len(objects) >= len(sample) else {}
    if all(isinstance(value, dict | list) for value in first.values()):
        problem = "this is not JSON Lines, which has one whole JSON object on each line, with keys"
        raise source.fault(line, f"{problem} such as 'user' and 'item'. Save it so, or as CSV")
    header = list(dict.fromkeys(key for found in objects for key in found))
    try:
        places = wanted.by_name(header)
    except ColumnError as error:
        raise source.fault(line, str(error)) from None
    keys = {role: header[at] for role, at in places.items()}
    schema = pa.schema({key: _arrow_type(first.get(key)) for key in keys.values()})

    def parse(block: Block) -> Part:
        return _parse_regular(block, keys, schema) or part_of_rows(_records(block, keys), [*keys])

    table = Table(source.path, "JSON Lines", header, places, len(header), {})
    cells = [[str(found.get(key, "")) for key in header] for found in objects]
    return parse_blocks(replace(table, timelike=timelike(cells)), parse, head, rest)


def _arrow_type(value: Any) -> pa.DataType:
    if not isinstance(value, _Number):
        return pa.string()
    return pa.int64() if value.isdigit() else pa.float64()


def _parse_regular(block: Block, keys: dict[str, str], schema: pa.Schema) -> Part | None:
    """Arrow takes a block whose values all have the types of the first line's."""
    with suppress(pa.ArrowException):
        table = pyarrow.json.read_json(
            pa.BufferReader(block.data),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(block.data) + 1),
            pyarrow.json.ParseOptions(schema, unexpected_field_behavior="ignore"),
        )
        if len(table) == block.lines:
            columns = {
                role: table[key] if role == "time" else as_coded_text(table[key])
                for role, key in keys.items()
            }
            return Part(pa.table(columns), range(block.first_line, block.first_line + block.lines))
    return None


def _objects(block: Block) -> Iterator[tuple[int, dict[str, Any] | None]]:
    for line, text in enumerate(block.data.decode().split("\n"), block.first_line):
        if text.strip():
            try:
                found = _decode(text)
            except (ValueError, RecursionError):
                found = None
            yield line, found if isinstance(found, dict) else None


def _records(block: Block, keys: dict[str, str]) -> Iterator[Record | Fault]:
    for line, found in _objects(block):
        if found is None:
            yield Fault(line, "this is not one whole JSON object")
        elif nested := [key for key in keys.values() if isinstance(found.get(key), dict | list)]:
            yield Fault(line, f"{nested[0]!r} holds several values")
        else:
            values = (found.get(key) for key in keys.values())
            cells = (int(value) if isinstance(value, bool) else value for value in values)
            yield Record(line, ["" if cell is None else str(cell) for cell in cells])
