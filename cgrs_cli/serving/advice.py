"""What `recommend` returns, and the forms that it prints in."""

import json
import math
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from cgrs_cli.console import aligned, log
from cgrs_cli.csv_text import csv_lines

if TYPE_CHECKING:
    import pandas as pd

_COLUMNS = [
    "rank",
    "item",
    "title",
    "score",
    "p_value",
    "support",
    "chance",
    "for_members",
    "liking",
]
_WIDTH = 100
_TITLE_WIDTH, _MEMBERS_WIDTH, _LEAST_REASON_WIDTH = 36, 20, 24


@dataclass(frozen=True)
class Item:
    item: str
    title: str

    def __str__(self) -> str:
        return self.title or self.item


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
    chance: float | None
    """That it is relevant to the group. None where there are too few users to tell."""
    for_members: list[str]
    """Those to whom it appeals most."""
    liking: float | None
    """The least of the members' chances to like it if they take it. None unless likes count."""


@dataclass(frozen=True)
class TrackEntry:
    """How such lists did at one earlier date, when they were calibrated only on dates before it."""

    time: str
    """In UTC, as ISO 8601."""
    loss: float
    users: int
    """How many of those who came back it was measured on."""


@dataclass(frozen=True)
class Export:
    """How a guest's file was read."""

    found: int
    """How many of its titles the data has."""
    unknown: tuple[str, ...]
    out_of: float | None
    """The top of its scale. None if it has no ratings."""

    def __str__(self) -> str:
        scale = f"rated out of {self.out_of:g}" if self.out_of else "unrated, so taken as liked"
        text = f"{self.found:,} titles, {scale}." if self.found else "no title that the data has."
        if not self.unknown:
            return text
        some = "; ".join(self.unknown[:3]) + "; … (JSON lists all)" * (len(self.unknown) > 3)
        return f"{text} The data lacks {len(self.unknown):,} more: {some}"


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
    """What is promised and what that rests on, or else why nothing is."""
    items: list[Pick]
    promise: str | None
    """The name of the promise that was asked for."""
    horizon: int
    guests: dict[str, list[Item]]
    """The items that each guest's titles were taken to mean."""
    group: str | None
    """Its id, where many groups were asked about."""
    track_record: list[TrackEntry]
    exports: dict[str, Export]
    """How each guest's file was read."""

    def to_frame(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self._rows(), columns=_COLUMNS)

    def to_json(self) -> str:
        return json.dumps(self, default=vars, indent=1, ensure_ascii=False) + "\n"

    def to_csv(self) -> str:
        return csv_lines([_COLUMNS, *self._rows()])

    def __str__(self) -> str:
        who = ", ".join(self.members)
        who = who if self.group is None else f"group {self.group} ({who})"
        above = [f"{self.dataset}: {self.method} for {who}", *self.about_guests()]
        if self.set_size is not None:
            above.append(
                f"The list for {self.promise} at ε = {self.epsilon:g} holds {self.set_size:,} "
                f"of {self.candidates:,} candidates."
            )
        promise, stop, fine_print = self.confidence.partition(". ")
        if any(pick.liking is not None for pick in self.items):
            fine_print += " Liking is the least of the members' chances to like it if they take it."
        below = [promise + stop.strip(), fine_print.strip()]
        parts = ["\n".join(map(_wrapped, above)), self._table(), *map(_wrapped, below)]
        return "\n\n".join(filter(None, parts)) + "\n"

    def about_guests(self) -> list[str]:
        """What their titles were taken to mean, a line for each guest."""
        typed = {name: own for name, own in self.guests.items() if name not in self.exports}
        lines = [f"{name} likes {'; '.join(map(str, own))}" for name, own in typed.items()]
        return lines + [f"{name} has {export}" for name, export in self.exports.items()]

    def _table(self) -> str:
        """Scores and p-values are left to the other forms, since they read as chances."""
        rows = [["rank", "item", "title", "liking", "chance", "for", "because of"]]
        for pick in self.items:
            everyone = len(pick.for_members) == len(self.members) > 2
            members = "all" if everyone else _clipped(", ".join(pick.for_members), _MEMBERS_WIDTH)
            chances = _percent(pick.liking), _percent(pick.chance)
            title = _clipped(pick.title, _TITLE_WIDTH)
            rows.append([str(pick.rank), pick.item, title, *chances, members])
        used = sum(max(map(len, cells)) + 2 for cells in zip(*rows, strict=False) if any(cells[1:]))
        for row, pick in zip(rows[1:], self.items, strict=True):
            row.append(_as_many_as_fit(pick.support, max(_WIDTH - used, _LEAST_REASON_WIDTH)))
        return aligned(rows, numbers=(0, 3, 4))

    def _rows(self) -> list[list]:
        return [
            [
                *(pick.rank, pick.item, pick.title),
                *(-math.inf if pick.score is None else pick.score, pick.p_value),
                "; ".join([item.title or item.item for item in pick.support]),
                math.nan if pick.chance is None else pick.chance,
                "; ".join(pick.for_members),
                math.nan if pick.liking is None else pick.liking,
            ]
            for pick in self.items
        ]


def printed(many: Iterable[Advice], form: str) -> Iterator[str]:
    """The answers for many groups as a `table`, `csv` or `json`, a piece at a time.

    CSV has no place for what is promised, so that is logged at the end. It names the groups whose
    list is empty or is every candidate, as it is where nothing is promised.
    """
    said: Counter[str] = Counter()
    unserved: dict[str, list[str]] = defaultdict(list)
    yield {"table": "", "csv": csv_lines([["group", *_COLUMNS]]), "json": "["}[form]
    for place, advice in enumerate(many):
        if form == "csv":
            if advice.items and advice.set_size != advice.candidates:
                said[advice.confidence] += 1
            else:
                unserved[advice.confidence].append(repr(advice.group))
            yield csv_lines([advice.group, *row] for row in advice._rows())
        elif form == "json":
            yield ",\n" * bool(place) + json.dumps(advice, default=vars, ensure_ascii=False)
        else:
            yield "\n" * bool(place) + str(advice)
    yield "]\n" * (form == "json")
    sentences = {words: re.split(r"(?<=\.) ", words) for words in said}
    shared = [s for s in next(iter(sentences.values()), []) if all(s in words for words in said)]
    if shared:
        log.info("For %s group(s): %s", f"{said.total():,}", " ".join(shared))
    for words, groups in said.most_common():
        if own := [sentence for sentence in sentences[words] if sentence not in shared]:
            log.info("For %s of those: %s", f"{groups:,}", " ".join(own))
    for confidence, names in unserved.items():
        log.warning("For group(s) %s: %s", ", ".join(names), confidence)


def _percent(chance: float | None) -> str:
    return "" if chance is None else "<1%" if chance <= 0.005 else f"{chance:.0%}"


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH, break_on_hyphens=False)


def _clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def _as_many_as_fit(items: list[Item], width: int) -> str:
    texts = ["; ".join(map(str, items[:count])) for count in range(len(items), 0, -1)]
    return next(
        (text for text in texts if len(text) <= width), _clipped("".join(texts[-1:]), width)
    )
