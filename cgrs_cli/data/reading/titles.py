"""Reading the titles of items."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

from cgrs_cli.console import log
from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import Wanted, plain
from cgrs_cli.data.reading.layout import find_layout
from cgrs_cli.data.reading.records import SEPARATORS, Dialect
from cgrs_cli.data.reading.spelling import tidy, tidy_id
from cgrs_cli.data.reading.text import Source
from cgrs_cli.data.settings import TITLE_ROLES, DatasetSettings
from cgrs_cli.errors import CgrsError


def read_titles(path: Path, settings: DatasetSettings, item_ids: list[str]) -> dict[str, str]:
    source = Source(path, limits.LIST_BYTES, ("movies.*", "u.item", "*.item"), settings.encoding)
    titles: dict[str, str] = {}
    for line, item, title in _entries(source, settings):
        if not item:
            raise source.fault(line, f"the title '{title}' has no item. Mend or remove the row")
        if titles.setdefault(item, title) != title:
            raise source.fault(line, f"item '{item}' already has the title '{titles[item]}'")
    untitled = [item for item in item_ids if not titles.get(item)]
    if len(untitled) == len(item_ids):
        raise CgrsError(
            f"{path} has a title for none of the rated items, such as '{item_ids[0]}'. Spell the "
            "ids alike in both files, or set dataset.title_columns, as in [title, item]"
        )
    if untitled:
        log.warning(
            "%s has no title for %d item(s), such as '%s'", path, len(untitled), untitled[0]
        )
    return titles


def _entries(source: Source, settings: DatasetSettings) -> Iterator[tuple[int, str, str]]:
    as_in_ratings = plain(str((settings.columns or {}).get("item", "")))
    given, also = settings.title_columns or {}, {"item": f"id {as_in_ratings}"}
    header_fix = "give the file a header that names the columns 'item' and 'title'"
    wanted = Wanted(TITLE_ROLES, "dataset.title_columns", given, also, header_fix, skip_fix="")
    separators = dict.fromkeys(filter(None, [*SEPARATORS, settings.separator]))
    dialects = [Dialect(source, separator, settings.quotes) for separator in separators]
    with closing(source.blocks()) as blocks:
        if (head := next(blocks, None)) is None:
            raise CgrsError(f"{source.path} is empty")
        layout = find_layout(dialects, head, wanted, _usual_places)
        item, title = layout.places["item"], layout.places["title"]
        for block in chain([head], blocks):
            for line, cells in layout.records(block):
                yield line, tidy_id(cells[item]), tidy(cells[title])


def _usual_places(rows: list[list[str]]) -> dict[str, int]:
    """With no header: item and title, unless the second of more columns has years or ids."""
    numbers = sum(row[1].isdigit() for row in rows if len(row) > 2)
    return {"item": 0} if 2 * numbers > len(rows) else {"item": 0, "title": 1}
