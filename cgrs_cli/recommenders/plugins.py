"""Researchers' own recommenders, named in a config as `module:Class`."""

import hashlib
import inspect
import pkgutil
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from cgrs_cli.errors import CgrsError, UsageError, suggest
from cgrs_cli.recommenders.settings import MethodSettings


def check_plugin(method: MethodSettings, folder: Path) -> None:
    """Import the class, from beside the config, the working folder or an installed package."""
    sys.path += [str(path) for path in (folder, Path.cwd()) if str(path) not in sys.path]
    with _blaming(method.name, UsageError):
        found = pkgutil.resolve_name(method.name)
        signature = inspect.signature(found)
    scores_groups = hasattr(found, "score_groups")
    if not hasattr(found, "fit") or not (scores_groups or hasattr(found, "score_users")):
        raise UsageError(f"{method.name} needs a method fit, and score_users or score_groups")
    if scores_groups and getattr(method, "aggregate", None):
        raise UsageError(f"{method.name} scores whole groups, so it takes no 'aggregate'")
    try:
        signature.bind(**method.options)
    except TypeError as error:
        keys = [*signature.parameters, "label", "aggregate"]
        unknown = [key for key in method.options if key not in keys]
        cause = f"unknown key '{unknown[0]}'; {suggest(unknown[0], keys)}" if unknown else error
        raise UsageError(f"{method.name}: {cause}") from None


def source_checksum(method: MethodSettings) -> str:
    """Of the file that defines the class, so that editing it outdates its results."""
    source = Path(inspect.getfile(pkgutil.resolve_name(method.name)))
    return hashlib.sha256(source.read_bytes()).hexdigest()


class Guarded:
    """A plug-in that is called by one thread at a time, and whose scores are checked."""

    def __init__(self, method: MethodSettings) -> None:
        self._name, self._lock = method.name, threading.Lock()
        with _blaming(self._name, CgrsError):
            self._model = pkgutil.resolve_name(method.name)(**method.options)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._model, name if name in _CALLS else f"no {name}")

        def call(*arguments: Any) -> Any:
            with self._lock, _blaming(self._name, CgrsError):
                result = member(*arguments)
                if name == "fit":
                    self._n_items = arguments[0].n_items
                return self._checked(result, len(arguments[0])) if "score" in name else result

        return call

    def _checked(self, result: Any, rows: int) -> np.ndarray:
        scores = np.array(
            result.toarray() if hasattr(result, "toarray") else result, float, order="C"
        )
        if scores.shape != (rows, self._n_items):
            raise ValueError(
                f"scores should have shape {(rows, self._n_items)}, not {scores.shape}"
            )
        if not np.isfinite(scores).all():
            raise ValueError("scores should be finite, with no NaN or infinity")
        return scores


_CALLS = ("fit", "score_users", "score_groups", "evidence")


@contextmanager
def _blaming(name: str, failure: type[CgrsError]) -> Iterator[None]:
    """Report a plug-in's error in one line, with the last place in its own file."""
    try:
        yield
    except Exception as error:
        module = name.partition(":")[0].rpartition(".")[2]
        frames = traceback.extract_tb(error.__traceback__)
        own = [frame for frame in frames if Path(frame.filename).stem == module]
        place = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        raise failure(f"{name} failed{place}: {type(error).__name__}: {error}") from error
