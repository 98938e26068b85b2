"""Numbers, settings and names as short text."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any


def span(values: Iterable[float], spec: str = ".3f") -> str:
    """
    >>> span([0.25, 0.1, 0.2]), span([0.1, 0.1001])
    ('0.100 to 0.250', '0.100')
    """
    values = list(values)
    low, high = format(min(values), spec), format(max(values), spec)
    return low if low == high else f"{low} to {high}"


def signed_span(values: Iterable[float], spec: str = ".3f") -> str:
    """Of differences. One too small for `spec` gets the decimals that it needs.

    >>> signed_span([-0.00004, 0.25]), signed_span([-0.0])
    ('-0.00004 to +0.250', '0')
    """

    def signed(value: float) -> str:
        texts = (format(value, f"+{each}") for each in (spec, *(f".{n}f" for n in range(2, 9))))
        return next((text for text in texts if text.strip("+-0.")), "0")

    values = list(values)
    return " to ".join(dict.fromkeys([signed(min(values)), signed(max(values))]))


def listing(words: Iterable[str]) -> str:
    """
    >>> listing(["a"]), listing(["a", "b", "c"])
    ('a', 'a, b and c')
    """
    *most, last = words
    return f"{', '.join(most)} and {last}" if most else last


def percent(share: float) -> str:
    return f"{round(share * 100, 8):g}%"


def lower_first(title: str) -> str:
    """A title as it stands inside a sentence.

    >>> lower_first("Miss rate"), lower_first("NDCG@10")
    ('miss rate', 'NDCG@10')
    """
    return title[0].lower() + title[1:] if title[1:2].islower() else title


def upper_first(text: str) -> str:
    return text[:1].upper() + text[1:]


def sizes_phrase(sizes: Iterable[str]) -> str:
    """
    >>> sizes_phrase(["2", "3", "4", "7"]), sizes_phrase(["5"])
    ('sizes 2–4, 7', 'size 5')
    """
    numbers = sorted({int(size) for size in sizes})
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    listed = ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
    return f"sizes {listed}" if numbers[1:] else f"size {listed}"


def groups_phrase(kind: str, size: str | None = None) -> str:
    if kind == "file":
        return "listed groups"
    return f"{kind} groups of {size}" if size else f"{kind} groups"


def value_text(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(value_text, value))}]"
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def settings_text(settings: Mapping[str, Any]) -> str:
    """
    >>> settings_text({"split.kind": "temporal", "split.validation": None})
    'split.kind=temporal, split.validation=null'
    """
    return ", ".join(f"{key}={value_text(value)}" for key, value in settings.items())


def differing(settings: Sequence[Mapping[str, Any]]) -> list[str]:
    """The keys on which some of the settings disagree."""
    keys = dict.fromkeys(key for each in settings for key in each)
    return [key for key in keys if any(each.get(key) != settings[0].get(key) for each in settings)]


def slug(*parts: str) -> str:
    """A name that is safe for a file, a link and a LaTeX label.

    >>> slug("../My data", "", "ndcg@10")
    'my-data-ndcg-10'
    """
    cleaned = (re.sub("[^a-z0-9]+", "-", part.lower())[:80].strip("-") for part in parts)
    return "-".join(filter(None, cleaned))


def distinct(names: Iterable[str], pattern: str = "{} #{}") -> list[str]:
    """
    >>> distinct(["a", "b", "a"])
    ['a', 'b', 'a #2']
    """
    taken: list[str] = []
    for name in names:
        candidate, number = name, 1
        while candidate in taken:
            number += 1
            candidate = pattern.format(name, number)
        taken.append(candidate)
    return taken
