"""The wanted columns of a file, with an account of every line that is not one of their rows."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import zip_longest
from typing import Any, NamedTuple, Self
from uuid import UUID

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from cgrs_cli.console import progress
from cgrs_cli.data.reading.columns import LISTS, is_called
from cgrs_cli.data.reading.source import Block, UserFile
from cgrs_cli.data.reading.spelling import tidy
from cgrs_cli.errors import CgrsError

NUMBERS = {"time": pa.int64(), "score": pa.float64()}
"""The roles whose values seldom repeat, with the type that holds them if all of them fit it."""
MISFIT = "bad"
"""In the account: lines that could not be cut into the table's columns."""


class Fault(NamedTuple):
    """The first of some bad rows."""

    line: int
    problem: str
    fix: str = ""
    """A setting that would make these rows readable, if there is one."""


class Piece(NamedTuple):
    """What one block of lines gave."""

    columns: dict[Any, pa.ChunkedArray]
    lines: Sequence[int]
    """The line on which each row starts."""
    others: Counter[str]
    """The block's other lines, by what they are."""
    first_misfit: Fault | None = None


@dataclass
class FileTable:
    """The readers of its columns mark the bad rows, and carry on, so that all are counted."""

    source: UserFile
    form: str
    """Such as 'comma-separated text with a header'."""
    header: list[str] | None
    width: int
    places: dict[str, int]
    """For each role, its place among the file's `width` columns."""
    columns: dict[int, pa.ChunkedArray] = field(default_factory=dict)
    """By place, as `stored` gives them. Columns that no role can have are left out."""
    lines: list[Sequence[int]] = field(default_factory=list)
    """Each row's line, in runs. Empty for a file that has no lines."""
    account: Counter[str] = field(default_factory=Counter)
    """Every line of the file, by what it is."""
    faults: list[Fault] = field(default_factory=list)
    of_lists: bool = False
    """Each row of the file holds all of a user's items."""
    sample: list[list[str]] = field(default_factory=list)
    """The first rows, with the cells of the columns that are not read too."""

    def __post_init__(self) -> None:
        if self.header and list(self.places)[1:2] == ["item"]:
            self.of_lists |= is_called(LISTS, self.header[self.places["item"]])

    def filled(self, parts: list[Piece], keys: dict[int, tuple[Any, str]]) -> Self:
        """With the rows of all parts. `keys` has each place's key in a part, and its role."""
        for at, (key, role) in keys.items():
            pieces = [part.columns.get(key) or self._empty(len(part.lines), role) for part in parts]
            if len({piece.type for piece in pieces}) > 1:  # A type must hold for all of a column.
                pieces = [piece.cast(pa.string()) for piece in pieces]
            chunks = [chunk for piece in pieces for chunk in piece.chunks]
            self.columns[at] = pa.chunked_array(chunks, pieces[0].type)
        self.lines = [part.lines for part in parts]
        self.account["of data"] = len(self)
        self.account["skipped"] = self.source.settings.get("skip_lines", 0)
        self.account = sum((part.others for part in parts), self.account)
        self.faults = [part.first_misfit for part in parts if part.first_misfit]
        return self

    def _empty(self, rows: int, role: str) -> pa.ChunkedArray:
        return stored(pa.chunked_array([pa.nulls(rows, pa.string())]), role, self.source)

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    def __getitem__(self, role: str) -> pa.ChunkedArray:
        return self.columns[self.places[role]]

    def unread_columns(self) -> dict[int, tuple[str, ...]]:
        """By place, the first cells of each column that has no role."""
        by_column = enumerate(zip_longest(*self.sample, fillvalue=""))
        return {at: cells for at, cells in by_column if at not in self.places.values()}

    def texts(self, role: str) -> list[str]:
        """Each row's cell, for a role that is not one of `NUMBERS`. Empty if it has no column."""
        if role not in self.places:
            return [""] * len(self)
        coded = self[role].combine_chunks()
        distinct = list(map(tidy, coded.dictionary.to_pylist()))
        return [distinct[code] for code in np.from_dlpack(coded.indices).tolist()]

    @cached_property
    def bad(self) -> np.ndarray:
        """Shape (rows,): bool."""
        return np.zeros(len(self), bool)

    @property
    def bad_rows(self) -> int:
        return int(np.count_nonzero(self.bad)) + self.account[MISFIT]

    def name_of(self, place: int) -> str:
        named = self.header and self.header[place]
        return repr(named[:40]) if named else f"column {place + 1}"

    def line_of(self, row: int) -> int:
        """Or the row's number from 1, in a file that has no lines."""
        for run in self.lines:
            if row < len(run):
                return int(run[row])
            row -= len(run)
        return row + 1

    def fault(self, row: int, problem: str, *fixes: str) -> CgrsError:
        return self._fault(self.line_of(row), problem, *fixes)

    def mark(self, rows: np.ndarray, problem: Callable[[int], str], fix: str = "") -> None:
        """`rows` is a mask, and `problem` says what is wrong with one of its rows."""
        if (new := rows & ~self.bad).any():
            first = int(new.argmax())
            self.faults.append(Fault(self.line_of(first), problem(first), fix))
            self.bad |= new

    def refuse_bad_rows(self) -> None:
        """Unless they are to be dropped. Where most are bad, the rest cannot be trusted either."""
        count, total = self.bad_rows, len(self) + self.account[MISFIT]
        most = 2 * count > total
        if not total:
            raise CgrsError(f"{self.source.path} has {'a header but ' * bool(self.header)}no rows")
        if most or (count and self.source.settings.get("bad_rows") != "drop"):
            line, problem, fix = min(self.faults)
            tally = f"{count:,} of {total:,} rows {'is' if count == 1 else 'are'} bad"
            drop = "" if most else self.source.hint("bad_rows", "drop to leave such rows out")
            raise self._fault(line, f"{problem}. {tally}", "mend the file", fix, drop)

    def reading(self, times_as: str = "") -> str:
        """How the file was read, as a sentence."""
        uses = ", ".join(
            f"the {role} from {self.name_of(at)}" + f" ({times_as})" * (role == "time")
            for role, at in self.places.items()
        )
        owner = next(iter(self.places))
        only_lists = self.of_lists and len(self.places) == 2
        clauses = [f"on each line a {owner} and then the items" if only_lists else uses]
        if ignored := [at for at in range(self.width) if at not in self.places.values()]:
            more = f" and {len(ignored) - 8} more" if len(ignored) > 8 else ""
            clauses.append(f"ignored: {', '.join(map(self.name_of, ignored[:8]))}{more}")
        if self.lines:
            clauses.append(in_words(self.account))
        if self.bad_rows:
            clauses.append(f"{self.bad_rows:,} bad row(s) were dropped")
        return f"{self.source.name} was read as {self.form}: {'; '.join(clauses)}."

    def _fault(self, line: int, problem: str, *fixes: str) -> CgrsError:
        return self.source.fault(line, problem, *fixes, unit="line" if self.lines else "row")


