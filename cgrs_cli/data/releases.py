"""GroupLens releases in the data folder. A receipt, written last, marks one as complete."""

import json
import shutil
from pathlib import Path

from cgrs_cli.console import log
from cgrs_cli.data.catalogue import Release
from cgrs_cli.data.location import data_folder, digest, locked
from cgrs_cli.errors import CgrsError
from cgrs_cli.files import replacing

RECEIPT = "receipt.json"


def home(release: Release) -> Path:
    return data_folder() / release.name


def is_present(release: Release) -> bool:
    return all(path.is_file() for path in _paths(release))


def ensure(release: Release) -> list[Path]:
    """The release's files, downloaded first if any is missing."""
    if not is_present(release):
        install(release)
    return _paths(release)


def verify(release: Release) -> str:
    """Check the files against their receipt, and return the SHA-256 of what they came from."""
    if source_sha256 := _source_if_intact(release):
        return source_sha256
    raise CgrsError(
        f"the files in {home(release)} have changed since they were downloaded. Restore them with "
        f"`cgrs download {release.name}`, or read an edited copy with dataset.path"
    )


def install(release: Release, source: Path | None = None) -> None:
    """Put checked files in place, from `source`, the mirror or GroupLens. Intact ones stay."""
    from cgrs_cli.data.fetch import fetch
    from cgrs_cli.data.unpack import locate, unpack

    folder = home(release)
    with locked(folder):
        if source is None and _source_if_intact(release):
            return
        if source is None and not (folder / RECEIPT).exists():
            source = locate(release, data_folder())  # The user may have put it there.
        staging = folder.with_name(f".partial.{release.name}")
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            source_sha256 = unpack(release, source or fetch(release, staging), staging)
            hashes = {name: digest(staging / name) for name in release.files}
            (folder / RECEIPT).unlink(missing_ok=True)
            for name in release.files:
                with replacing(folder / name) as scratch:
                    (staging / name).replace(scratch)
            with replacing(folder / RECEIPT) as scratch:
                scratch.write_text(json.dumps({"source_sha256": source_sha256, "files": hashes}))
        finally:
            shutil.rmtree(staging, ignore_errors=True)
    log.info("Terms of %s: %s.\nCite: %s", release.name, release.terms, release.citation)


def _paths(release: Release) -> list[Path]:
    return [home(release) / name for name in (*release.files, RECEIPT)]


def _source_if_intact(release: Release) -> str | None:
    folder = home(release)
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        intact = receipt["files"] == {name: digest(folder / name) for name in release.files}
        return receipt["source_sha256"] if intact else None
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None
