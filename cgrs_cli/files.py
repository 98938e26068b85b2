"""Writing files so that a crash never leaves half of one."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def replacing(path: Path, durable: bool = True) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` once the block has finished.

    The scratch name is fixed, so that a rerun clears up after a killed process. Callers that may
    run side by side hold a lock. A `durable` file has reached the disk before it takes its name.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".partial.{path.name}")
    try:
        yield scratch
        if durable:
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        error.filename = error.filename or str(path)  # A full disk does not say where.
        raise
    finally:
        scratch.unlink(missing_ok=True)
