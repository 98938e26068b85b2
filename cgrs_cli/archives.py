"""Arrays and JSON in one file, which is verified as it is read and can never run code."""

import json
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cgrs_cli.files import replacing


class Archive(NamedTuple):
    arrays: dict[str, np.ndarray]
    notes: dict[str, Any]
    """Plain values, as JSON holds them."""


def write_archive(path: Path, archive: Archive) -> None:
    """As a NumPy archive. The caller holds a lock if others may write the same file."""
    head = json.dumps({"arrays": _outline(archive.arrays), "notes": archive.notes}).encode()
    # Damage is found on reading, so there is no need to wait for the disk.
    with replacing(path, durable=False) as scratch, scratch.open("wb") as file:
        np.savez(file, np.frombuffer(head, np.uint8), *archive.arrays.values(), allow_pickle=False)


def read_archive(path: Path) -> Archive | None:
    """None if the file is missing, or damaged in any way. The zip's CRCs cover every byte read."""
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as saved:
            head = json.loads(saved["arr_0"].tobytes())
            arrays = {name: saved[f"arr_{at}"] for at, name in enumerate(head["arrays"], 1)}
        return Archive(arrays, head["notes"]) if _outline(arrays) == head["arrays"] else None
    except MemoryError:
        raise
    except Exception:  # Damage surfaces as many kinds of error, from zipfile and from NumPy.
        return None


def _outline(arrays: dict[str, np.ndarray]) -> dict[str, str]:
    """Types and shapes. An array whose header has shrunk is not read as far as its CRC."""
    return {name: f"{array.dtype} {array.shape}" for name, array in arrays.items()}
