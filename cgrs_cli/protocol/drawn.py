"""Cases from groups that are drawn at random, each within one half of the users."""

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive, derive_many, generator
from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.protocol.cases import Cases, Halves
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.protocol.sampling import draw_members
from cgrs_cli.protocol.split import Split

MAX_DRAWS = 100


def drawn_halves(
    split: Split, kind: str, size: int, count: int, relevance: str, disjoint: bool = False
) -> Halves:
    """`count` groups, drawn in turn within each of two random halves of the users.

    With `disjoint`, no two share a member, so there may be far fewer.
    """
    seed = split.train.seed
    users = generator(seed, "halves").permutation(split.train.population)
    members = np.zeros((count, size), np.uint32)
    seeds, usable = np.empty(count, np.uint64), np.empty(count, bool)

    def draw(half: int) -> int:
        own_seed = derive(seed, kind, size, half)
        seeds[half::2] = derive_many(len(seeds[half::2]), own_seed, "groups")
        pool, rows = users[half::2].copy(), members[half::2]
        drawing = _draw_disjoint if disjoint else _draw_until_relevant
        usable[half::2], failed = drawing(split, pool, kind, relevance, own_seed, rows)
        return failed

    redraws, kept = sum(parallel_map(draw, (0, 1))), np.flatnonzero(usable)
    cases, notes = _cases(split, members[kept], seeds[kept], relevance), []
    if len(kept) < count and not disjoint:
        notes.append(
            f"{count - len(kept):,} of {count:,} {kind} groups of {size} had no relevant item in "
            f"{MAX_DRAWS} draws, and are left out."
        )
    return Halves(cases, [str(number) for number in kept], kept % 2, redraws, tuple(notes))


def _draw_until_relevant(
    split: Split, pool: np.ndarray, kind: str, relevance: str, seed: int, out: np.ndarray
) -> tuple[np.ndarray, int]:
    """Fill `out`, of shape (groups, size), drawing each group again until it has a relevant item.

    Returns a mask of the groups that got one within MAX_DRAWS, and how many draws failed.
    """
    waiting, failed = np.arange(len(out)), 0
    for attempt in range(MAX_DRAWS):
        seeds = derive_many(len(out), seed, "members", attempt)[waiting]
        out[waiting] = draw_members(split.train, pool, kind, out.shape[1], seeds)
        waiting = waiting[~_cases(split, out[waiting], seeds, relevance).has_relevant]
        failed += len(waiting)
        if not len(waiting):
            break
    return ~np.isin(np.arange(len(out)), waiting), failed


def _draw_disjoint(
    split: Split, pool: np.ndarray, kind: str, relevance: str, seed: int, out: np.ndarray
) -> tuple[np.ndarray, int]:
    """The same, but each group takes its members out of the pool, and none is drawn again."""
    size = out.shape[1]
    seeds = derive_many(min(len(out), len(pool) // size), seed, "disjoint")
    for group in range(len(seeds)):
        out[group] = draw_members(split.train, pool, kind, size, seeds[group : group + 1])[0]
        pool = pool[~np.isin(pool, out[group])]
    usable = np.zeros(len(out), bool)
    usable[: len(seeds)] = _cases(split, out[: len(seeds)], seeds, relevance).has_relevant
    return usable, len(seeds) - int(usable.sum())


def _cases(split: Split, members: np.ndarray, seeds: np.ndarray, relevance: str) -> Cases:
    rows = Rows.of_lengths(np.full(len(members), members.shape[1]), members.ravel())
    return Cases.of_users(Queries(split.train, rows, seeds), split.test, relevance)
