"""Refusing, before any long work, a method that the data or the machine cannot serve."""

from cgrs_cli.compute.resources import free_memory
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.errors import CgrsError, UsageError
from cgrs_cli.recommenders.options import MethodSettings
from cgrs_cli.recommenders.scorer import Scorer, batch_length, traits_of


def check_data(data: Interactions, method: MethodSettings) -> None:
    traits = traits_of(method)
    if traits.needs_times:
        need_times(data, f"'{method.label}'")
    if traits.needs_dates:
        need_dates(data, f"'{method.label}'")
    if traits.needs_ratings:
        need_ratings(data, f"'{method.label}'")


def need_times(data: Interactions, what: str) -> None:
    if data.unread_times:
        raise UsageError(f"{what} depends on the times. {data.unread_times}")
    if data.times is None:
        raise UsageError(
            f"{data.description.name} has no usable times (they are missing, or all the same), "
            f"so it cannot be run with {what}"
        )


def need_dates(data: Interactions, what: str) -> None:
    """For whatever measures durations, or compares one user's times with another's."""
    need_times(data, what)
    if not data.dated:
        raise UsageError(
            f"the times of {data.description.name} are only an order, and {what} needs dates. "
            "If they are dates, give their unit or pattern in dataset.time_format. If they count "
            "the events of all users on one clock, dataset.time_format: seconds takes them as such"
        )


def need_ratings(data: Interactions, what: str) -> None:
    if data.ratings is None:
        raise UsageError(f"{data.description.name} has no ratings, so it cannot be run with {what}")


def check_memory(
    data: Interactions, method: MethodSettings, size: int, jobs: int, others: dict[str, int]
) -> None:
    """Refuse a job whose estimated peak is more than the machine has free.

    `size` is that of the largest group. `others` holds more needs, in bytes, by how to lower each.
    In trials, the estimate was 1.06 to 1.8 times the measured need. It leaves out a plug-in's.
    """
    users, items, pairs = len(data.user_ids), len(data.item_ids), len(data.items)
    own_histories = data.groups is not None and data.groups.train is not None
    parts = others | {
        "use less data (dataset.min_item_users, dataset.min_user_items)": 40 * pairs,
        "lower its max_items or neighbours, or raise dataset.min_item_users": (
            Scorer(method, own_histories).model.memory(users, items, pairs)
        ),
        "lower --jobs or groups.sizes": jobs * 40 * max(size, batch_length(items)) * items,
    }
    needed, free = sum(parts.values()), free_memory()
    if needed > free:
        raise CgrsError(
            f"'{method.label}' needs about {needed / 1e9:.1f} GB of memory on this data, and "
            f"{free / 1e9:.1f} GB is free; {max(parts, key=parts.__getitem__)}"
        )
