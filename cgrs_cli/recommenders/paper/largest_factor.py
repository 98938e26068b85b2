"""The largest factor w_l × K(l, o) of each item o, which is all that I = 1 needs.

The heavy and popular items of a profile give nearly all of the largest factors. So they are read
first, and an item o is settled as soon as none of the others could give it more.
"""

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.recommenders.paper.statistics import Counts, tally

_WEIGHT_STEPS = 256
_FIRST_ROUND = 8


def heaviest_first(items: Rows, weights: np.ndarray, units: np.ndarray) -> tuple[Rows, np.ndarray]:
    """Each profile in the order that is quickest to score: by weight, roughly, then popularity."""
    steps = (weights * items.repeat(_WEIGHT_STEPS / units)).astype(np.int64)
    order = np.argsort((items.owners() * 2 * _WEIGHT_STEPS - steps) << 32 | items.values)
    return Rows(items.indptr, items.values[order]), weights[order]


@kernel
def largest_factors(
    counts: Counts, items: np.ndarray, weights: np.ndarray, columns: np.ndarray
) -> np.ndarray:
    """For each of `columns`, which ascend and are either all items or none of the profile's."""
    largest = np.zeros(len(columns))
    if len(columns) == len(counts.support):
        for place in range(len(items)):
            largest[items[place]] = weights[place] * counts.diagonal[items[place]]

    # The columns that are still open, with their places in `columns` and their largest so far.
    places, best = np.arange(len(columns), dtype=np.uint32), largest.copy()
    columns, n_open, done, n_wide = columns.copy(), len(columns), 0, counts.wide.shape[1]
    held, held_weights = np.empty(len(items), np.uint32), np.empty(len(items))
    while n_open and done < len(items):
        stop, split = min(done + _FIRST_ROUND + done // 8 * 4, len(items)), 0
        while split < n_open and columns[split] < n_wide:
            split += 1
        n_held = 0
        for place in range(done, stop):
            if items[place] < len(counts.wide):
                held[n_held], held_weights[n_held] = items[place], weights[place]
                n_held += 1
            else:
                row = np.zeros(len(counts.support), np.uint32)
                tally(counts.companions, items[place], row)
                for entry in range(n_open):
                    best[entry] = max(best[entry], weights[place] * row[columns[entry]])
        rows = held[:n_held]
        _raise(best, columns[:split], np.int64(0), counts.wide, rows, held_weights)
        _raise(best[split:], columns[split:n_open], n_wide, counts.narrow, rows, held_weights)
        done = stop

        heaviest, band = 0.0, len(counts.ceilings) - 1
        for place in range(done, len(items)):
            heaviest, band = max(heaviest, weights[place]), min(band, counts.bands[items[place]])
        ceiling, kept = counts.ceilings[band], np.uint64(0)
        for entry in range(n_open):
            place, column, value = places[entry], columns[entry], best[entry]
            largest[place] = value
            places[kept], columns[kept], best[kept] = place, column, value
            kept += np.uint64(heaviest * ceiling[column] > value)
        n_open = int(np.int64(kept))
    return largest


@kernel
def _raise(
    best: np.ndarray,
    columns: np.ndarray,
    offset: int,
    matrix: np.ndarray,
    rows: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Take in some rows of `matrix`, which begins at the column `offset`. Four share a pass."""
    last = len(rows) - 1
    for i in range(0, len(rows), 4):
        j, k, m = min(i + 1, last), min(i + 2, last), min(i + 3, last)
        a, b, c, d = rows[i], rows[j], rows[k], rows[m]
        wa, wb, wc, wd = weights[i], weights[j], weights[k], weights[m]
        for entry in range(len(columns)):
            o = np.uint64(columns[entry] - offset)
            first = max(wa * matrix[a, o], wb * matrix[b, o])
            second = max(wc * matrix[c, o], wd * matrix[d, o])
            best[entry] = max(best[entry], max(first, second))
