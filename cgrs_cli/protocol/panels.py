"""Panels: the groups of one kind and size, in two halves that calibrate one another."""

from dataclasses import dataclass

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive, generator
from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.protocol.groups import Groups, count_relevant
from cgrs_cli.protocol.sampling import sample_groups
from cgrs_cli.protocol.split import Split

FILE, ALL_SIZES = "file", "all"


@dataclass(frozen=True)
class Panel:
    groups: Groups
    ids: list[str]
    halves: np.ndarray
    """0 or 1, one a group."""
    redraws: int
    """Groups that had no relevant item, and were drawn again or left out."""


def sampled_panel(split: Split, kind: str, size: int, count: int, relevance: str) -> Panel:
    """`count` groups, drawn in turn within each of two random halves of the users."""
    seed = split.train.seed
    users = generator(seed, "halves").permutation(split.train.population)

    def draw(half: int) -> tuple[Groups, np.ndarray, int]:
        pool, share = users[half::2].copy(), len(range(half, count, 2))
        return sample_groups(
            split, pool, kind, size, share, relevance, derive(seed, kind, size, half)
        )

    members = np.empty((count, size), np.uint32)
    seeds, usable, redraws = np.empty(count, np.uint64), np.empty(count, bool), 0
    for half, (groups, found, failed) in enumerate(parallel_map(draw, (0, 1))):
        members[half::2] = groups.members.values.reshape(-1, size)
        seeds[half::2], usable[half::2] = groups.seeds, found
        redraws += failed
    kept = np.flatnonzero(usable)
    groups = Groups(Rows.of_lengths([size] * len(kept), members[kept].ravel()), seeds[kept])
    return Panel(groups, [str(number) for number in kept], kept % 2, redraws)


def listed_panel(split: Split, listed: dict[str, list[int]], relevance: str) -> Panel:
    """The user's own groups, of whatever sizes, halved by group."""
    ids, seed = list(listed), split.train.seed
    seeds = np.array([derive(seed, FILE, name) for name in ids], np.uint64)
    groups = Groups(Rows.of_lists(list(listed.values())), seeds)
    kept = np.flatnonzero(count_relevant(split, groups, relevance))
    halves = generator(seed, "halves").permutation(len(kept)) % 2
    kept_ids = [ids[group] for group in kept]
    return Panel(groups.take(kept), kept_ids, halves, len(ids) - len(kept))
