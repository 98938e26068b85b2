"""The product of the I largest factors w_l × K(l, o), for items o that few users consumed.

Their counts K take few values. So the possible factors w_l × k are tried from the largest down,
each on a whole tile of items at once, and an item takes the first I that it has.
"""

import numpy as np

from cgrs_cli.compute.heaps import heapify, sink
from cgrs_cli.compute.kernels import kernel
from cgrs_cli.recommenders.paper.statistics import Counts, fresh_row

_TILE = 2048
_FEWEST_FACTORS = 5
_USERS_A_FACTOR = 2
"""An item is rare if it has no more users than this, times I."""


@kernel
def first_rare(counts: Counts, items: np.ndarray, used: int) -> int:
    """The item from which on this way is the better one.

    It keeps the rows that had to be counted, so it is not taken where they would need more memory
    than the other way's I floats an item.
    """
    first, counted = len(counts.support), 0
    for item in items:
        counted += item >= len(counts.wide)
    if _FEWEST_FACTORS <= used <= 255 and counted <= 8 * used:
        while first > counts.wide.shape[1] and counts.support[first - 1] <= _USERS_A_FACTOR * used:
            first -= 1
    return first


@kernel
def rare_log_products(
    counts: Counts, items: np.ndarray, weights: np.ndarray, used: int, logs: np.ndarray
) -> None:
    """Fill `logs`, which begins as zeros, for the last len(logs) items."""
    if not len(logs):
        return
    skipped, n_held = counts.narrow.shape[1] - len(logs), len(counts.wide)
    rows = [counts.narrow[item] if item < n_held else fresh_row(counts, item)[1] for item in items]
    tile = np.empty((len(items), _TILE), np.uint8)
    taken = np.zeros((len(items) + -len(items) % 4, _TILE), np.uint8)
    highest = np.empty(len(items), np.uint8)
    for start in range(0, len(logs), _TILE):
        part = logs[start : start + _TILE]
        if not counts.support[len(counts.support) - len(logs) + start]:
            part[:] = -np.inf
            continue
        for place in range(len(items)):
            row, most = rows[place][skipped + start :], np.uint8(0)
            for column in range(len(part)):
                tile[place, column], taken[place, column] = row[column], 0
                most = max(most, row[column])
            highest[place] = most
        wanted = np.full(len(part), used, np.uint8)
        _take_largest(tile, highest, weights, wanted, taken)
        _multiply(taken, weights, used, part)
        for column in range(len(part)):
            if wanted[column]:
                part[column] = -np.inf


@kernel
def _take_largest(
    tile: np.ndarray,
    highest: np.ndarray,
    weights: np.ndarray,
    wanted: np.ndarray,
    taken: np.ndarray,
) -> None:
    """Copy to `taken` the counts of each column's largest factors, while any are `wanted`."""
    next_counts, places = highest.copy(), np.arange(len(tile), dtype=np.int32)
    heap = np.empty(len(tile))
    for place in range(len(tile)):
        heap[place] = -weights[place] * highest[place]
    heapify(heap, places)
    unfilled = 0
    while heap[0] < 0 and unfilled < len(wanted):
        row = np.uint32(places[0])
        k = next_counts[row]
        for column in range(len(wanted)):
            takes = (tile[row, column] == k) & (wanted[column] != 0)
            taken[row, column] |= k if takes else np.uint8(0)
            wanted[column] -= takes
        while unfilled < len(wanted) and not wanted[unfilled]:
            unfilled += 1
        next_counts[row] -= 1
        heap[0] = -weights[row] * next_counts[row]
        sink(heap, places, np.int64(0))


@kernel
def _multiply(taken: np.ndarray, weights: np.ndarray, used: int, logs: np.ndarray) -> None:
    """With the lightest weight as the unit, a factor is at least 1, so a count of 0 can be 1."""
    unit, scaled, products = np.inf, np.zeros(len(taken)), np.ones(len(logs))
    for weight in weights:
        unit = min(unit, weight)
    for place, weight in enumerate(weights):
        scaled[place] = weight / unit
    for first in range(0, len(taken), 4):
        a, b, c, d = taken[first], taken[first + 1], taken[first + 2], taken[first + 3]
        wa, wb, wc, wd = scaled[first], scaled[first + 1], scaled[first + 2], scaled[first + 3]
        large = False
        for o in range(len(logs)):
            pair = max(wa * a[o], 1.0) * max(wb * b[o], 1.0)
            products[o] *= pair * (max(wc * c[o], 1.0) * max(wd * d[o], 1.0))
            large |= products[o] > 1e200
        for o in range(len(logs) if large else 0):  # Before any product can overflow.
            logs[o] += np.log(products[o])
            products[o] = 1.0
    shift = used * np.log(unit)
    for o in range(len(logs)):
        logs[o] += np.log(products[o]) + shift
