"""Running an experiment: check it, do the jobs that are not yet done, and write the folder."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from cgrs_cli.compute.threads import cores, parallel_map, threads
from cgrs_cli.config.loading import command_line
from cgrs_cli.config.schema import Config
from cgrs_cli.config.sweep import variants
from cgrs_cli.console import log, progress
from cgrs_cli.errors import CgrsError
from cgrs_cli.experiment.checkpoints import Checkpoints
from cgrs_cli.experiment.checks import check_amount, check_point
from cgrs_cli.experiment.export import Export
from cgrs_cli.experiment.jobs import run_job
from cgrs_cli.experiment.manifest import describe
from cgrs_cli.experiment.plan import Point, Task, distinct, gather, list_jobs, list_tasks
from cgrs_cli.experiment.tables import Tables
from cgrs_cli.experiment.workspace import Workspace
from cgrs_cli.files import replacing
from cgrs_cli.fingerprints import fingerprint
from cgrs_cli.results.checksums import checksum
from cgrs_cli.results.directory import ResultsFolder
from cgrs_cli.results.schema import COLUMNS, FORMAT, MANIFEST


def plan(
    config: Config, workspace: Workspace, jobs: int | None = None, export_depth: int = 0
) -> list[Task]:
    """Load the data, check all that can be checked, and list the work."""
    points = [Point.of(variant, workspace.data(variant.config)) for variant in variants(config)]
    check_amount(points)
    for point in points:
        check_point(point, workspace.data(point.config), jobs or cores(), export_depth)
    return list_tasks(points, export_depth)


def run(
    config: Config,
    out: Path | None = None,
    jobs: int | None = None,
    export_depth: int = 0,
    command: str | None = None,
) -> Path:
    """Carry out an experiment, or what is left of it, and return its results folder."""
    folder, workspace = ResultsFolder(out or Path("results", config.name)), Workspace()
    saved, tasks = Checkpoints(folder.work), plan(config, workspace, jobs, export_depth)
    exported = Export(saved, workspace).files(tasks) if export_depth else {}
    files, identity = [*COLUMNS, *exported], _identity(config, tasks)
    with folder.claimed(), threads(jobs):
        # A plug-in may read more than its code, so its results are never taken as current.
        current = not any(task.method.is_plugin for task in tasks)
        if current and folder.holds(identity, files, export_depth):
            log.info(f"{folder.path} already holds these results.")
        else:
            folder.check_room(files)
            _work_through(tasks, saved, workspace)
            tables = Tables(_with_groups(tasks, saved), saved, workspace)
            manifest: dict[str, Any] = {
                "format": FORMAT,
                "fingerprint": identity,
                "command": command or command_line(f"{config.name}.yaml", [], export_depth, out),
                "export_depth": export_depth,
            }
            with folder.publishing() as staged:
                with workspace.clock.timing("write"):
                    sums = parallel_map(
                        lambda name: _write(staged / name, tables.text(name)), COLUMNS
                    )
                    sums += [_write(staged / name, text()) for name, text in exported.items()]
                manifest |= describe(config, tasks, saved) | {"timings": workspace.clock.report()}
                manifest |= {"files": files, "checksums": dict(zip(files, sums, strict=True))}
                _write(staged / MANIFEST, [json.dumps(manifest, indent=1, default=str), "\n"])
            for note in manifest["notes"]:
                log.warning(f"Note: {note}")
        saved.discard(tasks)
    return folder.path


def _work_through(tasks: list[Task], saved: Checkpoints, workspace: Workspace) -> None:
    work = distinct(tasks, lambda task: task.key)
    left = [task for task in work if not saved.is_done(task)]
    if len(left) < len(work):
        log.info(f"Going on from {len(work) - len(left)} of {len(work)} finished tasks.")
    with progress("Scoring", sum(task.point.group_count for task in left), unit=" groups") as bar:
        for job in list_jobs(left):
            bar.set_description(job.tasks[0].method.label)
            for key, archive in run_job(job, workspace, bar.update):
                saved.save(key, archive)


def _with_groups(tasks: list[Task], saved: Checkpoints) -> list[Task]:
    """The tasks that had any groups. A split in which none had is refused."""
    filled = {t.cases_key for t in distinct(tasks, lambda t: t.cases_key) if saved.roster(t).ids}
    for same_split in gather(tasks, lambda task: task.split_key):
        if filled.isdisjoint(task.cases_key for task in same_split):
            raise CgrsError(
                "no group has a relevant item: users have too few test items; "
                "lower split.train or groups.sizes, or use relevance: any"
            )
    return [task for task in tasks if task.cases_key in filled]


def _identity(config: Config, tasks: list[Task]) -> str:
    """Of all that shows in the result files. Where the data lies, and `--export`, do not."""
    rows = [
        (task.point.description.name, task.point.variant.name, task.method.label, task.table_key)
        for task in tasks
    ]
    return fingerprint(config.name, rows)


def _write(path: Path, pieces: Iterable[str]) -> str:
    """Returns the file's checksum."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)
    return checksum(path)
