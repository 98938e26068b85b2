"""A table, ready for any format."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Cell:
    text: str = "–"
    margin: str = ""
    best: bool = False
    mark: str = ""
    alarm: bool = False

    @classmethod
    def of(
        cls, mean: float, margin: float, spec: str, best: bool = False, mark: str = ""
    ) -> "Cell":
        spread = "" if math.isnan(margin) else format(margin, spec.lstrip("+"))
        return cls(format(mean, spec), spread, best, mark, alarm=mark == EXCEEDS)


DIFFERS = "†"
EXCEEDS = "‡"


@dataclass(frozen=True)
class Table:
    name: str
    """Of its file, and of its LaTeX label."""
    heading: str
    caption: str
    corner: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]
