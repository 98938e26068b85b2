"""A table, ready for any format."""

import math
from dataclasses import dataclass

from cgrs_cli.report.exhibits.source import Source
from cgrs_cli.report.wording import signed_span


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
        if math.isnan(mean):
            return cls()
        text = signed_span([mean], spec[1:]) if spec.startswith("+") else format(mean, spec)
        return cls(text, spread, best, mark, alarm=mark == EXCEEDS)


DIFFERS = "†"
EXCEEDS = "‡"
"""A loss that breaks a promise."""
UNPROMISED = "§"
"""A loss above ε where nothing was promised."""


@dataclass(frozen=True)
class Table:
    name: str
    """Of its file, and of its LaTeX label."""
    heading: str
    caption: str
    corner: str
    columns: list[str]
    rows: list[tuple[str, list[Cell]]]
    sources: tuple[Source, ...] = ()
