"""The source of a dataset is a file, or a folder whose Parquet files make one table."""

import hashlib
from pathlib import Path

from cgrs_cli.data import limits
from cgrs_cli.errors import CgrsError
from cgrs_cli.files import digest


def files_of(source: Path) -> list[Path]:
    """In a folder, names that start with '.' or '_' are notes, such as Spark's _SUCCESS."""
    if not source.is_dir():
        return [source]
    files = []
    for path in source.rglob("*"):
        if path.is_dir() or any(part[0] in "._" for part in path.relative_to(source).parts):
            continue
        if {".parquet", ".parq", ".pq"}.isdisjoint(path.suffixes):
            raise CgrsError(
                f"{source} is a folder, and {path.name} in it is not a .parquet file. "
                "Name the ratings file itself, or a folder of Parquet files alone"
            )
        files.append(path)
    if not files:
        raise CgrsError(f"{source} is a folder with no Parquet files. Name the ratings file itself")
    limits.check_size(source, sum(file.stat().st_size for file in files), limits.FILE_BYTES)
    return sorted(files)


def source_digest(source: Path) -> str:
    """The SHA-256 of a file, or of a folder's list of names and digests."""
    if not source.is_dir():
        return digest(source)
    listing = [(file.relative_to(source).as_posix(), digest(file)) for file in files_of(source)]
    return hashlib.sha256(ascii(listing).encode()).hexdigest()
