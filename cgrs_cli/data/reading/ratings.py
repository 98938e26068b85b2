"""Reading a ratings file."""

import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from cgrs_cli.console import log
from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import ColumnError, Wanted, counts_up, plain
from cgrs_cli.data.reading.delimited import read_delimited
from cgrs_cli.data.reading.layout import find_layout
from cgrs_cli.data.reading.parquet import read_parquet
from cgrs_cli.data.reading.records import SEPARATORS, Dialect
from cgrs_cli.data.reading.table import CellError, Table
from cgrs_cli.data.reading.text import Source
from cgrs_cli.data.reading.times import read_times
from cgrs_cli.data.reading.values import read_ids, read_rating_values
from cgrs_cli.data.rows import Ids, RatingRows
from cgrs_cli.data.settings import ROLES, DatasetSettings
from cgrs_cli.errors import CgrsError

_TIME = re.compile(r"\d{9,}([.,]\d*)?|.*\d+[-/. ]\w+[-/., ]+\d+.*|\d\.\d+[eE]\+?(0?[89]|1\d)")


def read_ratings(path: Path, settings: DatasetSettings) -> RatingRows:
    rows = _checked_rows(_read_table(path, settings), settings)
    pa.default_memory_pool().release_unused()
    return rows


def _checked_rows(table: Table, settings: DatasetSettings) -> RatingRows:
    path = table.path
    if not len(table.columns["user"]):
        raise CgrsError(f"{path} has a header but no ratings")
    for key, role in (("min_rating", "rating"), ("time_format", "time")):
        needed = getattr(settings, key) is not None and (role == "rating" or path == settings.path)
        if needed and role not in table.columns:
            raise CgrsError(
                f"dataset.{key} is set, but {path} has no {role} column. "
                f"Name it, as in dataset.columns: {{{role}: NAME}}"
            )
    try:
        return _interpret(table, settings)
    except CellError as error:
        raise table.fault(error) from None
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise CgrsError(f"{path}: a column's type does not suit it ({error})") from None


def _read_table(path: Path, settings: DatasetSettings) -> Table:
    source = Source(path, limits.FILE_BYTES, ("ratings.*", "u.data", "*.inter"), settings.encoding)
    wanted = Wanted(ROLES, "dataset.columns", settings.columns or {})
    with source.open() as file:
        if file.read(4) == b"PAR1":
            return read_parquet(source, wanted)
    separators = [settings.separator] if settings.separator else SEPARATORS
    dialects = [Dialect(source, separator, settings.quotes) for separator in separators]
    with closing(source.blocks(settings.skip_lines)) as blocks:
        if (head := next(blocks, None)) is None:
            raise CgrsError(f"{path} is empty")
        # A test file may well have one row for each user in turn.
        guess = _usual_places if settings.columns or path == settings.test else _unnumbered_places
        layout = find_layout(dialects, head, wanted, guess, settings.header)
        if not layout.has_header and not settings.columns:
            order = ", ".join(sorted(layout.places, key=layout.places.__getitem__))
            log.info("%s has no header: reading it as dataset.columns: [%s]", path, order)
        return read_delimited(layout, head, blocks, "%" in (settings.time_format or ""))


def _unnumbered_places(rows: list[list[str]]) -> dict[str, int]:
    if len(rows[0]) > 2 and counts_up([row[0] for row in rows]):
        raise ColumnError(
            "the first column may hold row numbers or users. List what the columns hold, as in "
            "dataset.columns: [skip, user, item]"
        )
    return _usual_places(rows)


def _usual_places(rows: list[list[str]]) -> dict[str, int]:
    """With no header: user, item, and then a rating, a time or both, told apart by their looks."""
    width = len(rows[0])
    columns = {at: [row[at] for row in rows if len(row) > at and row[at]] for at in range(2, width)}
    places = {"user": 0, "item": 1}
    for at, cells in columns.items():
        if cells:
            timelike = 2 * sum(bool(_TIME.fullmatch(cell)) for cell in cells) > len(cells)
            role = "time" if timelike or (at == 3 and set(cells) == {"0"}) else "rating"
            if role in places:
                return {}
            places[role] = at
    return places


def _interpret(table: Table, settings: DatasetSettings) -> RatingRows:
    readers: dict[str, Callable[[pa.ChunkedArray], Any]] = {
        "user": lambda column: read_ids(column, "user", table.names.get("user")),
        "item": lambda column: read_ids(column, "item"),
        "rating": read_rating_values,
        "time": lambda column: read_times(column, settings.time_format),
    }
    with ThreadPoolExecutor() as pool:
        jobs = {role: pool.submit(readers[role], column) for role, column in table.columns.items()}
    found = {role: jobs[role].result() for role in ROLES if role in jobs}
    rows = RatingRows(found["user"], found["item"], found.get("rating"), found.get("time"))
    if settings.min_rating is not None and rows.ratings is None:
        raise CellError(0, "dataset.min_rating is set, but the rating column is empty")
    if _ends_in_a_total(rows.users) or _ends_in_a_total(rows.items):
        raise CellError(len(rows) - 1, "this looks like a row of totals. Remove it")
    return rows


def _ends_in_a_total(ids: Ids) -> bool:
    last = ids.codes[-1]
    is_total = plain(ids.names[last]) in ("total", "totals", "grandtotal", "sum")
    return is_total and np.count_nonzero(ids.codes == last) == 1
