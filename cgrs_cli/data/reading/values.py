"""Ids and numbers from a table's columns. Each distinct spelling is looked at once."""

import math
import re
import unicodedata
from collections.abc import Callable
from contextlib import suppress
from itertools import starmap

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cgrs_cli.data.reading.columns import as_list
from cgrs_cli.data.reading.spelling import NOT_IDS, has_digit, id_fault, tidy_id
from cgrs_cli.data.reading.table import FileTable, as_coded_text, as_numpy
from cgrs_cli.data.rows import Ids

_DECIMAL_COMMA = re.compile(r"[-+]?\d+,(\d{1,2}|\d{4,})|0,\d+")
_BOOLEANS = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}
_BLANKS = {"NA", "None", "null"}
"""How R, Python and JSON write a missing value. Among ids that are words, each may be an id."""
TOP_RATING = 10
"""Of the usual scales. A number up to it may well be a rating."""


def spellings_of(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """A column's distinct texts, tidied as ids are, and each row's place among them."""
    column = column if pa.types.is_dictionary(column.type) else as_coded_text(column)
    coded = column.combine_chunks()
    return [tidy_id(text) for text in coded.dictionary.to_pylist()], np.from_dlpack(coded.indices)


def read_ids(column: pa.ChunkedArray) -> Ids:
    texts, codes = spellings_of(column)
    return Ids.of(codes, texts)


def mark_ids(
    table: FileTable, ids: Ids, chosen: set[str], problem: Callable[[str], str], fix: str = ""
) -> None:
    """Mark the rows that have one of the chosen ids."""
    if chosen:
        rows = np.array([name in chosen for name in ids.names])[ids.codes]
        table.mark(rows, lambda row: problem(ids.names[ids.codes[row]]), fix)


def mark_faulty_ids(table: FileTable, role: str, ids: Ids) -> None:
    """Mark the rows in which something else stands in the place of an id."""
    faulty = set(filter(re.compile("|".join(NOT_IDS)).fullmatch, ids.names))
    if all(name.isdigit() or name in _BLANKS or name in faulty for name in ids.names):
        faulty |= _BLANKS.intersection(ids.names)
    missing = f"the {role} {{!r}} is missing".format
    mark_ids(table, ids, faulty, lambda name: id_fault(role, name) or missing(name))


def mark_headers(table: FileTable, owners: Ids, items: Ids) -> None:
    """Mark the rows that tell of the table: a count, or the header again, as in joined files."""
    for end in (len(table) - 1, 0):
        if _is_count(table, end, owners, items):
            fix = table.source.hint("layout", "table if it is data")
            table.mark(np.arange(len(table)) == end, lambda _: "this counts the other rows", fix)
    header = {name.casefold(): at for at, name in reversed(list(enumerate(table.header or [])))}
    if not header or header.keys().isdisjoint(map(str.casefold, items.names)):
        return
    rows = np.ones(len(table), bool)
    for ids in (owners, items):
        rows &= np.array([bool(n) and n.casefold() in header for n in ids.names])[ids.codes]
    for row in np.flatnonzero(rows).tolist():
        again = [header[ids.names[ids.codes[row]].casefold()] for ids in (owners, items)]
        if again != list(table.places.values())[:2]:  # The rows below it would be misread.
            raise table.fault(row, "a header with another order begins here", "keep to one order")
    table.mark(rows, lambda _: "the header appears again")


def _is_count(table: FileTable, row: int, *columns: Ids) -> bool:
    """Whether a row holds the number of the other rows, and does not look like one of them.

    Either it has a word where all others have digits, as in '24 rows'. Or it is the first, and its
    ids could be the numbers of users and of items, as in '6 9 24'.
    """
    # The other end of the file may be such a row too. A small number could well be a rating.
    counts = {str(rows) for rows in (len(table) - 1, len(table) - 2) if rows > TOP_RATING}
    cells = (column[row] for at, column in table.columns.items() if at != table.places.get("time"))
    if table.source.settings.get("layout") == "table" or counts.isdisjoint(map(str, cells)):
        return False

    def is_word(own: str, others: list[str]) -> bool:
        return not has_digit(own) and all(map(has_digit, others))

    def is_size(own: str, others: list[str]) -> bool:
        largest = np.nanmax([0, *map(_number, others)])
        return own not in counts and (own == str(len(others)) or _number(own) >= largest)

    rest = ~table.bad & (np.arange(len(table)) != row)
    names = [
        (ids.names[ids.codes[row]], Ids(ids.codes[rest], ids.names).without_unused().names)
        for ids in columns
    ]
    return any(starmap(is_word, names)) or (row == 0 and all(starmap(is_size, names)))


def numbers_of(column: pa.ChunkedArray, dtype: type = np.float32) -> np.ndarray:
    """Shape (rows,), with NaN for what is no number."""
    if not pa.types.is_dictionary(column.type) and not column.null_count:
        with suppress(pa.ArrowException):
            if column.type == pa.string():  # Scores, which no program writes with thousands.
                column = pc.replace_substring(pc.utf8_trim_whitespace(column), ",", ".")
            return as_numpy(column.cast(pa.float64(), safe=False)).astype(dtype, copy=False)
    texts, codes = spellings_of(column)
    return as_numbers(texts, dtype)[codes]


def unread(table: FileTable, role: str) -> str:
    """The advice to do without a column, in a form that keeps the other roles."""
    others = as_list({other: at for other, at in table.places.items() if other != role})
    named = table.header and not table.source.settings.get("columns")
    advice = f"{f'{{{role}: null}}' if named else others} to leave the {role}s unread"
    return table.source.hint("columns", advice, f"remove the {role} column")


def as_numbers(texts: list[str], dtype: type = np.float32) -> np.ndarray:
    """NaN for what is no number. Yes and no are 1 and 0, unless there are other numbers."""
    numbers = [_number(text) for text in texts]
    if all(number in (0, 1) or math.isnan(number) for number in numbers):
        numbers = [_BOOLEANS.get(text.lower(), _number(text)) for text in texts]
    with np.errstate(over="ignore"):
        return np.array(numbers, dtype)


def _number(text: str) -> float:
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    try:
        return float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        return math.nan
