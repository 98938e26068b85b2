"""A results folder: one writer at a time, nothing half-written, nothing lost.

A run's files are written to a staging folder and then moved into place. The manifest, which lists
them, travels first under a passing name and takes its own name last. So a folder with a manifest is
whole, and a move that was cut short is finished by the next run.
"""

import json
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any

from filelock import FileLock, Timeout

from cgrs_cli.console import log
from cgrs_cli.errors import CgrsError
from cgrs_cli.results.checksums import is_intact
from cgrs_cli.results.schema import LISTING, MANIFEST, WORK

_MOVING = ".manifest.moving"
_REPORT_LIST = f"report/{LISTING}"


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.work = path / WORK
        self.record = self.work / "progress.json"
        self._lock = self.work / "lock"
        self._staged = self.work / "staged"
        self._earlier = path / "earlier"

    @contextmanager
    def claimed(self) -> Iterator[None]:
        """Hold the folder for this process. The lock dies with it, however it ends."""
        self.work.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(self._lock).acquire(timeout=1)  # `is_claimed` takes it for a moment.
        except Timeout:
            raise CgrsError(f"another run is writing {self.path}; wait, or use --out") from None
        with lock:
            for moving in self._earlier.glob(f"*/{_MOVING}"):
                _finish_move(self.path, moving.parent)
            if (self.path / _MOVING).exists():
                _finish_move(self._staged, self.path)
            yield

    def is_claimed(self) -> bool:
        """Whether a run holds the folder now. Only a reader who may write to it can tell."""
        if self._lock.is_file():
            try:
                FileLock(self._lock).acquire(timeout=0.1).lock.release()
            except OSError as error:
                return isinstance(error, Timeout)
        return False

    def holds(self, fingerprint: str, files: Iterable[str], export_depth: int) -> bool:
        """Whether these very results are here, finished and as they were written."""
        manifest, files = self.manifest(), list(files)
        sums = manifest.get("checksums", {})
        same = manifest.get("fingerprint") == fingerprint and set(files) <= set(sums)
        if not same or export_depth not in (0, manifest.get("export_depth")):
            return False
        for name in files:
            if not is_intact(self.path, name, sums):
                log.warning(
                    f"{self.path / name} is missing or has changed, so the run is repeated."
                )
                return False
        return True

    def check_room(self, files: Iterable[str]) -> None:
        """Refuse to write over a file that is not ours."""
        manifest = self.manifest()
        if not manifest and (self.path / MANIFEST).exists():
            raise CgrsError(
                f"{self.path / MANIFEST} is damaged or was not written by cgrs, so the files "
                "beside it are not known to be ours; move the folder, or use --out"
            )
        for name in sorted(set(files).difference(manifest.get("files", []))):
            if (self.path / name).exists():
                raise CgrsError(
                    f"{self.path / name} was not written by cgrs and would be overwritten; "
                    "move it, or use --out"
                )

    @contextmanager
    def publishing(self) -> Iterator[Path]:
        """Yield an empty folder to write to. Its files move into place once all are written."""
        shutil.rmtree(self._staged, ignore_errors=True)
        self._staged.mkdir()
        yield self._staged
        self._keep_aside()
        _move(self._staged, self.path)
        shutil.rmtree(self._staged)

    def _keep_aside(self) -> None:
        if self.manifest():
            made = datetime.fromtimestamp((self.path / MANIFEST).stat().st_mtime)
            names = (f"{made:%Y-%m-%d_%H%M%S}{f'_{n}' if n > 1 else ''}" for n in count(1))
            aside = next(self._earlier / n for n in names if not (self._earlier / n).exists())
            _move(self.path, aside)
            log.warning(f"The results that were in {self.path} are kept in {aside}")

    def whereabouts(self, manifest: dict[str, Any]) -> Path:
        """Where the results with this manifest are: still here, or kept aside."""
        for path in (self.path, *sorted(self._earlier.glob("*/"), reverse=True)):
            if ResultsFolder(path).manifest() == manifest:
                return path
        raise CgrsError(f"these results are no longer in {self.path}")

    def manifest(self) -> dict[str, Any]:
        """The manifest here, or nothing if there is none of ours."""
        try:
            manifest = json.loads((self.path / MANIFEST).read_bytes())
        except (FileNotFoundError, ValueError):
            return {}
        ours = isinstance(manifest, dict) and {"format", "fingerprint", "files"} <= manifest.keys()
        return manifest if ours else {}


def _move(source: Path, target: Path) -> None:
    target.mkdir(parents=True, exist_ok=True)
    (source / MANIFEST).replace(target / _MOVING)
    _finish_move(source, target)


def _finish_move(source: Path, target: Path) -> None:
    names = json.loads((target / _MOVING).read_bytes())["files"]
    if (source / _REPORT_LIST).exists():
        drawn = (source / _REPORT_LIST).read_text("utf-8").splitlines()
        names += [*(f"report/{name}" for name in drawn), _REPORT_LIST]
    for name in map(PurePosixPath, names):
        if not name.is_absolute() and ".." not in name.parts and (source / name).is_file():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (source / name).replace(target / name)
            for parent in name.parents[:-1]:
                with suppress(OSError):  # It still holds something.
                    (source / parent).rmdir()
    (target / _MOVING).replace(target / MANIFEST)
