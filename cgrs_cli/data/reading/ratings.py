"""The rows of a ratings file, or of a file of groups' items, which has groups for users."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa

from cgrs_cli.data import limits
from cgrs_cli.data.reading import columns, values
from cgrs_cli.data.reading.columns import UNCLEAR, Wanted, as_list, is_called, plain
from cgrs_cli.data.reading.formats import read_table
from cgrs_cli.data.reading.source import UserFile
from cgrs_cli.data.reading.spelling import TOTALS, has_digit
from cgrs_cli.data.reading.table import FileTable
from cgrs_cli.data.reading.times import Times, could_be_times, looks_like_times, read_times
from cgrs_cli.data.rows import Ids, RatingRows
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.errors import CgrsError

_OPTIONAL = {"rating": columns.RATING, "time": columns.TIME}
_OF_GROUPS = Wanted({"group": columns.GROUP + columns.USER, "item": columns.ITEM}, _OPTIONAL)
_REACH_GROUPS = {"encoding", "time_format", "bad_rows", "min_rating", "layout"}
_PRODUCT_CODE = re.compile(r"B0[\dA-Z]{8}|\d{9}[\dX]")
"""An Amazon ASIN or an ISBN-10."""
_DATE = re.compile(r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/. ]\w+[-/., ]+\d\d(\d\d)?)([T ].*)?")
_UNIX_TIME = re.compile(r"1\d{9}(\d{3})?")
_NO_TIMES = "|".join([*columns.YEAR, ".*id", r"(isbn|asin)\d*"])
_IN_A_REMARK = re.compile(r"[\s#(:]")
_TWO_COLUMNS = "remove the other columns if it is a list"
_BETWEEN_VALUES = re.compile(r"[\s,;|]+")


def read_ratings(
    path: Path, settings: DatasetSettings, of_groups: bool = False, dated: bool | None = None
) -> RatingRows:
    """`dated` is what the training file's times were, if this file follows one that has times."""
    own = Wanted({"user": columns.USER, "item": columns.ITEM}, _OPTIONAL, settings.columns or {})
    reach = settings.model_dump(include=_REACH_GROUPS if of_groups else None)
    source = UserFile(
        path, limits.FILE_BYTES, reach, usual_names=("ratings.*", "u.data", "*.inter")
    )
    try:
        rows = _read(source, _OF_GROUPS if of_groups else own, dated)
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise CgrsError(f"{path}: a column's type does not suit it ({error})") from None
    pa.default_memory_pool().release_unused()
    lacking = {"min_rating": rows.ratings is None}
    lacking["time_format"] = rows.times is None and path == settings.path
    for key, role in () if of_groups else (("min_rating", "rating"), ("time_format", "time")):
        if lacking[key] and reach[key] is not None:
            fix = f"remove it, or name the column, as in dataset.columns: {{{role}: NAME}}"
            raise source.fault(None, f"dataset.{key} is set, but no {role} is read", fix)
    return rows


def _read(source: UserFile, wanted: Wanted, dated: bool | None) -> RatingRows:
    table = read_table(source, wanted)
    with ThreadPoolExecutor() as pool:
        users, items = pool.map(values.read_ids, [table[role] for role in wanted.needed])
    values.mark_headers(table, users, items)
    for role, ids in zip(wanted.needed, (users, items), strict=True):
        if not all(map(str.isdigit, ids.names)):
            _mark_other_rows(table, wanted, role, ids)
    if table.header is None and not table.of_lists:
        _find_optional_columns(table, wanted)
        _check_places(table, wanted, users, items)
    elif "rating" in table.places and "rating" not in wanted.given and _is_text_label(table):
        del table.places["rating"]
    ratings = _ratings(table) if "rating" in table.places else None
    time_format = "order" if dated is False else source.settings["time_format"]
    times = read_times(table, time_format) if "time" in table.places else Times(None, "")
    table.refuse_bad_rows()
    if dated and not times.dated and times.values is not None and np.ptp(times.values):
        problem = "these times are only an order, but those of the ratings are dates"
        raise table.fault(0, problem, "write both alike", "remove this column")
    rows = RatingRows(users, items, ratings, times.values, dated=times.dated)
    rows = replace(rows, reading=table.reading(times.how), bad_rows=table.bad_rows)
    if table.header and "time" not in table.places.keys() | wanted.given.keys():
        rows = replace(rows, unread_times=_unread_times(table))
    rows = rows.take(~table.bad).without_unused_ids() if table.bad_rows else rows
    if source.settings["min_rating"] is None and rows.ratings is not None:
        _check_labels(table, rows.ratings)
    return rows


def _ratings(table: FileTable) -> np.ndarray | None:
    """None for a column with no values at all."""
    column, ratings = table["rating"], values.numbers_of(table["rating"])
    if (unread := ~np.isfinite(ratings)).all() and not any(values.spellings_of(column)[0]):
        return None

    def problem(row: int) -> str:
        text = str(column[row]).strip()[:80]
        return f"the rating {text!r} is not a plain number" if text else "the rating is missing"

    table.mark(unread, problem, values.unread(table, "rating"))
    return ratings


