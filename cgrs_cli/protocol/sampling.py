"""Drawing groups of each kind from a pool of users."""

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import sample_to_front
from cgrs_cli.protocol.histories import Histories

SHORTLIST = 100

# How newcomers, and the last one, are chosen: 1 most like the members, -1 least, 0 at random.
_LEANINGS = {"random": (0, 0), "similar": (1, 1), "divergent": (-1, -1), "outlier": (1, -1)}


def draw_members(
    train: Histories, pool: np.ndarray, kind: str, size: int, seeds: np.ndarray
) -> np.ndarray:
    """Shape (groups, size): one group from `pool` for each seed."""
    leanings = np.full(size, _LEANINGS[kind][0])
    leanings[-1] = _LEANINGS[kind][1]
    leanings[0] = 0
    return _draw(train.rows, train.n_items, pool, leanings, seeds)


@kernel
def _draw(
    train: Rows, n_items: int, pool: np.ndarray, leanings: np.ndarray, seeds: np.ndarray
) -> np.ndarray:
    """Add members one at a time: the best of a random shortlist by mean cosine similarity.

    `taste` is the sum of the members' unit vectors, so one pass over a newcomer's items gives the
    sum of their cosines with all members.
    """
    members = np.empty((len(seeds), len(leanings)), np.uint32)
    for group, seed in enumerate(seeds):
        users, taste, draws = pool.copy(), np.zeros(n_items), np.int64(0)
        for place, leaning in enumerate(leanings):
            others = users[place:]
            shortlist = min(SHORTLIST, len(others)) if leaning else 1
            draws = sample_to_front(others, shortlist, seed, draws)
            best, best_fit = 0, -np.inf
            for entry in range(shortlist):
                items = train.values[train.indptr[others[entry]] : train.indptr[others[entry] + 1]]
                overlap = 0.0
                for item in items:
                    overlap += float(taste[item])
                fit = leaning * overlap / np.sqrt(len(items))
                if fit > best_fit:
                    best, best_fit = entry, fit
            others[0], others[best] = others[best], others[0]
            members[group, place] = others[0]
            items = train.values[train.indptr[others[0]] : train.indptr[others[0] + 1]]
            for item in items:
                taste[item] += 1 / np.sqrt(len(items))
    return members
