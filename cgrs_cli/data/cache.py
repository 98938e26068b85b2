"""Prepared datasets on disk: one NumPy archive each, whose CRCs reveal any damage."""

import hashlib
import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np

from cgrs_cli import __version__
from cgrs_cli.data.interactions import Description, Interactions
from cgrs_cli.data.location import data_folder, digest
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.files import replacing

FORMAT = 4
"""Raise this when the same files and settings come to give other contents."""
HASHED_BYTES = 64 << 20
_ARRAYS = ("indptr", "items", "times", "held_out")
_LISTS = ("user_ids", "item_ids", "titles")


def place(settings: DatasetSettings) -> Path:
    """Each choice of settings has one file, so an edit of the data replaces what it outdates."""
    chosen = settings.model_dump() | {"name": settings.label}
    key = json.dumps(chosen, sort_keys=True, default=lambda path: str(path.resolve()))
    stem = "".join(mark if mark.isascii() and mark.isalnum() else "-" for mark in settings.label)
    name = f"{stem[:40]}-{hashlib.sha256(key.encode()).hexdigest()[:16]}.npz"
    return data_folder() / "prepared" / name


def stamp(sources: list[Path]) -> str:
    """Changes whenever a source does: by its content, or for a large file by its metadata."""
    marks: list[object] = [FORMAT, __version__]
    for source in sources:
        status = source.stat()
        if status.st_size <= HASHED_BYTES:
            marks.append(digest(source))
        else:
            marks.append([status.st_size, status.st_mtime_ns, status.st_ctime_ns])
    return json.dumps(marks)


def read(path: Path, expected_stamp: str) -> Interactions | None:
    """The prepared dataset, or None if it is missing, out of date or damaged."""
    try:
        with path.open("rb") as file, np.load(file) as archive:
            notes = json.loads(archive["notes"].tobytes())
            if notes["stamp"] != expected_stamp:
                return None
            arrays = {name: archive[name] for name in notes["arrays"]}
    except MemoryError:
        raise
    except Exception:  # Damage surfaces as many kinds of error, from zipfile and from NumPy.
        return None
    if _outline(arrays) != notes["arrays"]:
        return None
    fields: dict[str, Any] = {name: arrays.get(name) for name in _ARRAYS}
    fields |= {name: notes[name] for name in _LISTS}
    return Interactions(**fields, description=Description(**notes["description"]))


def write(path: Path, current_stamp: str, data: Interactions) -> None:
    arrays = {name: array for name in _ARRAYS if (array := getattr(data, name)) is not None}
    notes = {name: getattr(data, name) for name in _LISTS} | {
        "stamp": current_stamp,
        "arrays": _outline(arrays),
        "description": asdict(data.description),
    }
    with replacing(path) as scratch:
        np.savez(scratch, notes=np.frombuffer(json.dumps(notes).encode(), np.uint8), **arrays)


def _outline(arrays: dict[str, np.ndarray]) -> dict[str, str]:
    """Types and shapes. An array whose header has shrunk is not read as far as its CRC."""
    return {name: f"{array.dtype} {array.shape}" for name, array in arrays.items()}
