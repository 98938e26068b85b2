"""Ids and ratings from Arrow columns. Each distinct spelling is looked at once."""

import math
import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cgrs_cli.data.reading.spelling import NOT_IDS, id_fault, tidy_id
from cgrs_cli.data.reading.table import CellError
from cgrs_cli.data.rows import Ids

_DECIMAL_COMMA = re.compile(r"[-+]?\d+,(\d{1,2}|\d{4,})|0,\d+")
_BLANKS = {"NA", "None", "null"}
"""How R, Python and JSON write a missing value. Among ids that are words, each may be an id."""


@dataclass(frozen=True)
class _Spellings:
    """A column as its distinct texts. In each chunk, `numbers[indices]` are the rows' texts."""

    texts: list[str]
    chunks: list[tuple[np.ndarray, np.ndarray]]

    def per_row(self, values: np.ndarray) -> np.ndarray:
        """From one value a text to one a row."""
        sizes = np.cumsum([len(indices) for _, indices in self.chunks])
        column = np.empty(sizes[-1], values.dtype)
        for (numbers, indices), part in zip(self.chunks, np.split(column, sizes), strict=False):
            values[numbers].take(indices, out=part, mode="clip")
        return column

    def first_of(self, chosen: np.ndarray) -> tuple[int, str]:
        """The first row with a text that the mask picks, and that text."""
        codes = self.per_row(np.arange(len(self.texts), dtype=np.int32))
        row = int(chosen[codes].argmax())
        return row, self.texts[codes[row]]


def read_ids(column: pa.ChunkedArray, role: str, heading: str | None = None) -> Ids:
    spellings = _spellings(column)
    any_fault = re.compile("|".join([*NOT_IDS, re.escape(heading or "")]))
    faulty = np.array([bool(any_fault.fullmatch(text)) for text in spellings.texts])
    if faulty.any():
        row, text = spellings.first_of(faulty)
        raise CellError(row, id_fault(role, text) or "the header appears again. Remove this copy")
    blanks = _BLANKS.intersection(spellings.texts)
    if blanks and all(text.isdigit() or text in blanks for text in spellings.texts):
        row, text = spellings.first_of(np.array([text in blanks for text in spellings.texts]))
        raise CellError(row, f"the {role} {text!r} is missing. Mend or remove the row")
    distinct = Ids.of(np.arange(len(spellings.texts)), spellings.texts)
    return Ids(spellings.per_row(distinct.codes), distinct.names)


def read_rating_values(column: pa.ChunkedArray) -> np.ndarray | None:
    """As float32. None for a column with no values at all."""
    spellings = _spellings(column)
    if not any(spellings.texts):
        return None
    with np.errstate(over="ignore"):
        numbers = np.array([_number(text) for text in spellings.texts], np.float32)
    if not np.isfinite(numbers).all():
        row, text = spellings.first_of(~np.isfinite(numbers))
        found = f"{text[:80]!r} is not a plain number" if text else "is missing"
        raise CellError(
            row,
            f"the rating {found}. Mend or remove the row, or leave the ratings unread with "
            "dataset.columns: {rating: null}",
        )
    return spellings.per_row(numbers)


def _number(text: str) -> float:
    try:
        return float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        return math.nan


def _spellings(column: pa.ChunkedArray) -> _Spellings:
    """`column` is dictionary-coded chunk by chunk, and has no nulls or unused entries."""
    chunks = [chunk for chunk in column.chunks if len(chunk)]
    united = pa.concat_arrays([chunk.dictionary for chunk in chunks]).dictionary_encode()
    ends = np.cumsum([len(chunk.dictionary) for chunk in chunks])
    numbers = np.split(np.from_dlpack(united.indices), ends[:-1])
    indices = [np.from_dlpack(chunk.indices) for chunk in chunks]
    texts = [tidy_id(text) for text in united.dictionary.to_pylist()]
    return _Spellings(texts, list(zip(numbers, indices, strict=True)))