def in_words(account: Counter[str]) -> str:
    """
    >>> in_words(Counter({"header": 1, "of data": 24, "blank": 0}))
    '25 lines (24 of data, 1 header)'
    """
    counts = ", ".join(f"{count:,} {what}" for what, count in (+account).most_common())
    return f"{account.total():,} line{'s' * (account.total() != 1)} ({counts})"


def parse_blocks(
    source: UserFile, blocks: Iterable[Block], parse: Callable[[Block], Piece]
) -> Iterator[Piece]:
    """Parse in threads, and hold each result to the number of line ends in its block."""

    def checked(block: Block) -> Piece:
        part = parse(block)
        source.check_account(block.first_line, len(part.lines) + part.others.total(), block.lines)
        return part

    threads, lines = min(pa.cpu_count(), 8), 0
    waiting: deque[Future[Piece]] = deque()
    with (
        ThreadPoolExecutor(threads) as pool,
        progress(f"Reading {source.path.name}", None, unit=" lines", unit_scale=True) as bar,
    ):
        for block in blocks:
            source.check_rows(source.path, lines := lines + block.lines)
            waiting.append(pool.submit(checked, block))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
            bar.update(block.lines)
        yield from (part.result() for part in waiting)


def stored(column: pa.ChunkedArray, role: str, source: UserFile) -> pa.ChunkedArray:
    """Dictionary-coded text. Times and scores are numbers where they can be, and else stay."""
    if role == "category" and pa.types.is_nested(column.type):  # It may be nested to any depth.
        column = pa.chunked_array([[str(cell or "") for cell in column.to_pylist()]], pa.string())
    if role not in NUMBERS or pa.types.is_nested(column.type):
        return as_coded_text(column)
    if column.type == pa.string() and "%" not in (source.settings.get("time_format") or ""):
        with suppress(pa.ArrowInvalid):
            return column.cast(NUMBERS[role])
    return column


def as_coded_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """A null is an empty cell, a whole number has no '.0', and tabs part the values of a list."""
    if pa.types.is_dictionary(column.type):
        column = column.cast(column.type.value_type)
    if isinstance(column.type, pa.BaseExtensionType):
        column = column.cast(column.type.storage_type)
    if pa.types.is_list(column.type) or pa.types.is_large_list(column.type):
        column = pc.binary_join(column.cast(pa.list_(pa.string())), "\t")
    coded = column.combine_chunks().dictionary_encode(null_encoding="encode")
    values, kind = coded.dictionary, column.type
    if kind == pa.binary(16):
        values = pa.array([raw and str(UUID(bytes=raw)) for raw in values.to_pylist()], pa.string())
    elif pa.types.is_boolean(kind) or pa.types.is_decimal(kind) or is_exact_float(values):
        with suppress(pa.ArrowInvalid):
            values = values.cast(pa.int64())
    texts = values.cast(pa.string())
    texts = texts.fill_null("") if texts.null_count else texts
    return pa.chunked_array([pa.DictionaryArray.from_arrays(coded.indices, texts)])


def is_exact_float(values: pa.Array | pa.ChunkedArray) -> bool:
    """Larger floats may have made two whole numbers one. They keep an exponent, as no id may."""
    limit = 2**24 if values.type == pa.float32() else 2**53
    return pa.types.is_floating(values.type) and (pc.max(pc.abs(values)).as_py() or 0) < limit


def as_numpy(numbers: pa.ChunkedArray) -> np.ndarray:
    """A column of numbers with no nulls. Arrow's own `to_numpy` would import pandas."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in numbers.chunks if len(chunk)])
