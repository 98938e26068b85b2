"""Where some items stand among a group's scores, by the tie rule of `ties`.

The candidates are never sorted. Only the few items asked about are, and each candidate is then
placed among them by binary search. A score of NaN marks an item that is no candidate.
"""

from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import random_key
from cgrs_cli.compute.sorting import sort_with


class Ranks(NamedTuple):
    """Each field has one entry for each item asked about. Ranks count from 1."""

    ranks: np.ndarray
    """With tied items in the order of their keys."""
    midranks: np.ndarray
    """With tied items all at their mean rank."""
    favoured: np.ndarray
    """With every tie broken in favour of the items asked about."""
    order: np.ndarray
    """For each group, the places within its row of items, from the best ranked down."""


def ranks_of(scores: np.ndarray, seeds: np.ndarray, items: Rows) -> Ranks:
    """Rank row `g` of `items` within `scores[g]`. `scores` has shape (groups, items)."""
    n = len(items.values)
    out = Ranks(np.empty(n, np.int64), np.empty(n), np.empty(n, np.int64), np.empty(n, np.int64))
    _rank(scores, seeds, items, out)
    return out


@kernel
def top_items(scores: np.ndarray, seeds: np.ndarray, count: int) -> np.ndarray:
    """Shape (groups, count): each group's best items in order, padded with -1. For short lists."""
    top = np.full((len(scores), count), -1, np.int64)
    values, keys = np.empty(count), np.empty(count, np.uint32)
    for group, seed in enumerate(seeds):
        row, best, filled, floor = scores[group], top[group], 0, -np.inf
        for item in range(len(row)):
            if not row[item] >= floor:
                continue
            value, key, place = row[item], random_key(seed, item), filled
            while place and (
                value > values[place - 1] or (value == values[place - 1] and key > keys[place - 1])
            ):
                place -= 1
                if place + 1 < count:
                    values[place + 1], keys[place + 1] = values[place], keys[place]
                    best[place + 1] = best[place]
            if place < count:
                values[place], keys[place], best[place] = value, key, item
                filled = min(filled + 1, count)
                floor = values[count - 1] if filled == count else floor
    return top


@kernel
def _rank(scores: np.ndarray, seeds: np.ndarray, items: Rows, out: Ranks) -> None:
    for group, seed in enumerate(seeds):
        start, stop = items.indptr[group], items.indptr[group + 1]
        order, values, keys = _best_first(scores[group], items.values[start:stop], seed)
        between, tied, behind = _count_others(scores[group], values, keys, seed)
        untied = ranked_ties = higher_ties = favoured = 0
        midrank = 0.0
        for place in range(len(order)):
            untied += between[place]
            ranked_ties += behind[place]
            if tied[place]:
                midrank = untied + higher_ties + (tied[place] + 1) / 2
                favoured = untied + higher_ties
                higher_ties += tied[place]
            favoured += 1
            entry, out.order[start + place] = start + order[place], order[place]
            out.ranks[entry], out.midranks[entry] = untied + ranked_ties, midrank
            out.favoured[entry] = favoured


@kernel
def _best_first(
    scores: np.ndarray, items: np.ndarray, seed: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The places of `items` from the best down, with their scores and keys in that order.

    The scores are padded with NaN to a power of two, for the binary search.
    """
    n, span = len(items), 1
    while span <= n:
        span *= 2
    order, values = np.empty(n, np.uint32), np.empty(span)
    for place in range(span):
        values[place] = np.nan
    for place, item in enumerate(items):
        order[place], values[place] = place, -scores[item]
    sort_with(values[:n], order)
    keys, start = np.empty(n), 0
    for place in range(n):
        keys[place] = -np.float64(random_key(seed, np.int64(items[order[place]])))
        if values[place + 1] != values[place]:  # A run of equal scores ends here.
            if place > start:
                sort_with(keys[start : place + 1], order[start : place + 1])
            start = place + 1
    for place in range(n):
        values[place], keys[place] = -values[place], -keys[place]
    return order, values, keys


@kernel
def _count_others(
    scores: np.ndarray, values: np.ndarray, keys: np.ndarray, seed: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """File every candidate under one of the sorted `values`.

    For each place, this counts the candidates that lie strictly between it and the one before,
    those that tie with a run of equal values which starts there, and the tied ones that fall there
    by their keys.
    """
    n, span = len(keys), len(values)
    run_end = np.empty(n, np.int64)
    for place in range(n - 1, -1, -1):
        run_end[place] = run_end[place + 1] if values[place] == values[place + 1] else place + 1

    # For each candidate, how many of the values are larger. The searches go in step, to vectorise.
    outscored = np.zeros(len(scores), np.uint32)
    while span > 1:
        span //= 2
        step, ahead = np.uint32(span), values[span - 1 :]
        for item in range(len(scores)):
            outscored[item] += step if ahead[outscored[item]] > scores[item] else np.uint32(0)

    between, tied = np.zeros(n + 1, np.int64), np.zeros(n + 1, np.int64)
    behind = np.zeros(n + 1, np.int64)
    tying, n_tying = np.empty(len(scores), np.uint32), 0
    for item, score in enumerate(scores):
        ties = values[outscored[item]] == score
        between[outscored[item]] += (score == score) & (not ties)
        tying[n_tying] = item
        n_tying += ties
    for item in tying[:n_tying]:
        low, key = np.int64(outscored[item]), random_key(seed, np.int64(item))
        tied[low] += 1
        length = run_end[low] - low
        while length > 1:
            low += (keys[low + length // 2 - 1] > key) * (length // 2)
            length -= length // 2
        behind[low + (keys[low] > key)] += 1
    return between, tied, behind
