"""Running an experiment: check it, do the tasks that are not yet done, and write the folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cgrs_cli.compute.threads import cores, parallel_map, threads
from cgrs_cli.config.loading import command_line
from cgrs_cli.config.schema import Config
from cgrs_cli.console import log
from cgrs_cli.experiment.checkpoints import Checkpoints
from cgrs_cli.experiment.checks import check_amount, check_point
from cgrs_cli.experiment.clock import Clock
from cgrs_cli.experiment.export import LIST_LENGTH, export_files
from cgrs_cli.experiment.fingerprints import fingerprint
from cgrs_cli.experiment.manifest import describe
from cgrs_cli.experiment.plan import Task, distinct, list_tasks, load_points
from cgrs_cli.experiment.tables import TABLES
from cgrs_cli.experiment.work import work_through
from cgrs_cli.files import replacing
from cgrs_cli.results.directory import ResultsFolder
from cgrs_cli.results.schema import FORMAT, MANIFEST


def plan(config: Config, jobs: int | None = None, export: bool = False) -> list[Task]:
    """Load the data, check all that can be checked, and list the work."""
    points = load_points(config)
    check_amount(points)
    for point in points:
        check_point(point, jobs or cores())
    return list_tasks(points, LIST_LENGTH if export else 0)


def run(
    config: Config,
    out: Path | None = None,
    jobs: int | None = None,
    export: bool = False,
    command: str | None = None,
) -> Path:
    """Carry out an experiment, or what is left of it, and return its results folder."""
    folder, clock = ResultsFolder(out or Path("results", config.name)), Clock()
    saved = Checkpoints(folder.work)
    with clock.timing("data"):
        tasks = plan(config, jobs, export)
    files = [*TABLES, *(export_files(tasks, saved) if export else [])]
    identity = _identity(config, tasks)
    with folder.claimed(), threads(jobs):
        # A plug-in may read more than its code, so its results are never taken as current.
        if folder.holds(identity, files) and not any(t.method.is_plugin for t in tasks):
            log.info(f"{folder.path} already holds these results.")
        else:
            folder.check_room(files)
            work_through(tasks, saved, clock)
            command = command or command_line(f"{config.name}.yaml", [], export)
            head = {"format": FORMAT, "fingerprint": identity, "command": command}
            with folder.publishing() as staged:
                with clock.timing("write"):
                    written = _write_files(staged, tasks, saved)
                manifest: dict[str, Any] = head | describe(config, tasks, saved)
                manifest |= {"timings": clock.report(), "files": written}
                _write(staged / MANIFEST, [json.dumps(manifest, indent=1, default=str), "\n"])
            for note in manifest["notes"]:
                log.warning(f"Note: {note}")
        saved.discard(tasks)
    return folder.path


def _identity(config: Config, tasks: list[Task]) -> str:
    """Of all that shows in the result files. Where the data lies, and `--export`, do not."""
    rows = [
        (
            task.point.data.description.name,
            task.point.variant.name,
            task.method.label,
            task.table_key,
        )
        for task in tasks
    ]
    return fingerprint(config.name, rows)


def _write_files(staged: Path, tasks: list[Task], saved: Checkpoints) -> list[str]:
    drawn = {t.panel_key for t in distinct(tasks, lambda t: t.panel_key) if saved.panel(t).ids}
    filled = [task for task in tasks if task.panel_key in drawn]
    parallel_map(lambda name: _write(staged / name, TABLES[name](filled, saved)), TABLES)
    exported = export_files(tasks, saved) if tasks[0].list_length else {}
    for name, text in exported.items():
        _write(staged / name, text())
    return [*TABLES, *exported]


def _write(path: Path, pieces: Iterable[str]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
