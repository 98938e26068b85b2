"""Doing one job: fit a model to a split, and evaluate it on each kind and size of group."""

from collections.abc import Callable, Iterator

from cgrs_cli.archives import Archive
from cgrs_cli.evaluation.evaluate import Evaluation
from cgrs_cli.experiment.plan import Job, Task
from cgrs_cli.experiment.records import Outcome, Roster
from cgrs_cli.experiment.score_inputs import check_unchanged
from cgrs_cli.experiment.workspace import Workspace
from cgrs_cli.recommenders.scorer import Scorer


def run_job(
    job: Job, workspace: Workspace, advance: Callable[[int], object] = lambda groups: None
) -> Iterator[tuple[str, Archive]]:
    """Yield each piece of work with its key, as soon as it is done.

    A task gives its roster and then its outcome. `advance` hears of the groups as they are scored.
    """
    clock, fitted = workspace.clock, None
    for task in job.tasks:
        tested, calibrating = workspace.tested(task), workspace.calibrating(task)
        yield task.cases_key, Roster.of(tested).to_archive()
        outcome = Outcome.of_no_groups()
        if tested.ids:
            if fitted is None:
                train = workspace.split(task).train
                with clock.timing(f"fit {task.method.label}"):
                    fitted = Scorer.fitted(task.method, train).score_ahead(train)
                    check_unchanged(task)
            with clock.timing(f"evaluate {task.method.label}"):
                scorer = fitted.aggregating_as(task.method)
                measured = _evaluation(task).of(scorer, tested, calibrating, advance)
            outcome = Outcome.of(measured, fitted.fit_info)
        yield task.key, outcome.to_archive()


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
