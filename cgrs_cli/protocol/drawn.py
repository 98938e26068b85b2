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
    pools = [users[half::2].copy() for half in (0, 1)]
    half_seeds = [derive(seed, kind, size, half) for half in (0, 1)]
    members, seeds = np.zeros((count, size), np.uint32), np.empty(count, np.uint64)
    usable = np.zeros(count, bool)
    for half, own_seed in enumerate(half_seeds):
        seeds[half::2] = derive_many(len(seeds[half::2]), own_seed, "groups")

    def draw(half: int, attempt: int) -> np.ndarray:
        """Draw the groups of a half that are not yet usable, and return their numbers."""
        own = np.arange(half, count, 2)
        draws = derive_many(len(own), half_seeds[half], "members", attempt)[~usable[own]]
        waiting = own[~usable[own]]
        members[waiting] = draw_members(split.train, pools[half], kind, size, draws)
        return waiting

    def redraw(half: int) -> int:
        """Draw each group again until it has a relevant item. Returns how many draws failed."""
        failed = 0
        for attempt in range(1, MAX_DRAWS):
            if usable[half::2].all():
                break
            drawn = draw(half, attempt)
            usable[drawn] = _cases(split, members[drawn], seeds[drawn], relevance).has_relevant
            failed += int(np.count_nonzero(~usable[drawn]))
        return failed

    def halves(kept: np.ndarray, redraws: int = 0, *notes: str) -> Halves:
        cases = _cases(split, members[kept], seeds[kept], relevance)
        return Halves(cases, [str(number) for number in kept], kept % 2, redraws, notes)

    if disjoint:
        for half, (pool, own_seed) in enumerate(zip(pools, half_seeds, strict=True)):
            usable[half::2] = _draw_disjoint(
                split, pool, kind, relevance, own_seed, members[half::2]
            )
        return halves(np.flatnonzero(usable))

    parallel_map(lambda half: draw(half, 0), (0, 1))
    first = halves(np.arange(count))
    usable[0::2], usable[1::2] = (part.has_relevant for part in first.parts)
    if usable.all():  # As is usual. The answers that were just found are then kept.
        return first
    redraws = int(np.count_nonzero(~usable)) + sum(parallel_map(redraw, (0, 1)))
    lost = f"{np.count_nonzero(~usable):,} of {count:,} {kind} groups of {size}"
    note = f"{lost} had no relevant item in {MAX_DRAWS} draws, and are left out."
    return halves(np.flatnonzero(usable), redraws, *([] if usable.all() else [note]))


def _draw_disjoint(
    split: Split, pool: np.ndarray, kind: str, relevance: str, seed: int, out: np.ndarray
) -> np.ndarray:
    """Fill `out`, of shape (groups, size), for as long as the pool has users who are in no group.

    Returns a mask of the groups that were filled and have a relevant item.
    """
    size = out.shape[1]
    seeds = derive_many(min(len(out), len(pool) // size), seed, "disjoint")
    for group in range(len(seeds)):
        out[group] = draw_members(split.train, pool, kind, size, seeds[group : group + 1])[0]
        pool = pool[~np.isin(pool, out[group])]
    usable = np.zeros(len(out), bool)
    usable[: len(seeds)] = _cases(split, out[: len(seeds)], seeds, relevance).has_relevant
    return usable


def _cases(split: Split, members: np.ndarray, seeds: np.ndarray, relevance: str) -> Cases:
    rows = Rows.of_lengths(np.full(len(members), members.shape[1]), members.ravel())
    return Cases.of_users(Queries(split.train, rows, seeds), split.test, relevance)
