"""Fitted models on disk. Their arrays are mapped, not copied, so even a large one opens quickly.

A file holds a signature, the length of a JSON header, that header, the arrays, and a checksum of
all that comes before. The checksum is verified on every reading.
"""

import json
import mmap
import os
import re
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from math import prod
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from xxhash import xxh3_128

from cgrs_cli.console import log
from cgrs_cli.data.location import data_folder, locked
from cgrs_cli.files import replacing
from cgrs_cli.serving.packing import pack, unpack

KEPT_BYTES = 5_000_000_000
"""Before a file is added, the longest unused go until the rest fit in this."""

_SIGNATURE = b"cgrs arrays 1\r\n\0"
_OUR_NAME = re.compile(r"[0-9a-f]{32}\.arrays")
_HEADER_START = len(_SIGNATURE) + 8
_CHECKSUM_BYTES = 16
_ALIGNMENT = 64

Stored = TypeVar("Stored")
_in_use: set[Path] = set()
"""What this process has asked for. It stays, or a model past the limit would never be kept."""


def stored(key: str, build: Callable[[], Stored]) -> Stored:
    """What `build` makes, from disk if it was made before. `key` is a fingerprint."""
    path = data_folder() / "models" / f"{key}.arrays"
    _in_use.add(path)
    try:
        found = _read(path, key)
    except OSError:
        pass
    except MemoryError:
        raise
    except Exception:  # A file that we did not write as it stands can fail in any way.
        log.warning("%s is damaged, so it is made again", path)
    else:
        with suppress(OSError):
            os.utime(path)
        return found
    made = build()
    try:
        with locked(path.parent):
            _make_room(path.parent)
            _write(path, key, made)
    except OSError as error:
        _say_once(path.parent, error.strerror)
    return made


@cache
def _say_once(folder: Path, cause: str | None) -> None:
    log.info("Going without a cache, since %s cannot be written (%s)", folder, cause)


def _write(path: Path, key: str, value: Any) -> None:
    tree, arrays = pack(value)
    layouts = [(array.dtype.str, array.shape, np.isfortran(array)) for array in arrays]
    header = json.dumps({"key": key, "arrays": layouts, "tree": tree}).encode()
    checksum = xxh3_128()
    with replacing(path, durable=False) as scratch, scratch.open("wb") as file:

        def add(content: Any) -> None:
            for part in (content, bytes(-(file.tell() + len(content)) % _ALIGNMENT)):
                checksum.update(part)
                file.write(part)

        add(_SIGNATURE + len(header).to_bytes(8, "little") + header)
        for array in arrays:
            add(array.ravel("A").view(np.uint8).data)
        file.write(checksum.digest())


def _read(path: Path, key: str) -> Any:
    with path.open("rb") as file:
        content = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    if xxh3_128(content[:-_CHECKSUM_BYTES]).digest() != content[-_CHECKSUM_BYTES:]:
        raise ValueError("the checksum differs")
    end = _HEADER_START + int.from_bytes(content[len(_SIGNATURE) : _HEADER_START], "little")
    header, arrays = json.loads(bytes(content[_HEADER_START:end])), []
    if header["key"] != key:
        raise ValueError("this is another model")
    for dtype, shape, by_columns in header["arrays"]:
        start = end + -end % _ALIGNMENT
        flat = np.frombuffer(content, dtype, prod(shape), start)
        arrays.append(flat.reshape(shape, order="F" if by_columns else "C"))
        end = start + flat.nbytes
    return unpack(header["tree"], arrays)


def _make_room(folder: Path) -> None:
    """Only a file with both our kind of name and our signature is counted, or ever removed."""
    named = [path for path in folder.glob("*.arrays") if _OUR_NAME.fullmatch(path.name)]
    statuses = {path: path.lstat() for path in named}
    if sum(status.st_size for status in statuses.values()) <= KEPT_BYTES:
        return
    total = 0
    for path in sorted(filter(_is_signed, named), key=lambda path: -statuses[path].st_mtime):
        total += statuses[path].st_size
        if total > KEPT_BYTES and path not in _in_use:
            path.unlink()


def _is_signed(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(_SIGNATURE)) == _SIGNATURE
