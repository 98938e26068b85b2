"""Dates in any one spelling, read by pandas. A date with no zone counts as UTC."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.tseries.api import guess_datetime_format

from cgrs_cli.data.reading.table import CellError

_TWELVE_HOURS = re.compile(r"\d+(:[\d:.]+ ?)[AP]M", re.IGNORECASE)
"""pandas recognises this clock only from 1 to 11 AM."""
_ZONED = r"\d[T ]\d.*[Z+-]"


def read_dates(text: pa.ChunkedArray, pattern: str | None) -> tuple[np.ndarray, str]:
    """As datetime64[us], with NaT for what is no date, and the pattern that was used.

    Without a pattern, the one that fits most rows is taken, provided that no other one fits as
    many in another way, and that no other one fits the rest.
    """
    coded = text.dictionary_encode().combine_chunks()
    spellings, codes = coded.dictionary.to_pandas(), coded.indices.to_numpy()
    patterns = [pattern] if pattern else _likely_patterns(spellings[:20].tolist())
    readings = {pattern: _parse(spellings, pattern) for pattern in patterns}
    best = min(readings, key=lambda pattern: np.isnat(readings[pattern]).sum())
    unread = np.isnat(readings[best])
    for other, dates in readings.items():
        if (only_other := unread & ~np.isnat(dates)).any():
            row = int(only_other[codes].argmax())
            problem = f"the time '{text[row]}' does not fit {best}, as most do, but {other}"
            raise CellError(row, f"{problem}. Write all dates in one way")
        differs = ~unread & (dates != readings[best])
        if np.array_equal(np.isnat(dates), unread) and differs.any():
            row = int(differs[codes].argmax())
            problem = f"the date '{text[row]}' can be read in two ways"
            raise CellError(row, f"{problem}. Set dataset.time_format to '{best}' or to '{other}'")
    return readings[best][codes], best


def _likely_patterns(dates: list[str]) -> list[str]:
    with warnings.catch_warnings(action="ignore"):
        guesses = [
            guess_datetime_format(_TWELVE_HOURS.sub(r"01\1AM", date[:80]), dayfirst=day_first)
            for date in dates
            for day_first in (False, True)
        ]
    usual = [guess for guess in guesses if guess and not re.match("%Y.%d", guess)]
    return list(dict.fromkeys(["ISO8601", *usual]))


def _parse(spellings: pd.Series, pattern: str) -> np.ndarray:
    """Dates with and without a zone are parsed apart, or pandas 2 lends one's zone to the next."""
    dates = np.full(len(spellings), np.datetime64("NaT", "us"))
    zoned = spellings.str.contains(_ZONED).to_numpy(bool)
    is_date = ~spellings.isin(["now", "today"]).to_numpy()  # pandas would read the clock.
    for chosen in (is_date & zoned, is_date & ~zoned):
        try:
            parsed = pd.to_datetime(spellings[chosen], format=pattern, errors="coerce", utc=True)
        except (ValueError, re.error) as error:
            raise CellError(0, f"the times cannot be read as '{pattern}': {error}") from None
        dates[chosen] = parsed.dt.tz_localize(None).to_numpy("datetime64[us]")
    return dates
