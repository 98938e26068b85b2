"""Published datasets in the data folder. A receipt, written last, marks one as complete."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from cgrs_cli.console import log
from cgrs_cli.data.catalogue import Download
from cgrs_cli.data.location import can_write, data_folder, locked
from cgrs_cli.errors import CgrsError
from cgrs_cli.files import digest, replacing

RECEIPT = "receipt.json"


def home(dataset: Download) -> Path:
    return data_folder() / dataset.name


def paths(dataset: Download, folder: Path) -> list[Path]:
    return [folder / name for name in (*dataset.files, RECEIPT)]


def is_present(dataset: Download) -> bool:
    return all(path.is_file() for path in paths(dataset, home(dataset)))


@contextmanager
def opened(dataset: Download) -> Iterator[Path]:
    """The folder with the dataset's files, downloaded first if any is missing.

    An archive that lies in a read-only data folder is unpacked into a temporary one.
    """
    if not is_present(dataset) and not can_write(data_folder()):
        from cgrs_cli.data.unpack import locate

        if source := locate(dataset, data_folder()):
            with TemporaryDirectory() as scratch:
                _fill(dataset, source, Path(scratch, dataset.name))
                yield Path(scratch, dataset.name)
            return
    if not is_present(dataset):
        install(dataset)
    yield home(dataset)


def verify(dataset: Download, folder: Path) -> str:
    """Check the files against their receipt, and return the SHA-256 of what they came from."""
    if source_sha256 := _source_if_intact(dataset, folder):
        return source_sha256
    raise CgrsError(
        f"the files in {folder} have changed since they were downloaded. Restore them with "
        f"`cgrs download {dataset.name}`, or read an edited copy with dataset.path"
    )


def install(dataset: Download, source: Path | None = None) -> None:
    """Put checked files in place, from `source`, the mirror or the publisher. Intact ones stay."""
    from cgrs_cli.data.unpack import locate

    folder = home(dataset)
    if not can_write(data_folder()):
        if source is None and _source_if_intact(dataset, folder):
            return
        raise CgrsError(
            f"{dataset.name} cannot be put in {data_folder()}, which cannot be written. "
            "Set CGRS_DATA_DIR to a folder that can"
        )
    with locked(folder):
        if source is None and _source_if_intact(dataset, folder):
            return
        if source is None and not (folder / RECEIPT).exists():
            source = locate(dataset, data_folder())  # The user may have put it there.
        _fill(dataset, source, folder)
    log.info("Terms of %s: %s.\nCite: %s", dataset.name, dataset.terms, dataset.citation)


def _fill(dataset: Download, source: Path | None, folder: Path) -> None:
    from cgrs_cli.data.fetch import fetch
    from cgrs_cli.data.unpack import unpack

    staging = folder.with_name(f".partial.{dataset.name}")
    shutil.rmtree(staging, ignore_errors=True)
    staging.mkdir()
    try:
        source_sha256 = unpack(dataset, source or fetch(dataset, staging), staging)
        hashes = {name: digest(staging / name) for name in dataset.files}
        (folder / RECEIPT).unlink(missing_ok=True)
        for name in dataset.files:
            with replacing(folder / name) as scratch:
                (staging / name).replace(scratch)
        with replacing(folder / RECEIPT) as scratch:
            scratch.write_text(json.dumps({"source_sha256": source_sha256, "files": hashes}))
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _source_if_intact(dataset: Download, folder: Path) -> str | None:
    try:
        receipt = json.loads((folder / RECEIPT).read_bytes())
        intact = receipt["files"] == {name: digest(folder / name) for name in dataset.files}
        return receipt["source_sha256"] if intact else None
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return None
