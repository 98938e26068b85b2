"""Ids and ratings from Arrow columns. Each distinct spelling is looked at once."""

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from cgrs_cli.data.reading.bad_rows import BadRows
from cgrs_cli.data.reading.spelling import NOT_IDS, id_fault, tidy_id
from cgrs_cli.data.rows import Ids

_DECIMAL_COMMA = re.compile(r"[-+]?\d+,(\d{1,2}|\d{4,})|0,\d+")
_BOOLEANS = {
    "true": 1.0,
    "yes": 1.0,
    "y": 1.0,
    "t": 1.0,
    "false": 0.0,
    "no": 0.0,
    "n": 0.0,
    "f": 0.0,
}
_BLANKS = {"NA", "None", "null"}
"""How R, Python and JSON write a missing value. Among ids that are words, each may be an id."""


@dataclass(frozen=True)
class Spellings:
    """A column as its distinct texts. In each chunk, `numbers[indices]` are the rows' texts."""

    texts: list[str]
    chunks: list[tuple[np.ndarray, np.ndarray]]

    @classmethod
    def of(cls, column: pa.ChunkedArray) -> "Spellings":
        """`column` is dictionary-coded chunk by chunk, and has no nulls or unused entries."""
        chunks = [chunk for chunk in column.chunks if len(chunk)]
        united = pa.concat_arrays([chunk.dictionary for chunk in chunks]).dictionary_encode()
        ends = np.cumsum([len(chunk.dictionary) for chunk in chunks])
        numbers = np.split(np.from_dlpack(united.indices), ends[:-1])
        indices = [np.from_dlpack(chunk.indices) for chunk in chunks]
        texts = [tidy_id(text) for text in united.dictionary.to_pylist()]
        return cls(texts, list(zip(numbers, indices, strict=True)))

    def per_row(self, values: np.ndarray) -> np.ndarray:
        """From one value a text to one a row."""
        sizes = np.cumsum([len(indices) for _, indices in self.chunks])
        column = np.empty(sizes[-1], values.dtype)
        for (numbers, indices), part in zip(self.chunks, np.split(column, sizes), strict=False):
            values[numbers].take(indices, out=part, mode="clip")
        return column


def read_ids(column: pa.ChunkedArray) -> Ids:
    spellings = Spellings.of(column)
    distinct = Ids.of(np.arange(len(spellings.texts)), spellings.texts)
    return Ids(spellings.per_row(distinct.codes), distinct.names)


def mark_ids(
    ids: Ids, chosen: set[str], bad: BadRows, problem: Callable[[str], str], fix: str = ""
) -> None:
    """Mark the rows that have one of the chosen ids."""
    if chosen:
        rows = np.array([name in chosen for name in ids.names])[ids.codes]
        bad.mark(rows, lambda row: problem(ids.names[ids.codes[row]]), fix)


def mark_faulty_ids(ids: Ids, role: str, bad: BadRows) -> None:
    any_fault = re.compile("|".join(NOT_IDS))
    faulty = set(filter(any_fault.fullmatch, ids.names))
    mark_ids(ids, faulty, bad, lambda name: str(id_fault(role, name)))
    if all(name.isdigit() or name in _BLANKS or name in faulty for name in ids.names):
        blanks = _BLANKS.intersection(ids.names)
        mark_ids(ids, blanks, bad, lambda name: f"the {role} {name!r} is missing")


def read_rating_values(column: pa.ChunkedArray, bad: BadRows) -> np.ndarray | None:
    """As float32. None for a column with no values at all."""
    spellings = Spellings.of(column)
    if not any(spellings.texts):
        return None
    numbers = _numbers(spellings.texts)

    def problem(row: int) -> str:
        text = column[row].as_py()
        return (
            f"the rating {text[:80]!r} is not a plain number" if text else "the rating is missing"
        )

    ratings = spellings.per_row(numbers)
    if not np.isfinite(numbers).all():
        bad.mark(~np.isfinite(ratings), problem, bad.unread("rating"))
    return ratings


def holds_ratings(column: pa.ChunkedArray) -> bool:
    """Whether most of the cells that are filled are numbers, or yes and no."""
    spellings = Spellings.of(column)
    is_number = spellings.per_row(np.isfinite(_numbers(spellings.texts)))
    is_filled = spellings.per_row(np.array([bool(text) for text in spellings.texts]))
    return bool(2 * is_number.sum() >= is_filled.sum())


def _numbers(texts: list[str]) -> np.ndarray:
    """NaN for what is no number. Yes and no are 1 and 0, unless there are other numbers."""
    numbers = [_number(text) for text in texts]
    if all(number in (0, 1) or math.isnan(number) for number in numbers):
        numbers = [_BOOLEANS.get(text.lower(), _number(text)) for text in texts]
    with np.errstate(over="ignore"):
        return np.array(numbers, np.float32)


def _number(text: str) -> float:
    try:
        return float(text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text)
    except ValueError:
        return math.nan
