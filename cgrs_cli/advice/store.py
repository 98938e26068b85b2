"""Fitted models on disk. Their arrays are mapped, not read, so even a large one opens at once."""

import os
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import joblib

from cgrs_cli.data.folder import data_folder, locked
from cgrs_cli.files import replacing

KEPT = {"model": 8, "calibration": 64}
"""How many files of each kind stay. The longest unused go first."""

Stored = TypeVar("Stored")


def stored(kind: str, key: str, build: Callable[[], Stored]) -> Stored:
    """What `build` makes, from disk if it was made before."""
    path = data_folder() / "models" / f"{key}.{kind}"
    with suppress(Exception):  # A file that is missing, or damaged in any way, is made again.
        os.utime(path)
        return joblib.load(path, mmap_mode="c")
    made = build()
    with locked(path.with_name(kind)):
        others = sorted(path.parent.glob(f"[!.]*.{kind}"), key=lambda other: -other.stat().st_mtime)
        for old in others[KEPT[kind] - 1 :]:
            old.unlink()
        with replacing(path) as scratch:
            joblib.dump(made, scratch)
    return made
