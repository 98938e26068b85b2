"""Doing one job: fit a model to a split, and evaluate it on each kind and size of group."""

from collections.abc import Callable, Iterator

from cgrs_cli.archives import Archive
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.evaluation.evaluate import Evaluation
from cgrs_cli.experiment.plan import Job, Task, gather
from cgrs_cli.experiment.records import Outcome, Roster
from cgrs_cli.experiment.score_inputs import check_unchanged
from cgrs_cli.experiment.workspace import Workspace
from cgrs_cli.protocol.cases import Halves
from cgrs_cli.recommenders.scorer import Scorer

_SMALL_TASK = 4_000_000
"""Groups × items. Such a task is too short to be worth sharing between threads."""
_FEWEST_TOGETHER, _MOST_TOGETHER = 4, 16


def run_job(
    job: Job, workspace: Workspace, advance: Callable[[int], object] = lambda groups: None
) -> Iterator[tuple[str, Archive]]:
    """Yield each piece of work with its key, as soon as it is done.

    A task gives its roster and then its outcome. `advance` hears of the groups as they are scored.
    """
    clock, first = workspace.clock, job.tasks[0]
    train, fitted = workspace.split(first).train, None

    def cases_of(task: Task) -> tuple[Task, Halves, Halves | None]:
        return task, workspace.tested(task), workspace.calibrating(task)

    def evaluate(work: tuple[Task, Halves, Halves | None]) -> Outcome:
        task, tested, calibrating = work
        if fitted is None or not tested.ids:
            return Outcome.of_no_groups()
        scorer = fitted.aggregating_as(task.method)
        return Outcome.of(
            _evaluation(task).of(scorer, tested, calibrating, advance), fitted.fit_info
        )

    for tasks in _rounds(job, train.n_items):
        with clock.timing("groups"):
            cases = parallel_map(cases_of, tasks)
        if fitted is None and any(tested.ids for _, tested, _ in cases):
            with clock.timing(f"fit {first.method.label}"):
                fitted = Scorer.fitted(first.method, train).score_ahead(train)
                check_unchanged(first)
        with clock.timing(f"evaluate {tasks[0].method.label}"):
            outcomes = parallel_map(evaluate, cases)
        for (task, tested, _), outcome in zip(cases, outcomes, strict=True):
            yield task.cases_key, Roster.of(tested).to_archive()
            yield task.key, outcome.to_archive()


def _rounds(job: Job, n_items: int) -> Iterator[list[Task]]:
    """The tasks to do side by side, a thread each. A task that is alone gets every thread."""
    for tasks in gather(job.tasks, lambda task: (task.point, task.method.label)):
        small = tasks[0].point.group_count * n_items <= _SMALL_TASK
        if small and len(tasks) >= _FEWEST_TOGETHER:
            tasks = tasks[::-1]  # The largest groups go first, so that the threads end together.
            yield from (tasks[piece] for piece in slices(len(tasks), _MOST_TOGETHER))
        else:
            yield from ([task] for task in tasks)


def _evaluation(task: Task) -> Evaluation:
    point, config = task.point, task.point.config
    return Evaluation(
        config.cutoffs,
        point.promises,
        point.by,
        graded=config.ratings.gain == "graded",
        listed=point.listing is not None,
        export_depth=task.export_depth,
    )
