"""Reading the titles of items, and their categories."""

import re
from dataclasses import replace
from functools import cache
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from cgrs_cli.console import log
from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import CATEGORY, ITEM, TITLE, YEAR, Wanted, plain
from cgrs_cli.data.reading.formats import read_table
from cgrs_cli.data.reading.source import UserFile
from cgrs_cli.data.reading.spelling import MISSING, TITLE_YEAR, has_digit, tidy_id, year_in
from cgrs_cli.data.reading.table import FileTable
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.errors import CgrsError

_GENRES_OF_100K = (
    "unknown|Action|Adventure|Animation|Children's|Comedy|Crime|Documentary|Drama|Fantasy|"
    "Film-Noir|Horror|Musical|Mystery|Romance|Sci-Fi|Thriller|War|Western"
)
"""MovieLens 100K's u.item has a flag for each, from its sixth column on."""
_QUOTED = re.compile(r"""('[^']*'|"[^"]*")(:?)""")
_NO_CATEGORY = re.compile(rf"{MISSING}|\(no genres listed\)")


class TitlesFile(NamedTuple):
    titles: dict[str, str]
    """By item id. A year from a column of its own ends the title, as in 'Heat (1995)'."""
    categories: dict[str, tuple[str, ...]] | None
    """By item id. None if the file gives none."""
    reading: str
    """How the file was read, as a sentence."""


def read_titles(path: Path, settings: DatasetSettings, item_ids: list[str]) -> TitlesFile:
    reach = {
        "encoding": settings.titles_encoding or settings.encoding,
        "columns": settings.title_columns,
        "quotes": settings.quotes,
    }
    keys = {"encoding": "titles_encoding", "columns": "title_columns"}
    marks = (settings.separator,) if settings.separator else ()
    source = UserFile(path, limits.LIST_BYTES, reach, keys, ("movies.*", "u.item", "*.item"), marks)
    as_in_ratings = plain(str((settings.columns or {}).get("item", "id")))
    names = {"item": [*ITEM[:2], f"id|{as_in_ratings}"], "title": TITLE}
    wanted = Wanted(names, {"category": CATEGORY, "year": YEAR}, settings.title_columns or {})
    table = read_table(source, wanted)
    table.refuse_bad_rows()
    items, cells = list(map(tidy_id, table.texts("item"))), table.texts("title")
    if table.header is None:
        if not has_digit(items[0] + cells[0]) and items[0] not in item_ids and has_digit(items[-1]):
            raise table.fault(0, "this may be data or column names", wanted.ask_for_header(source))
        if not wanted.given and table.width > 2 and 2 * sum(map(str.isdigit, cells)) > len(cells):
            problem = "with no header, the second column may hold years or ids"
            raise table.fault(0, problem, source.hint("columns", "[item, skip, title] if so"))
        if not wanted.given and table.width == 3 and table.form.startswith("'::'"):
            table.places["category"] = 2  # As in MovieLens 1M and 10M.
    titles: dict[str, str] = {}
    for row, (item, title) in enumerate(zip(items, cells, strict=True)):
        if not item:
            raise table.fault(row, f"the title {title[:80]!r} has no item")
        if (first := titles.setdefault(item, title)) != title:
            raise table.fault(row, f"item {item[:80]!r} already has the title {first[:80]!r}")
    for item, year in zip(items, map(year_in, table.texts("year")), strict=True):
        if year and titles[item] and not TITLE_YEAR.search(titles[item]):
            titles[item] += f" ({year})"
    untitled = [item for item in item_ids if not titles.get(item)]
    if len(untitled) == len(item_ids):
        raise CgrsError(
            f"{path} has a title for none of the rated items, such as '{item_ids[0]}'. Spell the "
            "ids alike in both files, or set dataset.title_columns: [title, item] if that is so"
        )
    if untitled:
        log.warning(
            "%s has no title for %d item(s), such as '%s'", path, len(untitled), untitled[0]
        )
    reading, categories = table.reading(), dict.fromkeys(items, tuple[str, ...]())
    if flagged := _flagged_genres(table, wanted):
        reading += " Its last 19 columns give the categories, as in MovieLens 100K."
    for item, found in zip(items, flagged or _listed_categories(table), strict=True):
        categories[item] = tuple(dict.fromkeys([*categories[item], *found]))
    return TitlesFile(titles, categories if any(categories.values()) else None, reading)


def _listed_categories(table: FileTable) -> list[list[str]]:
    """For each row. One mark parts the names in all of the column, so a name may hold others."""
    if not any(cells := table.texts("category")):
        return [[]] * len(table)
    in_recbole = table.header and table.header[table.places["category"]].endswith(":token_seq")
    marks = set("".join(cells))
    mark = next((mark for mark in "\t|;," if mark in marks), " " if in_recbole else ",")

    @cache
    def names_in(cell: str) -> list[str]:
        names = cell.split(mark)
        if re.match(r"""[\[{]*['"]""", cell):  # A list as Python or JSON writes it.
            names = [text for text, colon in _QUOTED.findall(cell) if not colon]
        names = [name.strip(" []{}'\"") for name in names]
        return [name for name in names if not _NO_CATEGORY.fullmatch(name)]

    return list(map(names_in, cells))


def _flagged_genres(table: FileTable, wanted: Wanted) -> list[list[str]] | None:
    """For each row, if the file is laid out as u.item is."""
    genres = {genre: at for at, genre in enumerate(_GENRES_OF_100K.split("|"), 6)}
    if table.header or wanted.given or table.width != 24 or not table.form.startswith("'|'"):
        return None
    flags = read_table(table.source, replace(wanted, given=dict(genres)))
    columns = [flags.texts(genre) for genre in genres]
    if not set[str]().union(*columns) <= {"0", "1"}:
        return None
    return [list(compress(genres, map(int, row))) for row in zip(*columns, strict=True)]
