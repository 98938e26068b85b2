"""Whether what was read looks like users and their items, whatever form the file had."""

import re

import numpy as np

from cgrs_cli.data.reading.bad_rows import BadRows, as_list
from cgrs_cli.data.reading.columns import TOTALS, plain
from cgrs_cli.data.reading.table import CellError
from cgrs_cli.data.reading.values import mark_ids
from cgrs_cli.data.rows import Ids, RatingRows
from cgrs_cli.data.settings import DatasetSettings

_FOOTER_ROWS = 5
_BETWEEN_VALUES = re.compile(r"[\s,;|]+")
_DIGIT = re.compile(r"\d")
_PRODUCT_CODE = re.compile(r"B0[\dA-Z]{8}|\d{9}[\dX]")
"""An Amazon ASIN or an ISBN-10."""


def mark_other_rows(rows: RatingRows, bad: BadRows, settings: DatasetSettings) -> None:
    """Mark the rows whose ids can be read, but that are not one user's rating of one item."""
    table, owner = bad.table, bad.wanted.roles[0]
    if table.header:
        heading = {table.header[table.places[owner]]}.intersection(rows.users.names) - {""}
        mark_ids(rows.users, heading, bad, lambda _: "the header appears again")
    if settings.layout != "table":
        _mark_several_values(rows.users, owner, bad)
        _mark_several_values(rows.items, "item", bad)
    footer = np.zeros(len(rows), bool)
    for row in range(max(len(rows) - _FOOTER_ROWS, 1), len(rows)):
        footer[row] = (
            _is_total(rows.users, row) or _is_total(rows.items, row) or _is_note(rows, row)
        )
    bad.mark(footer, lambda _: "this looks like a row of totals or a note")


def _mark_several_values(ids: Ids, role: str, bad: BadRows) -> None:
    """Titles and names have spaces too, but not a digit in every word."""
    lists = {
        name
        for name in filter(_BETWEEN_VALUES.search, ids.names)
        if all(map(_DIGIT.search, _BETWEEN_VALUES.split(name.strip(",;|"))))
    }
    if not lists:
        return
    others = set(Ids(ids.codes[~bad.mask], ids.names).without_unused().names) - lists
    if len(others) > len(lists) and not all(map(str.isdigit, others)):
        return
    fix = "set dataset.layout: table if that is one id" if bad.wanted.setting else ""
    if fix and role == "item" and bad.table.width == 2 and bad.table.lines:
        fix = f"{bad.wanted.lists_fix}, or {fix}"
    doubt = (
        "holds a list" if role == "item" else "holds several values, as if separators were mixed"
    )
    mark_ids(ids, lists, bad, lambda name: f"the {role} {name[:80]!r} {doubt}", fix)


def _is_only_in(ids: Ids, row: int) -> bool:
    return np.count_nonzero(ids.codes == ids.codes[row]) == 1


def _is_total(ids: Ids, row: int) -> bool:
    return plain(ids.names[ids.codes[row]]) in TOTALS and _is_only_in(ids, row)


def _is_word_seen_once(rows: RatingRows, row: int) -> bool:
    """Whether the row's user has no digit, and neither its user nor its item is in another row."""
    is_word = not _DIGIT.search(rows.users.names[rows.users.codes[row]])
    return is_word and _is_only_in(rows.users, row) and _is_only_in(rows.items, row)


def _is_note(rows: RatingRows, row: int) -> bool:
    if not _is_word_seen_once(rows, row):
        return False
    words = sum(not _DIGIT.search(name) for name in rows.users.names)
    return words <= _FOOTER_ROWS and 2 * words < len(rows.users.names)


def check_plausible(rows: RatingRows, bad: BadRows, settings: DatasetSettings) -> None:
    """Refuse rows that may well mean something else. Row 0 of a `CellError` stands for them all."""
    table, wanted = bad.table, bad.wanted
    if table.header is None and settings.header is None and _may_start_with_names(rows):
        raise CellError(0, f"this may be data or column names; {wanted.header_fix}")
    if table.header is None and wanted.setting and not wanted.given and settings.layout != "lists":
        as_read = f"{wanted.setting}: {as_list(table.places)}"
        if _are_product_codes(rows.users) and not _are_product_codes(rows.items):
            swapped = as_list(table.places | {"item": 0, "user": 1})
            problem = "the first column looks like the items, as in Amazon's files. If so, set"
            raise CellError(0, f"{problem} {wanted.setting}: {swapped}, or else {as_read}")
        one_row_each = len(rows.users.names) == len(rows) >= 20 and table.path != settings.test
        if one_row_each and table.width > 2 and all(map(str.isdigit, rows.users.names)):
            problem = "no value of the first column repeats, so it may hold row numbers. If so, set"
            raise CellError(0, f"{problem} {wanted.setting}: [skip, user, item], or else {as_read}")
    if rows.ratings is not None and settings.min_rating is None and rows.ratings.max() == 1:
        lowest, refusals = rows.ratings.min(), np.count_nonzero(rows.ratings <= 0)
        if refusals and refusals + np.count_nonzero(rows.ratings == 1) == len(rows):
            raise CellError(
                int(rows.ratings.argmin()),
                f"the ratings are labels, and {refusals:,} of {len(rows):,} rows are labelled "
                f"{lowest:g}. Set dataset.min_rating: 1 to leave them out, or {lowest:g} to count "
                "them as consumed",
            )


def _may_start_with_names(rows: RatingRows) -> bool:
    """Whether the first row is words that are seen nowhere else, while most users come again."""
    if rows.ratings is not None or rows.times is not None or not _is_word_seen_once(rows, 0):
        return False
    is_word = not _DIGIT.search(rows.items.names[rows.items.codes[0]])
    return is_word and len(rows.users.names) < len(rows)


def _are_product_codes(ids: Ids) -> bool:
    """Ten digits alone may be any number, so some of the codes must have a letter."""
    return all(map(_PRODUCT_CODE.fullmatch, ids.names)) and not all(map(str.isdigit, ids.names))
