"""The counts K(a, b) of association and precedence mining.

A whole count matrix of a large catalogue would not fit in memory. Two facts make do without it:

- Items are numbered by falling popularity and K(a, b) ≤ S(b), so after its first few columns a row
  fits in single bytes.
- A row is needed as often as its item is popular, and costs as much to count. So the popular rows
  are held, and the others are counted when they are asked for.
"""

from threading import Lock
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.protocol.histories import Histories

HELD_BYTES = 1_500_000_000
_FIRST_BAND = 8
_BLOCK = 32


class Companions(NamedTuple):
    """For each consumer of each item, the stretch of their history that counts towards its row."""

    indptr: np.ndarray
    """Item `a` has the stretches `indptr[a]:indptr[a + 1]`."""
    stretches: np.ndarray
    """A start and a stop in `items`, a stretch."""
    items: np.ndarray


class Counts(NamedTuple):
    users: int
    """N."""
    support: np.ndarray
    """S, as floats."""
    wide: np.ndarray
    """uint32: the held rows' columns whose counts may pass 255."""
    narrow: np.ndarray
    """uint8: their other columns."""
    companions: Companions
    diagonal: np.ndarray
    """Shape (items,): K(o, o), as floats."""
    bands: np.ndarray
    """Shape (items,): uint8, each item's band of popularity. Bands double in length."""
    ceilings: np.ndarray
    """Shape (bands, items): no item l ≠ o of this band or a later one has a larger K(l, o)."""


def count(train: Histories, statistics: str) -> Counts:
    """K for `association` or `precedence`, shared between the recommenders that use it."""
    return train.shared(statistics, lambda: _count(train, statistics))


def _count(train: Histories, statistics: str) -> Counts:
    companions = successors(train) if statistics == "precedence" else associates(train)
    n_wide = int(np.count_nonzero(train.support > 255))
    n_held = min(int(np.count_nonzero(train.support)), HELD_BYTES // (train.n_items + 3 * n_wide))
    wide = np.empty((n_held, n_wide), np.uint32)
    narrow = np.empty((n_held, train.n_items - n_wide), np.uint8)
    bands = np.frexp(np.arange(train.n_items) // _FIRST_BAND)[1].astype(np.uint8)
    ceilings, lock = np.zeros((bands[-1] + 1, train.n_items), np.uint32), Lock()

    def hold(rows: slice) -> None:
        block = np.zeros((rows.stop - rows.start, train.n_items), np.uint32)
        _count_block(companions, rows.start, block)
        wide[rows], narrow[rows] = block[:, :n_wide], block[:, n_wide:]
        np.fill_diagonal(block[:, rows], 0)
        for band in range(bands[rows.start], bands[rows.stop - 1] + 1):
            largest = block[slice(*np.searchsorted(bands[rows], [band, band + 1]))].max(axis=0)
            with lock:
                np.maximum(ceilings[band], largest, out=ceilings[band])

    parallel_map(hold, slices(n_held, _BLOCK))
    # For the rows that were not counted, K(l, o) ≤ min(S(l), S(o)) has to do.
    uncounted = np.minimum(train.support, train.support[n_held:].max(initial=0))
    ceilings[-1] = np.maximum(ceilings[-1], uncounted)
    for band in reversed(range(len(ceilings) - 1)):
        np.maximum(ceilings[band], ceilings[band + 1], out=ceilings[band])
    support = train.support.astype(float)
    diagonal = support * (statistics == "association")
    users = len(train.population)
    return Counts(users, support, wide, narrow, companions, diagonal, bands, ceilings)


def associates(train: Histories) -> Companions:
    """Association: all of a consumer's items count."""
    rows = train.rows
    bounds = rows.indptr.astype(np.uint32)
    return _companions(train, rows, rows.repeat(bounds[:-1]), rows.repeat(bounds[1:]))


def successors(train: Histories) -> Companions:
    """Precedence: a consumer's strictly later items count."""
    assert train.times is not None, "the config check refuses precedence on untimed data"
    order = train.order(True, "precedence")
    rows, times = Rows(train.rows.indptr, train.rows.values[order]), train.times[order]
    fresh = np.append(np.diff(times, prepend=0) != 0, True)
    fresh[rows.indptr] = True
    moments = np.flatnonzero(fresh).astype(np.uint32)
    later = moments[1:].repeat(np.diff(moments))
    return _companions(train, rows, later, rows.repeat(rows.indptr[1:].astype(np.uint32)))


def _companions(train: Histories, rows: Rows, starts: np.ndarray, stops: np.ndarray) -> Companions:
    """File the stretch `starts[p]:stops[p]` of `rows.values` under the item at each position p."""
    indptr = np.concatenate([[0], np.cumsum(train.support)])
    stretches = np.empty((len(starts), 2), np.uint32)
    _file_by_item(rows.values, starts, stops, indptr.copy(), stretches)
    return Companions(indptr, stretches, rows.values)


@kernel
def _file_by_item(
    items: np.ndarray, starts: np.ndarray, stops: np.ndarray, free: np.ndarray, out: np.ndarray
) -> None:
    for position, item in enumerate(items):
        out[free[item], 0], out[free[item], 1] = starts[position], stops[position]
        free[item] += 1


@kernel
def tally(companions: Companions, item: int, row: np.ndarray) -> None:
    """Add K(item, ·) to `row`."""
    stretches, items = companions.stretches, companions.items
    for entry in range(companions.indptr[item], companions.indptr[item + 1]):
        for position in range(np.uint64(stretches[entry, 0]), np.uint64(stretches[entry, 1])):
            row[items[position]] += 1


@kernel
def _count_block(companions: Companions, first: int, block: np.ndarray) -> None:
    for offset in range(len(block)):
        tally(companions, first + offset, block[offset])


@kernel
def fresh_row(counts: Counts, item: int) -> tuple[np.ndarray, np.ndarray]:
    """K(item, ·), counted now, as its wide and its narrow columns."""
    row = np.zeros(len(counts.support), np.uint32)
    tally(counts.companions, item, row)
    wide, rest = row[: counts.wide.shape[1]], row[counts.wide.shape[1] :]
    narrow = np.empty(len(rest), np.uint8)
    for column in range(len(rest)):
        narrow[column] = rest[column]
    return wide, narrow


@kernel
def count_row(counts: Counts, item: int) -> tuple[np.ndarray, np.ndarray]:
    """K(item, ·), as its wide and its narrow columns."""
    if item < len(counts.wide):
        return counts.wide[item], counts.narrow[item]
    return fresh_row(counts, item)


@kernel
def pick(wide: np.ndarray, narrow: np.ndarray, columns: np.ndarray, out: np.ndarray) -> None:
    """Copy some columns of a row, which ascend, to `out`."""
    if len(columns) > len(wide) and columns[-1] == len(columns) - 1:  # They have no gap.
        rest = out[len(wide) : len(columns)]
        for place in range(len(wide)):
            out[place] = wide[place]
        for place in range(len(rest)):
            rest[place] = narrow[place]
        return
    n_wide = np.uint64(len(wide))
    for place in range(len(columns)):
        column = np.uint64(columns[place])
        out[place] = wide[column] if column < n_wide else narrow[column - n_wide]
