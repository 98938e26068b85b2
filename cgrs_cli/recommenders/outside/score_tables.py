"""Scores in a CSV or Parquet file, with a row for each pair."""

import csv
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from scipy.sparse import csr_array

from cgrs_cli.errors import CgrsError
from cgrs_cli.recommenders.outside.score_files import Scored, below, check_room

_HEAD_BYTES, _HEAD_LINES = 1 << 16, 30
_BYTES_A_ROW = 120


class _Header(NamedTuple):
    names: list[str]
    separator: str = ""
    """Empty for Parquet."""
    line: int = 0

    def columns(self, role: str) -> list[int]:
        """The places of the columns with names such as `user`, `User ID` or `user_id`."""
        plain = ("".join(filter(str.isalnum, name.lower())) for name in self.names)
        return [place for place, name in enumerate(plain) if name in (role, f"{role}id")]

    @property
    def owners(self) -> list[str]:
        return [role for role in ("user", "group") for _ in self.columns(role)]

    @property
    def is_whole(self) -> bool:
        return len(self.owners) == len(self.columns("item")) == len(self.columns("score")) == 1


def owner_column(path: Path) -> str:
    with _reading(path):
        return _header(path).owners[0]


def read_table(path: Path) -> Scored:
    with _reading(path):
        header = _header(path)
        owner = header.owners[0]
        places = [header.columns(role)[0] for role in (owner, "item", "score")]
        table = (_read_csv if header.separator else _read_parquet)(path, header, places)
        if not len(table):
            raise CgrsError(f"{path} holds no scores")
        (owners, rows), (items, columns) = _coded(table[0]), _coded(table[1])
        scores = _numbers(table[2])
    if "" in owners or "" in items:
        raise CgrsError(f"{path} has a row with no {owner if '' in owners else 'item'}")

    def pair(row: int) -> str:
        return f"the {owner} {owners[rows[row]]!r} and the item {items[columns[row]]!r}"

    if not (finite := np.isfinite(scores)).all():
        raise CgrsError(f"{path}: the score of {pair(int(finite.argmin()))} is not a finite number")
    listed = csr_array((scores, (rows, columns)), shape=(len(owners), len(items)))
    if listed.nnz < len(scores):
        keys = rows.astype(np.int64) << 32 | columns
        order = np.argsort(keys)
        raise CgrsError(f"{path} scores {pair(order[np.diff(keys[order]).argmin()])} twice")
    floor = float(below(scores.min(), scores.max()))

    def filled(places: np.ndarray) -> np.ndarray:
        found, whole = listed[places].tocoo(), np.full((len(places), len(items)), floor)
        whole[found.row, found.col] = found.data
        return whole

    return Scored(owners, items, filled, floor)


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (pa.ArrowException, csv.Error, OSError) as error:
        raise CgrsError(f"{path} cannot be read: {str(error)[:300]}") from None


def _header(path: Path) -> _Header:
    with pa.input_stream(path) as file:
        head = file.read(_HEAD_BYTES)
    if head.startswith(b"PAR1"):
        from pyarrow.parquet import read_schema

        found = [_Header(read_schema(path).names)]
    else:
        found = [
            _Header(next(csv.reader([line.decode("utf-8", "replace")], delimiter=mark)), mark, at)
            for at, line in enumerate(head.splitlines()[:_HEAD_LINES], 1)
            for mark in ",;\t|"
        ]
    if header := next((header for header in found if header.is_whole), None):
        return header
    raise CgrsError(
        f"{path} should be a .npz file, or Parquet or UTF-8 CSV with one column each called user "
        f"(or group), item and score; it begins {found and ','.join(found[0].names)[:80]!r}"
    )


def _read_parquet(path: Path, header: _Header, places: list[int]) -> pa.Table:
    from pyarrow.parquet import ParquetFile

    file = ParquetFile(path)
    check_room(path, _BYTES_A_ROW * file.metadata.num_rows)
    names = [header.names[place] for place in places]
    return file.read(names).select(names)


def _read_csv(path: Path, header: _Header, places: list[int]) -> pa.Table:
    """As text, without the rows that are empty in all three columns."""
    names = [str(place) for place in range(len(header.names))]
    wanted, batches, rows = [names[place] for place in places], [], 0
    with pyarrow.csv.open_csv(
        path,
        pyarrow.csv.ReadOptions(column_names=names, skip_rows=header.line, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=header.separator,
            invalid_row_handler=lambda r: "error" if r.text.strip() else "skip",
        ),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(wanted, pa.string()), include_columns=wanted
        ),
    ) as reader:
        for batch in reader:
            owner, item, score = cells = [pc.utf8_trim_whitespace(c) for c in batch.columns]
            filled = pc.max_element_wise(*map(pc.binary_length, cells)).cast(pa.bool_())
            if header.separator != ",":
                score = pc.replace_substring(score, ",", ".")
            batches.append(pa.record_batch([owner, item, score], wanted).filter(filled))
            rows += len(batch)
            check_room(path, _BYTES_A_ROW * rows)
        return pa.Table.from_batches(batches, reader.schema)


def _coded(column: pa.ChunkedArray) -> tuple[list[str], np.ndarray]:
    """The distinct ids, and each row's place among them."""
    coded = column.cast(pa.large_string()).combine_chunks().dictionary_encode("encode")
    return [text or "" for text in coded.dictionary.to_pylist()], np.from_dlpack(coded.indices)


def _numbers(column: pa.ChunkedArray) -> np.ndarray:
    """NaN stands for a cell that is not a number."""
    with suppress(pa.ArrowInvalid):
        if not column.null_count:
            return np.from_dlpack(column.cast(pa.float64(), safe=False).combine_chunks())
    return np.array([_number(cell) for cell in column.to_pylist()])


def _number(cell: str) -> float:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return np.nan
