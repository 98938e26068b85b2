"""Prepared datasets on disk: one NumPy archive each, whose CRCs reveal any damage."""

import hashlib
import json
from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import TypeVar

from cgrs_cli import __version__
from cgrs_cli.archives import read_archive, write_archive
from cgrs_cli.console import log
from cgrs_cli.data.location import data_folder, locked
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.data.sources import files_of, source_digest

FORMAT = 17
"""Raise this when the same files and settings give other contents, or a class gains a field."""
HASHED_BYTES = 64 << 20
Prepared = TypeVar("Prepared")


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
        files = {str(file.relative_to(source)): file.stat() for file in files_of(source)}
        if sum(status.st_size for status in files.values()) <= HASHED_BYTES:
            marks.append(source_digest(source))
        else:
            marks.append({f: [s.st_size, s.st_mtime_ns, s.st_ctime_ns] for f, s in files.items()})
    return json.dumps(marks)


def of_groups(of_dataset: Path, files: list[Path]) -> Path:
    """Listed groups are kept beside the prepared dataset that they extend."""
    key = repr([str(path.resolve()) for path in files]).encode()
    return of_dataset.with_stem(f"{of_dataset.stem}-groups-{hashlib.sha256(key).hexdigest()[:16]}")


def cached(path: Path, current_stamp: str, build: Callable[[], Prepared]) -> Prepared:
    """What is stored under this stamp, or else what `build` makes, which is stored if it can be."""

    def read() -> Prepared | None:
        stored = read_archive(path)
        return stored[1] if stored and stored[0] == current_stamp else None

    if prepared := read():
        return prepared
    go_without = partial(log.info, "Going without a cache, since %s cannot be written (%s)")
    with ExitStack() as stack:
        try:
            stack.enter_context(locked(path))
        except OSError as error:
            go_without(path.parent, error.strerror)
            return build()
        if prepared := read():  # Another job made it while this one waited.
            return prepared
        prepared = build()
        try:
            write_archive(path, (current_stamp, prepared))
        except OSError as error:
            go_without(path.parent, error.strerror)
        return prepared
