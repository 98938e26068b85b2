"""The wanted columns of a file, in Arrow arrays, with the line of every row."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from cgrs_cli.errors import CgrsError


class CellError(Exception):
    """A value puts its whole column in doubt. The table adds the file and the line."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


class Fault(NamedTuple):
    """The first of some bad rows."""

    line: int
    problem: str
    fix: str = ""
    """A setting that would make these rows readable, if there is one."""


@dataclass(frozen=True)
class Table:
    path: Path
    form: str
    """Such as 'comma-separated text with a header'."""
    header: list[str] | None
    places: dict[str, int]
    """For each role, its place among the file's `width` columns."""
    width: int
    columns: dict[str, pa.ChunkedArray]
    """By role. All but the time are dictionary-coded text."""
    lines: list[Sequence[int]] = field(default_factory=list)
    """Each row's line, in runs. Empty for a file that has no lines."""
    timelike: Sequence[int] = ()
    """The places of the columns that look like times."""
    misfits: int = 0
    """How many lines could not be cut into the columns. They are not among the rows."""
    first_misfit: Fault | None = None

    def __len__(self) -> int:
        return len(self.columns["item"])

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

    def error(self, line: int, problem: str) -> CgrsError:
        return CgrsError(f"{self.path}, {'line' if self.lines else 'row'} {line}: {problem}")


def as_numpy(numbers: pa.ChunkedArray) -> np.ndarray:
    """A column of numbers with no nulls. Arrow's own `to_numpy` would import pandas."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in numbers.chunks if len(chunk)])
