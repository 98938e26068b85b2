"""Telling whether a result file is still what its run wrote."""

from collections.abc import Mapping
from pathlib import Path

from cgrs_cli.errors import CgrsError
from cgrs_cli.files import digest


def is_intact(folder: Path, name: str, checksums: Mapping[str, str]) -> bool:
    """`checksums` is the manifest's. Format 1 has none, so there the file need only exist."""
    path = folder / name
    return path.is_file() and (name not in checksums or digest(path) == checksums[name])


def verified(folder: Path, name: str, checksums: Mapping[str, str]) -> Path:
    """The path of a result file, unless that is missing or has changed."""
    if not is_intact(folder, name, checksums):
        state = "has changed since its run wrote it" if (folder / name).exists() else "is missing"
        raise CgrsError(f"{folder / name} {state}; copy it again, or repeat the run")
    return folder / name
