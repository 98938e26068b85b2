"""What `recommend` returns, and the forms that it prints in."""

import json
import math
from dataclasses import asdict, dataclass
from typing import TYPE_CHECKING

from cgrs_cli.console import aligned
from cgrs_cli.csv_text import csv_lines

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = ["rank", "item", "title", "score", "p_value", "support"]


@dataclass(frozen=True)
class Item:
    item: str
    title: str


@dataclass(frozen=True)
class Pick:
    rank: int
    item: str
    title: str
    score: float | None
    """None for the logarithm of a Score of 0."""
    p_value: float
    support: list[Item]
    """The members' items that speak most for it."""


@dataclass(frozen=True)
class Advice:
    dataset: str
    method: str
    members: list[str]
    candidates: int
    calibration_groups: int
    epsilon: float | None
    set_size: int | None
    confidence: str
    """What the p-values mean, and what that assumes."""
    items: list[Pick]

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=_COLUMNS)

    def to_json(self) -> str:
        return json.dumps(asdict(self), indent=1, ensure_ascii=False) + "\n"

    def to_csv(self) -> str:
        return csv_lines([_COLUMNS, *self._rows()])

    def __str__(self) -> str:
        heading = f"{self.dataset}: {self.method} for {', '.join(self.members)}"
        if self.epsilon is not None:
            heading += (
                f"\nThe set at ε = {self.epsilon} holds {self.set_size:,} "
                f"of {self.candidates:,} candidates."
            )
        rows = [
            [str(rank), item, title, f"{score:.4g}", f"{p_value:.3f}", support]
            for rank, item, title, score, p_value, support in self._rows()
        ]
        table = aligned([_COLUMNS, *rows], numbers=(0, 3, 4))
        return "\n".join(filter(None, [heading, table, self.confidence])) + "\n"

    def _rows(self) -> list[list]:
        return [
            [
                *(pick.rank, pick.item, pick.title),
                *(-math.inf if pick.score is None else pick.score, pick.p_value),
                "; ".join(item.title or item.item for item in pick.support),
            ]
            for pick in self.items
        ]


def confidence(groups: int, kind: str, size: int, epsilon: float | None, by_time: bool) -> str:
    """What p-values from so many calibration groups mean, in one sentence."""
    if not groups:
        return f"No group of {size} could calibrate this, so every p-value is 1 and says nothing."
    promise = (
        "The items with a p-value above ε leave out, on average, at most a share ε"
        if epsilon is None
        else f"This set leaves out, on average, at most {epsilon * 100:g}%"
    )
    wanted = (
        "what a group goes on to consume"
        if by_time
        else "a group's unrecorded items, if those are missing at random (the data has no times)"
    )
    return (
        f"{promise} of {wanted}, assuming that the group is like the {groups:,} {kind} groups of "
        f"{size} that calibrated it, which for hand-picked members is only approximately so."
    )