def _mark_other_rows(table: FileTable, wanted: Wanted, role: str, ids: Ids) -> None:
    """Mark the rows with no id, or with one that is unlike the others: a list, a title or a total.

    Titles and names have spaces too, but not a digit in every word.
    """
    vouch = table.source.hint("layout", "table if that is one id")
    values.mark_faulty_ids(table, role, ids)
    if table.source.settings["layout"] == "table":
        return
    good = Ids(ids.codes[~table.bad], ids.names) if table.faults else ids
    names = good.without_unused().names
    others = [name for name in names if not name.isdigit()]
    cut = {n: _BETWEEN_VALUES.split(n.strip(",;|")) for n in filter(_BETWEEN_VALUES.search, others)}
    lists = {name for name, parts in cut.items() if all(map(has_digit, parts))}
    words = [name for name in others if not has_digit(name)]
    if len(others) < len(names) / 2:
        words += [n for n in filter(_IN_A_REMARK.search, others) if has_digit(n) and n not in lists]
    mostly_numbers = len(words) + len(lists) == len(others) < len(names) / 2
    if lists and (2 * len(lists) >= len(names) or mostly_numbers):
        problem = f"the {role} {{!r:.80}} holds several values".format
        if role == "item" and (table.width == 2 or table.of_lists):  # Lists must not be dropped.
            row = int(np.array([name in lists for name in ids.names])[ids.codes].argmax())
            fix = wanted.ask_for_lists(table.source) if table.width == 2 else _TWO_COLUMNS
            raise table.fault(row, problem(ids.names[ids.codes[row]]), fix, vouch)
        spaces = table.source.hint("separator", "space if spaces and tabs part the cells")
        is_uncut = table.form[:3] == "tab" or not (table.header or mostly_numbers or role == "item")
        values.mark_ids(table, ids, lists, problem, spaces if is_uncut and spaces else vouch)
    totals = [word for word in words if plain(word) in TOTALS]
    odd = [word for word in totals if (ids.codes == ids.names.index(word)).sum() == 1]
    if role == "item":  # An item may be a word among numbers, or be called 'Total' among titles.
        odd = odd if mostly_numbers else []
    elif mostly_numbers:
        odd = words
    problem = f"the {role} {{!r:.80}} is unlike the others, as in a title or a row of totals".format
    values.mark_ids(table, ids, set(odd), problem, vouch)


def _is_text_label(table: FileTable) -> bool:
    """A column such as `label` may hold anything. It is a rating if most of its cells can be."""
    if not table.header or not is_called(columns.LABELS, table.header[table.places["rating"]]):
        return False
    texts, codes = values.spellings_of(table["rating"])
    rows = np.bincount(codes, minlength=len(texts)) * np.array(list(map(bool, texts)))
    return bool(2 * rows[np.isfinite(values.as_numbers(texts))].sum() < rows.sum())


def _find_optional_columns(table: FileTable, wanted: Wanted) -> None:
    """With no header, a rating, a time or both may follow the item. Their values tell which."""
    found: dict[str, list[int]] = {"rating": [], "time": []}
    for at in sorted(table.columns.keys() - {0, 1}):
        if looks_like_times(table.columns[at]):
            found["time"].append(at)
        elif texts := set(values.spellings_of(table.columns[at])[0]) - {""}:
            found["time" if at == 3 and texts == {"0"} else "rating"].append(at)
    if all(len(places) < 2 for places in found.values()):
        free = {r: at[0] for r, at in found.items() if at and at[0] not in table.places.values()}
        table.places |= {role: at for role, at in free.items() if role not in wanted.given}
    elif not wanted.needed.keys() <= wanted.given.keys():
        lists = wanted.ask_for_lists(table.source)
        raise table.fault(0, UNCLEAR, lists, wanted.ask_for_columns(table.source, table.width))


def _unread_times(table: FileTable) -> str | None:
    """Dates under an unknown name may be the times, or dates of something else."""
    unread = table.unread_columns()
    for at, name in enumerate(table.header or []):
        cells = unread.get(at, ())
        if not columns.is_called(_NO_TIMES, name) and 2 * sum(map(_is_moment, cells)) > len(cells):
            advice = f"{{time: {at + 1}}} if so, or else {{time: null}}"
            fix = table.source.hint("columns", advice)
            return str(table.source.fault(None, f"{table.name_of(at)} may hold the times", fix))
    return None


def _is_moment(cell: str) -> bool:
    return bool(_DATE.fullmatch(cell) or _UNIX_TIME.fullmatch(cell))


