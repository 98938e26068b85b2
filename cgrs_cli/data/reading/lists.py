"""Reading adjacency lists: on each line a user, and then all of that user's items."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

import numpy as np
import pyarrow as pa

from cgrs_cli.data.reading.columns import Wanted
from cgrs_cli.data.reading.records import SAMPLE_ROWS, Record
from cgrs_cli.data.reading.table import Table
from cgrs_cli.data.reading.text import Block, Source
from cgrs_cli.data.settings import DatasetSettings

LISTS = "adjacency lists"
_WORD = re.compile(r"""[^\s,;|"'\[\]]+""")


def looks_like_lists(head: Block) -> bool:
    """Lines of distinct whole numbers, one line a user, with no length that most lines share."""
    rows = [cells for _, cells in islice(_records(head, None), SAMPLE_ROWS)]
    lengths = Counter(map(len, rows))
    return (
        len(lengths) > 2
        and 2 * max(lengths.values()) <= len(rows) == len({cells[0] for cells in rows})
        and all(
            "".join(cells).isdigit() and len(set(cells[1:])) == len(cells) - 1 for cells in rows
        )
    )


def read_lists(
    source: Source, blocks: Iterable[Block], wanted: Wanted, settings: DatasetSettings
) -> Table:
    """Cells are cut at the given separator, or without one at any of the usual marks."""
    users, items, header = [], [], None
    lines: list[Sequence[int]] = []
    for block in blocks:
        rows = list(_records(block, settings.separator))
        if not lines and header is None and rows and _is_header(rows, wanted, settings.header):
            line, header = rows.pop(0)
            if len(header) != 2:
                problem = "a header of lists names the user and the items, and no other column"
                raise source.fault(line, f"{problem}. Mend or remove the line")
        rows = [row for row in rows if len(row.cells) > 1]
        lengths = np.array([len(cells) - 1 for _, cells in rows], int)
        owners = np.repeat(np.arange(len(rows), dtype=np.int32), lengths)
        names = pa.array([cells[0] for _, cells in rows], pa.string())
        users.append(pa.DictionaryArray.from_arrays(owners, names))
        listed = pa.array([item for _, cells in rows for item in cells[1:]], pa.string())
        items.append(listed.dictionary_encode())
        lines.append(np.array([line for line, _ in rows], np.int32)[owners].data)
    owner = wanted.roles[0]
    columns = {owner: pa.chunked_array(users), "item": pa.chunked_array(items)}
    form = f"{LISTS} with {'a' if header else 'no'} header"
    return Table(source.path, form, header, {owner: 0, "item": 1}, 2, columns, lines)


def _is_header(rows: list[Record], wanted: Wanted, said: bool | None) -> bool:
    if said is not None:
        return said
    first, *rest = ("".join(cells) for _, cells in rows[:2])
    only_words_above_numbers = bool(rest) and rest[0].isdigit() and not re.search(r"\d", first)
    return bool(wanted.named_in(rows[0].cells)) or only_words_above_numbers


def _records(block: Block, mark: str | None) -> Iterator[Record]:
    for line, text in enumerate(block.data.decode().split("\n"), block.first_line):
        cells = [cell.strip() for cell in text.split(mark)] if mark else _WORD.findall(text)
        if cells := [cell for cell in cells if cell]:
            yield Record(line, [cells[0].removesuffix(":"), *cells[1:]])
