"""Doing the tasks that have no checkpoint yet: one split at a time, one fitted model at a time."""

from collections.abc import Callable

from cgrs_cli.console import log, progress
from cgrs_cli.errors import CgrsError
from cgrs_cli.evaluation.panel import Evaluation
from cgrs_cli.experiment.checkpoints import Checkpoints
from cgrs_cli.experiment.clock import Clock
from cgrs_cli.experiment.plan import Task, distinct, gather
from cgrs_cli.protocol.split import Split
from cgrs_cli.recommenders.recommender import Recommender


def work_through(tasks: list[Task], saved: Checkpoints, clock: Clock) -> None:
    work = distinct(tasks, lambda task: task.key)
    left = {task for task in work if not saved.has(task.key)}
    if len(left) < len(work):
        log.info(f"Going on from {len(work) - len(left)} of {len(work)} finished tasks.")
    total = sum(task.point.group_count for task in left)
    with progress("Scoring", total, unit=" groups") as bar:
        for same_split in gather(work, lambda task: task.split_key):
            if left.isdisjoint(same_split):
                continue
            with clock.timing("split"):
                split = same_split[0].point.split(same_split[0].repeat)
            with clock.timing("groups"):
                _draw_panels(split, same_split, saved)
            for same_model in gather(filter(left.__contains__, same_split), lambda t: t.model_key):
                bar.set_description(same_model[0].method.label)
                _fit_and_evaluate(split, same_model, saved, clock, bar.update)


def _draw_panels(split: Split, tasks: list[Task], saved: Checkpoints) -> None:
    found = 0
    for task in distinct(tasks, lambda task: task.panel_key):
        panel = task.draw_panel(split)
        saved.save_panel(task, panel)
        found += len(panel.ids)
    if not found:
        raise CgrsError(
            "no group has a relevant item: users have too few test items; "
            "lower split.train or groups.sizes, or use relevance: any"
        )


def _fit_and_evaluate(
    split: Split,
    tasks: list[Task],
    saved: Checkpoints,
    clock: Clock,
    advance: Callable[[int], object],
) -> None:
    with clock.timing(f"fit {tasks[0].method.label}"):
        fitted = Recommender(tasks[0].method).fit(split.train)
    for task in tasks:
        config = task.point.config
        evaluation = Evaluation(
            split,
            fitted.aggregating_as(task.method),
            config.relevance,
            config.cutoffs,
            config.epsilons,
            paper_sets=task.method.name == "cgrs",
            list_length=task.list_length,
            advance=advance,
        )
        with clock.timing(f"evaluate {task.method.label}"):
            saved.save_result(task, *evaluation.of(saved.panel(task)), fitted.account)
