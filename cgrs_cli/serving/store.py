"""Fitted models on disk. Their arrays are mapped, not read, so even a large one opens at once."""

import os
from collections.abc import Callable
from contextlib import suppress
from itertools import accumulate
from typing import TypeVar

import joblib

from cgrs_cli.data.location import data_folder, locked
from cgrs_cli.files import replacing

KEPT_BYTES = 5_000_000_000
"""Before a file is added, the longest unused go until the rest fit in this."""

Stored = TypeVar("Stored")


def stored(kind: str, key: str, build: Callable[[], Stored]) -> Stored:
    """What `build` makes, from disk if it was made before."""
    path = data_folder() / "models" / f"{key}.{kind}"
    with suppress(Exception):  # A file that is missing, or damaged in any way, is made again.
        os.utime(path)
        return joblib.load(path, mmap_mode="c")
    made = build()
    with locked(path.parent):
        others = sorted(path.parent.glob("*"), key=lambda other: -other.stat().st_mtime)
        for other, total in zip(others, accumulate(o.stat().st_size for o in others), strict=True):
            if total > KEPT_BYTES:
                other.unlink()
        with replacing(path) as scratch:
            joblib.dump(made, scratch)
    return made
