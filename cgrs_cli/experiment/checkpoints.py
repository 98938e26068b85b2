"""Finished pieces of work, kept on disk by key until the results are written."""

import json
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.experiment.plan import Task
from cgrs_cli.files import replacing
from cgrs_cli.protocol.groups import Groups
from cgrs_cli.protocol.panels import Panel


class Checkpoints(NamedTuple):
    """Each file appears whole or not at all, and its name is a hash of all that it depends on."""

    folder: Path

    def has(self, key: str) -> bool:
        return self._path(key).exists()

    def save_panel(self, task: Task, panel: Panel) -> None:
        indptr, members = panel.groups.members
        self._save(
            task.panel_key,
            indptr=indptr,
            members=members,
            seeds=panel.groups.seeds,
            ids=np.array(panel.ids, str),
            halves=panel.halves,
            redraws=np.array(panel.redraws),
        )

    def panel(self, task: Task) -> Panel:
        return _read_panel(self._path(task.panel_key))

    def save_result(
        self, task: Task, table: np.ndarray, lists: np.ndarray, account: dict[str, Any]
    ) -> None:
        self._save(task.key, table=table, lists=lists, account=np.array(json.dumps(account)))

    def result(self, task: Task, part: str) -> np.ndarray:
        """The `table`, `lists` or `account` of a finished task."""
        with np.load(self._path(task.key)) as saved:
            return saved[part]

    def account(self, task: Task) -> dict[str, Any]:
        return json.loads(self.result(task, "account").item())

    def discard(self, tasks: Iterable[Task]) -> None:
        for key in {key for task in tasks for key in (task.key, task.panel_key)}:
            self._path(key).unlink(missing_ok=True)

    def _path(self, key: str) -> Path:
        return self.folder / f"{key}.npz"

    def _save(self, key: str, **arrays: np.ndarray) -> None:
        with replacing(self._path(key)) as scratch, scratch.open("wb") as file:
            np.savez(file, allow_pickle=False, **arrays)


@lru_cache(40)
def _read_panel(path: Path) -> Panel:
    with np.load(path) as saved:
        groups = Groups(Rows(saved["indptr"], saved["members"]), saved["seeds"])
        return Panel(groups, saved["ids"].tolist(), saved["halves"], int(saved["redraws"]))
