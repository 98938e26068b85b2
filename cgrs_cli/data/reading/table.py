"""The wanted columns of a file, in Arrow arrays, with the line of every row."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pyarrow as pa

from cgrs_cli.errors import CgrsError


class CellError(Exception):
    """A value cannot be read. The table adds the file and the line."""

    def __init__(self, row: int, problem: str) -> None:
        super().__init__(problem)
        self.row = row


@dataclass(frozen=True)
class Table:
    path: Path
    columns: dict[str, pa.ChunkedArray]
    """By role. All but the time are dictionary-coded text."""
    names: dict[str, str]
    """What the header calls each role."""
    lines: list[Sequence[int]]
    """Each row's line, in runs. Empty for a file that has no lines."""

    def fault(self, error: CellError) -> CgrsError:
        row = error.row
        for run in self.lines:
            if row < len(run):
                return CgrsError(f"{self.path}, line {run[row]}: {error}")
            row -= len(run)
        return CgrsError(f"{self.path}, row {row + 1}: {error}")


def as_numpy(numbers: pa.ChunkedArray) -> np.ndarray:
    """A column of numbers with no nulls. Arrow's own `to_numpy` would import pandas."""
    return np.concatenate([np.from_dlpack(chunk) for chunk in numbers.chunks if len(chunk)])
