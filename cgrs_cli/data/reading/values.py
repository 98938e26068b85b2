"""Ids and ratings from Arrow columns. Each distinct spelling is looked at once."""

import math
import re
from collections.abc import Callable
from typing import TypeVar

import numpy as np
import pyarrow as pa

from cgrs_cli.data.reading.records import tidy
from cgrs_cli.data.reading.table import CellError
from cgrs_cli.data.rows import Ids

Value = TypeVar("Value")

_NO_ID = re.compile(r"|NaN|NULL|N/A|n/a|<NA>|\\N|#N/A|#[A-Z/0]+[!?]")
_ROUNDED = re.compile(r"\d([.,]\d+)?[Ee]\+\d+")
_DECIMAL_COMMA = re.compile(r"[-+]?\d+,(\d{1,2}|\d{4,})|0,\d+")


def read_ids(column: pa.ChunkedArray, role: str, heading: str | None) -> Ids:
    def check(name: str) -> str:
        if _NO_ID.fullmatch(name):
            found = f" ('{name}')" if name else ""
            raise ValueError(f"the {role} is missing{found}. Mend or remove the row")
        if _ROUNDED.fullmatch(name):
            raise ValueError(f"the {role} '{name}' was rounded by a spreadsheet. Save ids as text")
        if "\n" in name:
            raise ValueError(f"the {role} runs over several lines. Look for a stray quote")
        if name == heading and role == "user":
            raise ValueError("the header appears again. Remove this copy")
        return name

    return Ids.of(*_interpret(column, check))


def read_numbers(column: pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray]:
    """Each row's code, and the rating that each code stands for."""
    codes, numbers = _interpret(column, _rating)
    return codes, np.array(numbers)


def _rating(text: str) -> float:
    try:
        number = float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        found = f"'{text[:80]}' is not a plain number" if text else "is missing"
        raise ValueError(
            f"the rating {found}. Mend or remove the row, or leave the ratings unread with "
            "dataset.columns: {rating: null}"
        )
    return number


def _interpret(
    column: pa.ChunkedArray, read: Callable[[str], Value]
) -> tuple[np.ndarray, list[Value]]:
    """Each row's code, and what `read` makes of the text that each code stands for."""
    if not pa.types.is_dictionary(column.type):
        column = column.dictionary_encode(null_encoding="encode")
    coded = column.combine_chunks()
    spellings = _as_text(coded.dictionary) + [""] * bool(coded.indices.null_count)
    indices = coded.indices
    if indices.null_count:
        indices = indices.cast(pa.int32()).fill_null(len(spellings) - 1)
    codes = indices.to_numpy()
    values, problems = [], {}
    for code, spelling in enumerate(spellings):
        try:
            values.append(read(tidy(spelling)))
        except ValueError as error:
            problems[code] = str(error)
    if problems:
        row = int(np.isin(codes, list(problems)).argmax())
        raise CellError(row, problems.get(int(codes[row])) or next(iter(problems.values())))
    return codes, values


def _as_text(values: pa.Array) -> list[str]:
    """Parquet's typed values as a text file would spell them. A whole number has no '.0'."""
    if pa.types.is_boolean(values.type):
        values = values.cast(pa.int8())
    if pa.types.is_float64(values.type):
        numbers = values.to_numpy(zero_copy_only=False).tolist()
        return [f"{n:.0f}" if n.is_integer() else "" if math.isnan(n) else str(n) for n in numbers]
    return [text or "" for text in values.cast(pa.string()).to_pylist()]
