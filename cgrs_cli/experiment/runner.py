"""Running an experiment: check it, do the tasks that are not yet done, and write the folder."""

import json
import shlex
import time
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from cgrs_cli.compute.threads import cores, spread, threads
from cgrs_cli.console import log, progress
from cgrs_cli.errors import CgrsError
from cgrs_cli.evaluation.panel import Evaluation
from cgrs_cli.experiment.checkpoints import Checkpoints
from cgrs_cli.experiment.checks import check_amount, check_point
from cgrs_cli.experiment.config import Config
from cgrs_cli.experiment.export import LIST_LENGTH, export_files
from cgrs_cli.experiment.fingerprints import fingerprint
from cgrs_cli.experiment.folder import FORMAT, MANIFEST, ResultsFolder
from cgrs_cli.experiment.manifest import describe
from cgrs_cli.experiment.plan import Task, distinct, gather, list_tasks, load_points
from cgrs_cli.experiment.tables import TABLES
from cgrs_cli.files import replacing
from cgrs_cli.recommenders.recommender import Recommender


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
    folder, clock = ResultsFolder(out or Path("results", config.name)), _Clock()
    saved = Checkpoints(folder.work)
    with clock.timing("data"):
        tasks = plan(config, jobs, export)
    files = [*TABLES, *(export_files(tasks, saved) if export else [])]
    identity = _identity(config, tasks)
    with folder.claimed(), threads(jobs):
        # A plug-in may read more than its own file, so its results are never taken as current.
        if folder.holds(identity, files) and not any(t.method.is_plugin for t in tasks):
            log.info(f"{folder.path} already holds these results.")
        else:
            folder.make_room(files)
            _compute(tasks, saved, clock)
            head = {
                "format": FORMAT,
                "fingerprint": identity,
                "command": command or shlex.join(["cgrs", "run", f"{config.name}.yaml"]),
            }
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


def _compute(tasks: list[Task], saved: Checkpoints, clock: "_Clock") -> None:
    work = distinct(tasks, lambda task: task.key)
    left = [task for task in work if not saved.has(task.key)]
    if len(left) < len(work):
        log.info(f"Going on from {len(work) - len(left)} of {len(work)} finished tasks.")
    total = sum(task.point.group_count for task in left)
    with progress("Scoring", total, unit=" groups") as bar:
        for same_split in gather(left, lambda task: task.split_key):
            with clock.timing("split"):
                split = same_split[0].point.split(same_split[0].repeat)
            with clock.timing("groups"):
                for task in distinct(same_split, lambda task: task.panel_key):
                    saved.save_panel(task, task.draw_panel(split))
            for same_model in gather(same_split, lambda task: task.model_key):
                method = same_model[0].method
                bar.set_description(method.label)
                with clock.timing(f"fit {method.label}"):
                    fitted = Recommender(method).fit(split.train)
                for task in same_model:
                    config = task.point.config
                    evaluation = Evaluation(
                        split,
                        fitted.aggregating_as(task.method),
                        config.relevance,
                        config.cutoffs,
                        config.epsilons,
                        paper_sets=method.name == "cgrs",
                        list_length=task.list_length,
                        advance=bar.update,
                    )
                    with clock.timing(f"evaluate {task.method.label}"):
                        saved.save_result(task, *evaluation.of(saved.panel(task)), fitted.account)
                del fitted, evaluation  # Two large models may not fit side by side.


def _write_files(staged: Path, tasks: list[Task], saved: Checkpoints) -> list[str]:
    drawn = {t.panel_key for t in distinct(tasks, lambda t: t.panel_key) if saved.panel(t).ids}
    filled = [task for task in tasks if task.panel_key in drawn]
    if not filled:
        raise CgrsError(
            "no group has a relevant item: users have too few test items; "
            "lower split.train or groups.sizes, or use relevance: any"
        )
    spread(lambda name: _write(staged / name, TABLES[name](filled, saved)), TABLES)
    exported = export_files(tasks, saved) if tasks[0].list_length else {}
    for name, text in exported.items():
        _write(staged / name, text())
    return [*TABLES, *exported]


def _write(path: Path, pieces: Iterable[str]) -> None:
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as file:
        file.writelines(pieces)


class _Clock:
    def __init__(self) -> None:
        self._started = time.perf_counter()
        self._seconds: dict[str, float] = defaultdict(float)

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self._seconds[stage] += time.perf_counter() - start

    def report(self) -> dict[str, float]:
        seconds = {**self._seconds, "total": time.perf_counter() - self._started}
        return {stage: round(value, 3) for stage, value in seconds.items()}