def _check_places(table: FileTable, wanted: Wanted, users: Ids, items: Ids) -> None:
    """With no header, refuse a first row or a column that may not be what its place says."""
    source, places = table.source, table.places
    if source.settings.get("header") is None and len(places) == 2 and _are_names(users, items):
        raise table.fault(0, "this may be data or column names", wanted.ask_for_header(source))
    if not wanted.given and (doubt := _doubt(table, users, items)):
        problem, first_roles = doubt
        other = {role: at for role, at in places.items() if at >= len(first_roles)}
        other |= {role: at for at, role in enumerate(first_roles)}
        advice = f"{as_list(other)} if so, or else {as_list(places)}"
        header = as_list(other)[1:-1].replace(" ", "").replace("user", next(iter(wanted.needed)))
        otherwise = f"give the file a header, which would begin '{header}' if so"
        lists = wanted.ask_for_lists(source) if len(users.names) == len(users.codes) else ""
        raise table.fault(0, problem, source.hint("columns", advice, otherwise), lists)
    if not wanted.given and "rating" not in places and _are_ratings(users, items):
        problem = "the second column may hold ratings, and then the file has no items"
        fix = source.hint("columns", f"{as_list(places)} if it holds items", "give it a header")
        raise table.fault(0, problem, "add a column of items", fix)


def _doubt(table: FileTable, users: Ids, items: Ids) -> tuple[str, list[str]] | None:
    """What else the first columns may hold: in words, and as roles."""

    def instead(role: str, at: int) -> tuple[str, list[str]]:
        roles, what = ["user", "item"], "row numbers" if role == "skip" else f"{role}s"
        roles.insert(at, role)
        return f"the {('first', 'second')[at]} column may hold {what}", roles

    if _are_product_codes(users) and not _are_product_codes(items):
        return "the first column may hold Amazon's items", ["item", "user"]
    if (third := next((role for role, at in table.places.items() if at == 2), None)) is None:
        return None
    thirds = values.spellings_of(table["rating"])[0] if third == "rating" else []
    third_may_be_ids = not _are_small(thirds)
    if table.places.get("time") != 3:
        if all(map(_UNIX_TIME.fullmatch, items.names)):
            return instead("time", 1)
        for at, ids in enumerate((users, items)):
            if all(map(_DATE.fullmatch, ids.names)) or (third_may_be_ids and _are_times(ids)):
                return instead("time", at)
    # A test file, or a file of groups, may well have one row for each in turn.
    if table.source.path == table.source.settings.get("path") and _count_up(users):
        return instead("skip", 0)
    if third_may_be_ids and len(items.names) < min(len(thirds), 200) and _are_small(items.names):
        is_first = len(users.names) < len(items.names) and _are_small(users.names, 5)
        return instead("rating", 0 if is_first else 1)
    return None


def _are_small(texts: list[str], most: int = 100) -> bool:
    return bool((values.as_numbers(texts) <= most).all())


def _are_ratings(users: Ids, items: Ids) -> bool:
    """Small numbers, of which some user has one twice."""
    if len(items.names) > 100 or not _are_small(items.names, values.TOP_RATING):
        return False
    return bool(np.bincount(users.codes * np.int64(len(items.names)) + items.codes).max() > 1)


def _are_times(ids: Ids) -> bool:
    """A few ids are tried first, since they settle it for most files."""
    return all(could_be_times(values.as_numbers(n, float)) for n in (ids.names[:9], ids.names))


def _are_names(users: Ids, items: Ids) -> bool:
    """Whether the first row is seen nowhere else, and is two words or numbers the columns."""
    if any((ids.codes[1:] == ids.codes[0]).any() for ids in (users, items)):
        return False
    first = " ".join(ids.names[ids.codes[0]] for ids in (users, items))
    if has_digit(first):
        return bool(re.fullmatch(r"(\D*)0 (\1)1|(\D+)1 (\3)2", first))
    return len(users.names) < len(users.codes) or any(map(has_digit, users.names))


def _are_product_codes(ids: Ids) -> bool:
    """Ten digits alone may be any number, so some of the codes must have a letter."""
    return all(map(_PRODUCT_CODE.fullmatch, ids.names)) and not all(map(str.isdigit, ids.names))


def _count_up(ids: Ids) -> bool:
    """Whole numbers that never repeat, or that mostly rise by one from row to row."""
    if len(ids.codes) < 3 or not "".join(ids.names).isdecimal() or max(map(len, ids.names)) > 18:
        return False
    steps = np.diff([int(ids.names[code] or 0) for code in ids.codes[:10_000].tolist()])
    return len(ids.names) == len(ids.codes) >= 20 or bool((steps == 1).mean() > 0.9)


def _check_labels(table: FileTable, ratings: np.ndarray) -> None:
    """Ratings of 1, and of 0 or less, may say that an item was shown and not taken."""
    if ratings.max() == 1 and (refused := ratings <= 0).any() and (refused | (ratings == 1)).all():
        lowest, row = f"{ratings.min():g}", np.flatnonzero(~table.bad)[refused.argmax()]
        problem = f"the ratings are labels, and {refused.sum():,} of {len(ratings):,} rows"
        fix = table.source.hint("min_rating", f"1 to leave them out, or {lowest} to keep them")
        raise table.fault(row, f"{problem} are labelled {lowest}", fix)
