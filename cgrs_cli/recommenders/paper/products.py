"""The logarithm of the product of each item's I largest factors w_l × K(l, o), for I above 1."""

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.recommenders.paper.rare_items import first_rare, rare_log_products
from cgrs_cli.recommenders.paper.statistics import Counts, count_row, pick

_BLOCK = 64
_ROWS = 32
_LOGS = np.concatenate([[-np.inf], np.log(np.arange(1, 4096))])


@kernel
def log_products(
    counts: Counts, items: np.ndarray, weights: np.ndarray, used: int, columns: np.ndarray
) -> np.ndarray:
    """For each of `columns`, which ascend. `used` is I, or the profile's length if that is less."""
    logs = np.zeros(len(columns))
    if used == len(items):
        _sum_logs(counts, items, weights, columns, logs)
        return logs
    if len(columns) == len(counts.support):
        columns = columns[: first_rare(counts, items, used)]
        rare_log_products(counts, items, weights[: len(items)], used, logs[len(columns) :])

    # Large factors come early in this order, so that the later ones seldom get far.
    expected = np.empty(len(items))
    for place in range(len(items)):
        expected[place] = -weights[place] * counts.support[items[place]]
    top = np.zeros((-(-len(columns) // _BLOCK), used, _BLOCK))
    order, rows = np.argsort(expected), np.zeros((_ROWS, len(top) * _BLOCK), np.uint32)
    for seen in range(0, len(items) if len(columns) else 0, _ROWS):
        places = order[seen : seen + _ROWS]
        for row, place in enumerate(places):
            wide, narrow = count_row(counts, items[place])
            pick(wide, narrow, columns, rows[row])
        _insert(top, seen, rows, weights[places])
    _multiply(top, logs[: len(columns)])
    return logs


@kernel
def _sum_logs(
    counts: Counts, items: np.ndarray, weights: np.ndarray, columns: np.ndarray, logs: np.ndarray
) -> None:
    row = np.empty(len(columns), np.uint32)
    for place in range(len(items)):
        wide, narrow = count_row(counts, items[place])
        pick(wide, narrow, columns, row)
        log_weight = np.log(weights[place])
        for column in range(len(row)):
            k = row[column]
            logs[column] += log_weight + (_LOGS[k] if k < len(_LOGS) else np.log(np.float64(k)))


@kernel
def _insert(top: np.ndarray, seen: int, rows: np.ndarray, weights: np.ndarray) -> None:
    """Take the factors `weights × rows` into `top`, of shape (blocks, I, columns in a block).

    Each column holds the largest of the `seen` factors before these, in falling order.
    """
    width = top.shape[2]
    factors = np.empty(width)
    for block in range(len(top)):
        held, offset = top[block], np.uint64(block * width)
        for row in range(len(weights)):
            level, weight, rising = np.uint64(min(seen + row, len(held) - 1)), weights[row], 0
            for column in range(width):
                factors[column] = weight * rows[row, offset + np.uint64(column)]
                rising += factors[column] > held[level, column]
            while rising and level:
                upper, rising = level - np.uint64(1), 0
                for column in range(width):
                    above, new = held[upper, column], factors[column]
                    held[level, column] = max(held[level, column], min(above, new))
                    rising += new > above
                level = upper
            for column in range(width if rising else 0):
                held[0, column] = max(held[0, column], factors[column])


@kernel
def _multiply(top: np.ndarray, logs: np.ndarray) -> None:
    """A logarithm is slow, so one serves eight factors. Their product cannot overflow."""
    for place in range(len(logs)):
        for first in range(0, top.shape[1], 8):
            product = 1.0
            for level in range(first, min(first + 8, top.shape[1])):
                product *= top[place // _BLOCK, level, place % _BLOCK]
            logs[place] += np.log(product)
