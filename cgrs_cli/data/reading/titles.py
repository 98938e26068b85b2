"""Reading the titles of items."""

from contextlib import closing
from itertools import chain
from pathlib import Path

from cgrs_cli.console import log
from cgrs_cli.data import limits
from cgrs_cli.data.reading.columns import Wanted, plain
from cgrs_cli.data.reading.layout import Layout, find_layout
from cgrs_cli.data.reading.records import SEPARATORS, Dialect
from cgrs_cli.data.reading.spelling import tidy, tidy_id
from cgrs_cli.data.reading.table import Fault
from cgrs_cli.data.reading.text import Block, Source
from cgrs_cli.data.settings import TITLE_ROLES, DatasetSettings
from cgrs_cli.errors import CgrsError


def read_titles(
    path: Path, settings: DatasetSettings, item_ids: list[str]
) -> tuple[dict[str, str], str]:
    """Each item's title, and a sentence on how the file was read."""
    source = Source(path, limits.LIST_BYTES, ("movies.*", "u.item", "*.item"), settings.encoding)
    titles: dict[str, str] = {}
    with closing(source.blocks()) as blocks:
        if (head := next(blocks, None)) is None:
            raise CgrsError(f"{path} is empty")
        layout = _layout(source, head, settings)
        for record in chain.from_iterable(map(layout.records, chain([head], blocks))):
            if isinstance(record, Fault):
                raise source.fault(record.line, f"{record.problem}. Mend or remove the line")
            cells = dict(zip(layout.places, record.cells, strict=True))
            item, title = tidy_id(cells["item"]), tidy(cells["title"])
            if not item:
                problem = f"the title {title[:80]!r} has no item. Mend or remove the row"
                raise source.fault(record.line, problem)
            if titles.setdefault(item, title) != title:
                problem = f"item {item[:80]!r} already has the title {titles[item][:80]!r}"
                raise source.fault(record.line, problem)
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
    uses = ", ".join(f"the {role} from column {layout.places[role] + 1}" for role in TITLE_ROLES)
    return titles, f"{path.name} was read as {layout.form}: {uses}."


def _layout(source: Source, head: Block, settings: DatasetSettings) -> Layout:
    as_in_ratings = plain(str((settings.columns or {}).get("item", "")))
    given, also = settings.title_columns or {}, {"item": f"id {as_in_ratings}"}
    header_fix = "give the file a header that names the columns 'item' and 'title'"
    wanted = Wanted(
        TITLE_ROLES, "dataset.title_columns", given, also, header_fix, skip_fix="", lists_fix=""
    )
    separators = dict.fromkeys(filter(None, [*SEPARATORS, settings.separator]))
    dialects = [Dialect(source, separator, settings.quotes) for separator in separators]
    return find_layout(dialects, head, wanted, _usual_places)


def _usual_places(rows: list[list[str]]) -> dict[str, int]:
    """With no header: item and title, unless the second of more columns has years or ids."""
    numbers = sum(row[1].isdigit() for row in rows if len(row) > 2)
    return {"item": 0} if 2 * numbers > len(rows) else {"item": 0, "title": 1}
