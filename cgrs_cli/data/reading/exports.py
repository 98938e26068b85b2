"""Reading what one person has seen: an export of Letterboxd or IMDb, or their own list."""

import re
import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import RATING, TITLE, YEAR, Wanted, plain
from cgrs_cli.data.reading.formats import is_json, is_parquet, read_table
from cgrs_cli.data.reading.lines import SEPARATORS, find_opening
from cgrs_cli.data.reading.source import UserFile
from cgrs_cli.data.reading.spelling import MISSING, TOTALS, tidy, year_in
from cgrs_cli.data.reading.table import FileTable
from cgrs_cli.data.reading.values import as_numbers
from cgrs_cli.errors import CgrsError

_WANTED = Wanted(
    {"title": [*TITLE, "film(title|name)?|movie|book|item", "titles|films|movies|books"]},
    {
        "year": YEAR,
        "rating": ["(your|my)(rating|score)", *RATING[:2]],
        "original title": ["originaltitle"],
    },
    rows_may_end_early=True,
)
_SCALES = {"letterboxduri": (0.5, 5.0), "const": (1.0, 10.0)}
"""By a column that only Letterboxd's, or only IMDb's, exports have."""
_YEAR = r"(?:1[5-9]|20)\d\d"
_EDITION = r"\s*[(\[][^\d()\[\]]*[)\]]"
"""Words in brackets after a year, such as '(TV)'."""
_YEAR_IN_TITLE = re.compile(
    rf"(.+)[(\uff08]({_YEAR})[)\uff09](?:{_EDITION})*(?:\.$|[\s,;|:\u2013-]*)(.*)"
)
_EMPTY = re.compile(rf"{MISSING}|NA|-")
_LAST_CELL = re.compile(r"""(.+?)(?:[;\t|] *(\d,\d)|[,;\t|] *("[^"]*"|[^,;\t|"]*))""")
_YEAR_OR_RATING = re.compile(rf"(?P<year>{_YEAR})(\.0)?|(?P<rating>(\d\d?|100)([.,]\d+)?)")
_LONGEST_LINE = 1_000
_ASK_FOR_HEADER = "give the file a header such as 'title,year,rating'"


class Seen(NamedTuple):
    title: str
    """Without its year."""
    year: int | None
    rating: float | None


class PersonalExport(NamedTuple):
    rows: list[Seen]
    """Each title and year once, with the last rating that the file gives it."""
    scale: tuple[float, float] | None
    """The lowest and the highest rating that can be given, where the format tells them."""
    original_titles: dict[tuple[str, int | None], str]
    """By title and year, where that differs. IMDb's titles are in the person's language."""


class _Row(NamedTuple):
    """As the file spells it."""

    line: int
    title: str
    year: str = ""
    rating: str = ""
    original_title: str = ""


def read_export(path: Path) -> PersonalExport:
    if not path.is_file():
        raise CgrsError(f"there is no file {path}")
    source = UserFile(path, limits.LIST_BYTES)
    rows, header = _rows(source)
    scale = next((_SCALES[name] for name in map(plain, header) if name in _SCALES), None)
    ratings: dict[tuple[str, int | None], float | None] = {}
    originals = {}
    for row in rows:
        if not row.title or (row.title in header and not year_in(row.year)):
            problem = "a second header begins here" if row.title else "the title is missing"
            raise source.fault(row.line, problem, "mend or remove the line")
        key, rating = _title_and_year(source, row), _rating(source, row, scale)
        if row is rows[-1] and plain(row.title) in TOTALS and rating and key[1] is None:
            raise source.fault(row.line, "this looks like a row of totals", "remove it")
        ratings[key] = ratings.get(key) if rating is None else rating
        if row.original_title not in ("", row.title):
            originals[key] = row.original_title
    if not ratings:
        raise CgrsError(f"{path} has no titles")
    return PersonalExport([Seen(*key, rating) for key, rating in ratings.items()], scale, originals)


