"""Refusing work that would not fit in memory."""

from collections.abc import Iterable

from cgrs_cli.data.interactions import Interactions
from cgrs_cli.evaluation.half import KEPT_BYTES
from cgrs_cli.evaluation.rankings import SHORT_CUTOFF
from cgrs_cli.experiment.points import Point
from cgrs_cli.recommenders.needs import check_memory
from cgrs_cli.recommenders.options import MethodSettings


def check_room(
    point: Point,
    data: Interactions,
    methods: Iterable[MethodSettings],
    jobs: int,
    export_depth: int,
) -> None:
    listed = data.groups
    largest = point.config.groups.sizes[-1] if listed is None else int(listed.members.lengths.max())
    needs = _evaluation_bytes(point, data, largest, export_depth)
    for method in methods:
        check_memory(data, method, largest, jobs, needs)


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
        "lower groups.count, or list fewer cutoffs or epsilons": (members + 5 * count)
        * (50 * len(config.cutoffs) + 40 * levels)
        + 40 * count * depth,
        "lower --export-depth": 20 * count * min(export_depth, items),
    }
