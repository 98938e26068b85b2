"""What can be known to fail from a config and its data, before any long work."""

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.console import log
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.errors import UsageError
from cgrs_cli.evaluation.half import KEPT_BYTES
from cgrs_cli.evaluation.rankings import SHORT_CUTOFF
from cgrs_cli.experiment.plan import Point
from cgrs_cli.recommenders.needs import check_data, check_memory, need_ratings, need_times

MAX_RESULT_ROWS = 200_000_000
MAX_TASKS = 100_000


def check_amount(points: list[Point]) -> None:
    tasks = [p.config.repeats * len(p.config.methods) * len(p.cells) for p in points]
    rows = sum(count * point.group_count for count, point in zip(tasks, points, strict=True))
    if sum(tasks) > MAX_TASKS:
        raise UsageError(
            f"{sum(tasks):,} tasks are past the limit of {MAX_TASKS:,}; a task is one method on "
            "one kind and size of group, so run fewer repeats, sizes, methods or sweep points"
        )
    if rows > MAX_RESULT_ROWS:
        raise UsageError(
            f"{rows:,} rows of per-group results are past the limit of {MAX_RESULT_ROWS:,}; "
            "lower groups.count or repeats, or run fewer sizes, methods or sweep points"
        )


def check_point(point: Point, data: Interactions, jobs: int, export_depth: int) -> None:
    _check_split(point, data)
    _check_ratings(point, data)
    largest = _check_drawn(point, data) if data.groups is None else _check_listed(point, data)
    needs = _evaluation_bytes(point, data, largest, export_depth)
    for method in point.config.methods:
        check_data(data, method)
        check_memory(data, method, largest, jobs, needs)


def _check_split(point: Point, data: Interactions) -> None:
    config, groups = point.config, data.groups
    own, kind = groups.train if groups else None, config.split.kind
    if kind == "global-time" or (kind == "temporal" and own is None):
        need_times(data, f"split.kind: {kind}")
    if own is not None and own.times is None and kind in ("temporal", "global-time"):
        raise UsageError(f"the groups' own items have no times, so split.kind cannot be {kind}")
    if own is not None and config.dataset.test:
        raise UsageError(
            "groups with items of their own are tested by groups.test, not dataset.test"
        )
    unused = config.split.model_dump(include={"train", "step"}, exclude_defaults=True)
    if groups and groups.test and unused:
        raise UsageError(f"the groups have a test file, so split.{min(unused)} has no effect")
    if config.candidates == "listed" and (not groups or groups.negatives is None):
        raise UsageError("candidates: listed needs groups.negatives")
    if config.candidates == "listed" and config.split.validation:
        raise UsageError("validation data has no listed negatives; use candidates: group-unseen")


def _check_ratings(point: Point, data: Interactions) -> None:
    settings, groups = point.config.ratings, data.groups
    if not (asked := settings.model_dump(exclude_defaults=True)):
        return
    what = f"ratings.{next(iter(asked))}"
    need_ratings(data, what)
    own = [part.ratings for part in (groups.train, groups.test) if part] if groups else []
    for ratings in own or [data.ratings]:
        if ratings is None:
            raise UsageError(f"the groups' own items have no ratings, so {what} cannot be used")
        if settings.like is not None and ratings.max() < np.float32(settings.like):
            raise UsageError(f"no rating reaches ratings.like: the highest is {ratings.max():g}")
        if settings.gain == "graded" and ratings.min() < 0:
            raise UsageError("ratings.gain: graded takes ratings as gains, and some are negative")


def _check_drawn(point: Point, data: Interactions) -> int:
    """Returns the size of the largest group."""
    config, population = point.config, len(data.user_ids)
    if data.held_out is not None:
        population = int(np.count_nonzero(Rows(data.indptr, data.items).totals(~data.held_out)))
    elif config.split.kind == "global-time":
        population = len(point.split(data, config.repeats - 1).train.population)
    if (largest := config.groups.sizes[-1]) > population // 2:
        raise UsageError(
            f"groups.sizes: {largest} is more than half of the {population:,} users with "
            "training items, and each group is drawn within one half"
        )
    return largest


def _check_listed(point: Point, data: Interactions) -> int:
    """Returns the size of the largest group."""
    assert data.groups is not None
    drawn = {"kinds", "sizes", "count"}
    if unused := point.config.groups.model_dump(include=drawn, exclude_defaults=True):
        log.warning(f"The groups are listed, so {', '.join(unused)} will not be used.")
    if point.config.calibration.kind:
        raise UsageError("calibration.kind is for groups that are drawn, and these are listed")
    return int(data.groups.members.lengths.max())


def _evaluation_bytes(
    point: Point, data: Interactions, largest: int, export_depth: int
) -> dict[str, int]:
    """Roughly what measuring takes, by how to lower each part."""
    config, items, count = point.config, len(data.item_ids), point.group_count
    members = count * largest if data.groups is None else len(data.groups.members.values)
    test_items = members * (len(data.items) // (2 * len(data.user_ids)) + 1)
    levels = len(config.epsilons) * len(point.promises.guarantees)
    depth = min(config.cutoffs[-1], SHORT_CUTOFF)
    return {
        "lower groups.count": 120 * test_items + min(KEPT_BYTES, 4 * count * items),
        "list fewer cutoffs or epsilons": (members + 5 * count)
        * (50 * len(config.cutoffs) + 40 * levels)
        + 40 * count * depth,
        "lower --export-depth": 20 * count * min(export_depth, items),
    }
