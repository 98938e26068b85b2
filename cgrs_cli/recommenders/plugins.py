"""Researchers' own recommenders, named in a config as `module:Class`."""

import hashlib
import inspect
import pkgutil
import sys
import threading
import traceback
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from cgrs_cli.errors import CgrsError, UsageError, suggest
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.settings import MethodSettings


def check_plugin(method: MethodSettings, folder: Path) -> None:
    """Import the class, from beside the config, the working folder or an installed package."""
    sys.path += [str(path) for path in (folder, Path.cwd()) if str(path) not in sys.path]
    with _blaming(method.name, UsageError):
        found = pkgutil.resolve_name(method.name)
        signature = inspect.signature(found)
    beside = folder.joinpath(*method.name.partition(":")[0].split(".")).with_suffix(".py")
    if beside.is_file() and beside.resolve() != _source(method):
        raise UsageError(f"{beside} has the name of a module in use, {_source(method)}; rename one")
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
    """Of the Python files beside and just below the plug-in's, so that an edit outdates its work.

    A class with no file, as in a notebook, is never the same twice.
    """
    source = _source(method)
    if source is None:
        return uuid.uuid4().hex
    files = sorted([*source.parent.glob("*.py"), *source.parent.glob("*/*.py")])
    return hashlib.sha256(
        b"".join(path.read_bytes() for path in files if path.is_file())
    ).hexdigest()


def _source(method: MethodSettings) -> Path | None:
    file = getattr(sys.modules[method.name.partition(":")[0]], "__file__", None)
    return Path(file).resolve() if file and Path(file).is_file() else None


class Guarded:
    """A plug-in with its own copy of the data, called once at a time, its answers checked."""

    def __init__(self, method: MethodSettings) -> None:
        self._name, self._lock = method.name, threading.Lock()
        with _blaming(self._name, CgrsError):
            self._model = pkgutil.resolve_name(method.name)(**method.options)
        for call in ("score_users", "score_groups", "evidence"):
            if hasattr(self._model, call):
                setattr(self, call, partial(self._ask, call))

    def fit(self, train: Histories) -> None:
        self._n_items = train.n_items
        with _blaming(self._name, CgrsError):
            self._model.fit(deepcopy(replace(train)))

    def _ask(self, call: str, *arguments: Any) -> np.ndarray:
        shape = (*map(len, arguments), self._n_items)[:2]
        with self._lock, _blaming(self._name, CgrsError):
            answer = getattr(self._model, call)(*deepcopy(arguments))
            values = np.array(
                answer.toarray() if hasattr(answer, "toarray") else answer, float, order="C"
            )
            if values.shape != shape:
                raise ValueError(f"{call} should give the shape {shape}, not {values.shape}")
            if not np.isfinite(values).all():
                raise ValueError(f"{call} should give finite values, with no NaN or infinity")
        return values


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
