"""Writing CSV in which users' text stays text."""

import csv
import io
import re
from collections.abc import Iterable
from typing import Any

# What a spreadsheet would run. Ids such as -5 and @ann cannot call anything, and stay as they are.
_FORMULA = re.compile(r"\s*(=|[-+@].*[(|!])", re.DOTALL)


def csv_lines(rows: Iterable[Iterable[Any]]) -> str:
    """Rows as CSV text. NaN is an empty cell, and a formula gets a leading apostrophe.

    >>> print(csv_lines([["=1+1", "-5", "a,b", 0.5, float("nan")]]), end="")
    '=1+1,-5,"a,b",0.5,
    """
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def csv_cell(text: str) -> str:
    """One cell, ready to be joined to others with commas."""
    return csv_lines([[text, ""]])[:-2]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) else value
    return "" if value != value else value
