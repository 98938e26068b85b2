"""The data folder, which parallel jobs share."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from cgrs_cli.console import log


def data_folder() -> Path:
    return Path(os.environ.get("CGRS_DATA_DIR") or "datasets").expanduser()


def can_write(folder: Path) -> bool:
    """Whether files can be made in `folder`, which need not exist yet."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))
    return nearest.is_dir() and os.access(nearest, os.W_OK | os.X_OK)


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Be the only writer of `path`. The lock ends with the process, however that ends."""
    from filelock import FileLock, Timeout

    path.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(path.with_name(f".{path.name}.lock"))
    try:
        lock.acquire(timeout=1)
    except Timeout:
        log.info("Waiting for another job that is writing %s", path)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()
