"""What can be known to fail from a config and its data, before any long work."""

from collections.abc import Iterable
from pathlib import Path

import numpy as np
import psutil

from cgrs_cli.compute.rows import Rows
from cgrs_cli.console import log
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.errors import CgrsError, UsageError
from cgrs_cli.evaluation.panel import KEPT_BYTES
from cgrs_cli.experiment.plan import Point
from cgrs_cli.protocol.settings import SplitSettings
from cgrs_cli.recommenders.recommender import Recommender, batch_length
from cgrs_cli.recommenders.settings import MethodSettings

MAX_RESULT_ROWS = 200_000_000
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def check_point(point: Point, jobs: int) -> None:
    config = point.config
    check_times(point.data, config.split, config.methods)
    if point.listed is None:
        largest, population = config.groups.sizes[-1], _population(point)
        if largest > population // 2:
            raise UsageError(
                f"groups.sizes: {largest} is more than half of the {population:,} users with "
                "training items, and each group is drawn within one half"
            )
    else:
        largest = max(map(len, point.listed.values()))
        if unused := config.groups.model_dump(exclude={"file"}, exclude_defaults=True):
            log.warning(f"groups.file lists the groups, so {', '.join(unused)} will not be used.")
    for method in config.methods:
        check_memory(point.data, method, largest, point.group_count, jobs)


def check_amount(points: list[Point]) -> None:
    rows = sum(
        p.config.repeats * len(p.config.methods) * len(p.cells) * p.group_count for p in points
    )
    if rows > MAX_RESULT_ROWS:
        raise UsageError(
            f"{rows:,} rows of per-group results are past the limit of {MAX_RESULT_ROWS:,}; "
            "lower groups.count or repeats, or run fewer sizes, methods or sweep points"
        )


def check_times(
    data: Interactions, split: SplitSettings, methods: Iterable[MethodSettings]
) -> None:
    needs = [f"split.kind: {split.kind}"] if split.kind != "random" else []
    needs += [f"the precedence statistics of '{m.label}'" for m in methods if m.needs_times]
    if needs and data.times is None:
        raise UsageError(
            f"{data.description.name} has no usable times (they are missing, or all the same), "
            f"so it cannot be run with {needs[0]}"
        )


def check_memory(
    data: Interactions, method: MethodSettings, size: int, count: int, jobs: int
) -> None:
    """Refuse a job whose estimated peak is more than the machine has free."""
    users, items, pairs = data.description.users, data.description.items, data.description.ratings
    relevant = min(items, size * pairs // (2 * users) + 1)
    parts = {
        "use less data (dataset.min_item_users, dataset.min_user_items)": 30 * pairs,
        "lower its max_items or neighbours, or raise dataset.min_item_users": (
            Recommender(method).memory(users, items, pairs)
        ),
        "lower groups.count": 50 * count * relevant + min(KEPT_BYTES, 4 * count * items),
        "lower --jobs or groups.sizes": jobs * 40 * max(size, batch_length(items)) * items,
    }
    needed, free = sum(parts.values()), _free_memory()
    if needed > free:
        raise CgrsError(
            f"'{method.label}' needs about {needed / 1e9:.1f} GB of memory on this data, and "
            f"{free / 1e9:.1f} GB is free; {max(parts, key=parts.__getitem__)}"
        )


def _population(point: Point) -> int:
    data = point.data
    if point.config.split.kind == "global-time":
        return len(point.split(0).train.population)
    if data.held_out is None:
        return len(data.user_ids)
    return int(np.count_nonzero(Rows(data.indptr, data.items).totals(~data.held_out)))


def _free_memory() -> int:
    free = psutil.virtual_memory().available
    limit = _CONTAINER_LIMIT.read_text().strip() if _CONTAINER_LIMIT.exists() else ""
    return min(free, int(limit)) if limit.isdigit() else free
