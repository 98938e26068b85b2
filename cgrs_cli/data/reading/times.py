"""Times as microseconds since 1970, from numbers or dates. A date with no zone counts as UTC."""

import re
import warnings
from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cgrs_cli.data.reading.table import CellError, as_numpy
from cgrs_cli.data.settings import MICROSECONDS

_NUMBER = r"^[-+]?\d+(\.\d*)?([eE][-+]?\d+)?$"
_TWELVE_HOURS = re.compile(r"\d+(:[\d:.]+ ?)[AP]M", re.IGNORECASE)
"""pandas recognises this clock only from 1 to 11 AM."""
_UNREAD = "leave the times unread with dataset.columns: {time: null}"
_LATEST = 1e17
"""In microseconds: about the year 5000. A number that would be later has a finer unit."""


def read_times(column: pa.ChunkedArray, time_format: str | None) -> np.ndarray | None:
    """None for a column with no values at all."""
    is_pattern = time_format is not None and time_format not in MICROSECONDS
    if pa.types.is_temporal(column.type) and not column.null_count:
        return column.cast(pa.timestamp("us"), safe=False).cast(pa.int64()).to_numpy()
    if not is_pattern and not column.null_count:
        with suppress(pa.ArrowInvalid):
            return _scale(as_numpy(column.cast(pa.int64())), time_format)

    text = pc.utf8_trim_whitespace(column.cast(pa.string()).fill_null(""))
    empty = pc.equal(text, "").to_numpy()
    if empty.all():
        return None
    if empty.any():
        raise CellError(int(empty.argmax()), f"the time is missing. Mend the row, or {_UNREAD}")
    if is_pattern:
        return _dates(text, [str(time_format)])
    if time_format or re.match(_NUMBER, text[0].as_py().replace(",", ".")):
        return _scale(_numbers(text), time_format)
    for zone in (None, "UTC"):
        with suppress(pa.ArrowInvalid):
            return text.cast(pa.timestamp("us", zone)).cast(pa.int64()).to_numpy()
    return _dates(text, _likely_patterns(text))


def _numbers(text: pa.ChunkedArray) -> np.ndarray:
    with suppress(pa.ArrowInvalid):
        return text.cast(pa.int64()).to_numpy()
    pointed = pc.replace_substring(text, ",", ".")
    if (row := pc.index(pc.match_substring_regex(pointed, _NUMBER), False).as_py()) >= 0:
        raise CellError(row, f"the time '{text[row]}' is not a number. Mend the row, or {_UNREAD}")
    if (row := pc.index(pc.match_substring_regex(pointed, r"^\d\.\d{1,5}E\+"), True).as_py()) >= 0:
        problem = f"the time '{text[row]}' was rounded by a spreadsheet. Save it whole, or"
        raise CellError(row, f"{problem} {_UNREAD}")
    return pointed.cast(pa.float64()).to_numpy()


def _scale(numbers: np.ndarray, unit: str | None) -> np.ndarray:
    """Without a stated unit, take the coarsest that puts every time before `_LATEST`."""
    largest = max(float(numbers.max()), -float(numbers.min()))
    units = [unit] if unit else list(MICROSECONDS)
    scale = next((MICROSECONDS[u] for u in units if largest * MICROSECONDS[u] < _LATEST), None)
    if scale is None:
        problem = f"the time is too large to be {units[-1]}. Mend it, or set dataset.time_format"
        raise CellError(int(np.abs(numbers).argmax()), problem)
    if not unit and largest < 1e8 and _end_in_years(numbers):
        problem = "the times may be dates with the year last. Set dataset.time_format to"
        raise CellError(0, f"{problem} '%d%m%Y', '%m%d%Y' or seconds")
    if not unit and scale < 1e6:
        coarser = (numbers > 1e8) & (numbers * scale < _LATEST / 1e3) & (numbers < largest / 100)
        if coarser.any():
            odd = coarser if coarser.mean() < 0.5 else np.abs(numbers) * scale >= _LATEST / 1e3
            raise CellError(
                int(odd.argmax()),
                "the times mix units, such as seconds and milliseconds. Give them all one unit, "
                "or name it in dataset.time_format",
            )
    if numbers.dtype.kind == "f":
        return np.rint(numbers * scale).astype(np.int64)
    return numbers * int(scale) if scale >= 1 else numbers // round(1 / scale)


def _end_in_years(numbers: np.ndarray) -> bool:
    """As 31122019 does. Read as numbers, such dates would fall out of order."""
    return bool(numbers.min() > 1e6 and (np.abs(numbers % 10_000 - 2000) < 100).all())


def _likely_patterns(text: pa.ChunkedArray) -> list[str]:
    from pandas.tseries.api import guess_datetime_format

    with warnings.catch_warnings(action="ignore"):
        guesses = [
            guess_datetime_format(_TWELVE_HOURS.sub(r"01\1AM", date), dayfirst=day_first)
            for date in text[:20].to_pylist()
            for day_first in (False, True)
        ]
    usual = [guess for guess in guesses if guess and not re.match("%Y.%d", guess)]
    return list(dict.fromkeys(["ISO8601", *usual]))


def _dates(text: pa.ChunkedArray, patterns: list[str]) -> np.ndarray:
    """Read the column by the patterns that fit all of it, provided that they agree."""
    import pandas as pd

    coded = text.dictionary_encode().combine_chunks()
    spellings, codes = coded.dictionary.to_pandas(), coded.indices.to_numpy()
    spellings = spellings.mask(spellings.isin(["now", "today"]))  # pandas would read the clock.
    readings = {}
    for pattern in patterns:
        try:
            dates = pd.to_datetime(spellings, format=pattern, errors="coerce", utc=True)
        except (ValueError, re.error) as error:
            raise CellError(0, f"dataset.time_format cannot be used: {error}") from None
        readings[pattern] = dates.dt.tz_localize(None).to_numpy("datetime64[us]")

    best = min(readings, key=lambda pattern: np.isnat(readings[pattern]).sum())
    if (unread := np.isnat(readings[best])).any():
        row = int(unread[codes].argmax())
        fit = "is not a known kind of date" if unread.all() else f"does not fit {best}"
        raise CellError(
            row,
            f"the time '{text[row]}' {fit}. Mend the row, give dataset.time_format a pattern "
            f"such as '%d/%m/%y %H:%M', or {_UNREAD}",
        )
    for other, dates in readings.items():
        if not np.isnat(dates).any() and (differs := dates != readings[best]).any():
            row = int(differs[codes].argmax())
            raise CellError(
                row,
                f"the date '{text[row]}' can be read in two ways. "
                f"Set dataset.time_format to '{best}' or to '{other}'",
            )
    return readings[best].astype(np.int64)[codes]