def _rows(source: UserFile) -> tuple[list[_Row], list[str]]:
    """The rows and the header of a table, or else a row for each line."""
    if not is_parquet(source) and not is_json((blocks := list(source.blocks()))[0]):
        marks = [mark for mark in SEPARATORS if mark != " "]
        header = find_opening(source, blocks[0], marks, _is_header).header
        if header is None:
            lines = b"".join(block.data for block in blocks).decode().split("\n")
            rows = [_row_of_list(source, *line) for line in enumerate(lines, 1)]
            rows = [row for row in rows if row.title]
            has_heading = rows and _WANTED.named_in([rows[0].title])
            return rows[1:] if has_heading else rows, []
        _WANTED.by_name(header.cells, source, header.line)  # It refuses a header with no title.
    table = read_table(source, _WANTED)
    table.refuse_bad_rows()
    if "rating" not in table.places:
        _check_unread_columns(table)
    columns = map(table.texts, _WANTED.roles)
    lines_and_cells = zip(map(table.line_of, range(len(table))), *columns, strict=True)
    return [_Row(*row) for row in lines_and_cells], table.header or []


def _check_unread_columns(table: FileTable) -> None:
    """Without its ratings, a film that was hated would count as liked."""
    for at, cells in table.unread_columns().items():
        given = [_YEAR_OR_RATING.fullmatch(cell) for cell in cells if cell]
        if given and all(n and n["rating"] for n in given):
            problem = f"{table.name_of(at)} may hold the ratings"
            raise table.source.fault(None, problem, "rename it to 'rating' if so, or remove it")


def _is_header(cells: list[str]) -> bool:
    """One word alone may be a film's title."""
    return len(cells) > 1 and any(_WANTED.matches(role, cells) for role in _WANTED.roles)


def _row_of_list(source: UserFile, line: int, text: str) -> _Row:
    """Titles have commas of their own, so only a year and a rating are cut from the line's end."""
    if len(text) > _LONGEST_LINE:
        raise source.fault(line, "this is too long to be a title", "put each title on its own line")
    title, numbers = tidy(text).strip(",;\t| "), dict[str, str]()
    while found := _LAST_CELL.fullmatch(title):
        cell = unicodedata.normalize("NFKC", found[2] or found[3]).strip('" ')
        if number := _YEAR_OR_RATING.fullmatch(cell):
            if (role := "year" if number["year"] else "rating") in numbers:
                problem = f"both {cell} and {numbers[role]} could be the {role}"
                raise source.fault(line, problem, _ASK_FOR_HEADER)
            numbers[role] = cell
        elif not _EMPTY.fullmatch(cell):
            break
        title = found[1].rstrip(",;\t| ")
    if quoted := re.fullmatch(r'"((?:[^"]|"")*)"', title):
        title = quoted[1].replace('""', '"').strip()
    if (dated := _YEAR_IN_TITLE.fullmatch(title)) and dated[3]:  # A title ends with its year.
        rating = ",".join(filter(None, [dated[3], numbers.get("rating")]))  # As in '(1995) 3,5'.
        return _Row(line, dated[1].strip(), dated[2], rating)
    return _Row(line, title, **numbers)


def _title_and_year(source: UserFile, row: _Row) -> tuple[str, int | None]:
    if (year := year_in(row.year)) is None and not _EMPTY.fullmatch(row.year):
        raise source.fault(row.line, f"{row.year[:80]!r} is not a year", "mend or empty the cell")
    if (dated := _YEAR_IN_TITLE.fullmatch(row.title)) and not dated[3]:
        return dated[1].strip(), year or int(dated[2])
    return row.title, year


def _rating(source: UserFile, row: _Row, scale: tuple[float, float] | None) -> float | None:
    if _EMPTY.fullmatch(row.rating):
        return None
    rating = float(as_numbers([row.rating], float)[0])
    if not np.isfinite(rating) or (scale and not scale[0] <= rating <= scale[1]):
        expected = f"a number from {scale[0]:g} to {scale[1]:g}" if scale else "a plain number"
        problem = f"the rating {row.rating[:80]!r} is not {expected}"
        raise source.fault(row.line, problem, "mend or empty the cell")
    return rating
