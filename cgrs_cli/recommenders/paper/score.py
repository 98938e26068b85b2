"""The Score of items for a weighted profile.

    Score(o) = S(o)/N × product of the I largest of { w_l × P(l|o) : l in the profile }

With P(l|o) = K(l, o)/S(o) and I = 1 this is max(w_l × K(l, o))/N, which is exact in floating point
when the weights are whole multiples of `1/unit`. Above 1, the result is the logarithm of the Score.
"""

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.recommenders.paper.statistics import Counts, count_row, pick

ALL_FACTORS = 2**31
_BLOCK = 256
_LOGS = np.concatenate([[-np.inf], np.log(np.arange(1, 4096))])


def factor_count(top_factors: int | str) -> int:
    return ALL_FACTORS if top_factors == "all" else min(int(top_factors), ALL_FACTORS)


@kernel
def score(
    counts: Counts,
    items: np.ndarray,
    weights: np.ndarray,
    unit: float,
    factors: int,
    columns: np.ndarray,
) -> np.ndarray:
    """The Score of each of `columns` (ascending) for `items` with weights `weights / unit`."""
    used = min(factors, len(items))
    summing = factors > 1 and used == len(items)
    top = np.zeros((1 if summing else max(used, 1), len(columns)))
    picked, spare = np.empty(len(columns), np.uint32), np.empty(_BLOCK)
    whole = len(columns) == len(counts.support)
    done = _absorb_in_fours(counts, items, weights, top[0]) if whole and factors == 1 else 0
    for place in range(done, len(items)):
        wide, narrow = count_row(counts, items[place])
        if whole:
            _absorb(top, np.int64(0), wide, weights[place], summing, spare)
            _absorb(top, len(wide), narrow, weights[place], summing, spare)
        else:
            pick(wide, narrow, columns, picked)
            _absorb(top, np.int64(0), picked, weights[place], summing, spare)

    scores = top[0]
    if factors == 1 and used:
        for place in range(len(columns)):
            scores[place] /= unit * counts.users
        return scores
    for place, column in enumerate(columns):
        support = counts.support[column]
        if factors == 1:
            scores[place] = support / counts.users
            continue
        logs = scores[place] if summing else 0.0
        for level in range(0 if summing else used):
            logs += np.log(top[level, place])
        logs += np.log(support / counts.users) - used * np.log(unit * support)
        scores[place] = logs if support else -np.inf
    return scores


@kernel
def _absorb(
    top: np.ndarray, offset: int, row: np.ndarray, weight: float, summing: bool, spare: np.ndarray
) -> None:
    """Take the factors `weight × row` into the columns of `top` from `offset` on.

    Each column holds its largest factors in falling order or, if `summing`, all factors' log sum.
    """
    first = top[0, offset:]
    if summing:
        log_weight = np.log(weight)
        for column in range(len(row)):
            k = row[column]
            first[column] += log_weight + (_LOGS[k] if k < len(_LOGS) else np.log(np.float64(k)))
    elif len(top) == 1:
        for column in range(len(row)):
            first[column] = max(first[column], weight * row[column])
    else:
        for start in range(0, len(row), _BLOCK):
            block, lowest = row[start : start + _BLOCK], top[-1, offset + start :]
            entering = 0
            for column in range(len(block)):
                spare[column] = weight * block[column]
                entering += spare[column] > lowest[column]
            for level in range(len(top) if entering else 0):
                held = top[level, offset + start :]
                for column in range(len(block)):
                    a, b = held[column], spare[column]
                    held[column], spare[column] = max(a, b), min(a, b)


@kernel
def _absorb_in_fours(
    counts: Counts, items: np.ndarray, weights: np.ndarray, largest: np.ndarray
) -> int:
    """For I = 1, four rows share a pass, which is twice as fast. Returns how many were taken."""
    done = len(items) // 4 * 4
    for first in range(0, done, 4):
        a, b = count_row(counts, items[first]), count_row(counts, items[first + 1])
        c, d = count_row(counts, items[first + 2]), count_row(counts, items[first + 3])
        _raise(largest, a[0], b[0], c[0], d[0], weights[first:])
        _raise(largest[len(a[0]) :], a[1], b[1], c[1], d[1], weights[first:])
    return done


@kernel
def _raise(
    largest: np.ndarray,
    a: np.ndarray,
    b: np.ndarray,
    c: np.ndarray,
    d: np.ndarray,
    weights: np.ndarray,
) -> None:
    wa, wb, wc, wd = weights[0], weights[1], weights[2], weights[3]
    for o in range(len(a)):
        largest[o] = max(largest[o], max(max(wa * a[o], wb * b[o]), max(wc * c[o], wd * d[o])))
