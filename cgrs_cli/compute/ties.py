"""The tie rule: items are compared by (score, seeded random key), and the larger pair wins."""

import numpy as np


def ascending(scores: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """The order of (score, key) pairs from worst to best.

    Two plain sorts are several times faster than `np.lexsort`.

    >>> ascending(np.array([0.5, 0.1, 0.5]), np.array([9, 7, 2], np.uint32)).tolist()
    [1, 2, 0]
    """
    order = np.argsort(scores)
    ranked = scores[order]
    levels = np.zeros(len(order), np.int64)
    np.cumsum(ranked[1:] != ranked[:-1], out=levels[1:])
    return order[np.argsort(levels << 32 | keys[order])]


def best_first(scores: np.ndarray, keys: np.ndarray, count: int | None = None) -> np.ndarray:
    """The places of the `count` best pairs, or of all, from the best down."""
    if count is None or count >= len(scores):
        return ascending(scores, keys)[::-1]
    near = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return near[ascending(scores[near], keys[near])[: -count - 1 : -1]]
