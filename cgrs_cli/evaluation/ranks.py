"""Where the test items stand in each group's ranking: all that the metrics need to know of it.

The candidates are never sorted. Only the few test items are, and each candidate is then placed
among them by binary search.
"""

from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import random_key
from cgrs_cli.compute.sorting import sort_rows
from cgrs_cli.protocol.groups import CONSUMED, Groups, votes, votes_needed
from cgrs_cli.protocol.split import Split


class Ranks(NamedTuple):
    relevant: Rows
    """Each group's relevant items, best ranked first."""
    ranks: np.ndarray
    """Of each relevant item, from 1, with ties in the order of their keys."""
    midranks: np.ndarray
    """The same, with tied items all at their mean rank."""
    scores: np.ndarray
    keys: np.ndarray
    candidates: np.ndarray
    """How many, one a group."""
    members: Rows
    member_hits: np.ndarray
    """Members by the top places: the item there is one of that member's test items."""
    member_wanted: np.ndarray
    """How many of each member's test items are candidates."""


def rank(split: Split, groups: Groups, relevance: str, scores: np.ndarray, depth: int) -> Ranks:
    """Rank by `scores`, groups by items. Items that are no candidates get NaN there."""
    members = groups.members
    room = split.test.take(members.values).indptr[-1]
    out = Ranks(
        relevant=Rows(np.zeros_like(members.indptr), np.empty(room, np.uint32)),
        ranks=np.empty(room, np.int64),
        midranks=np.empty(room),
        scores=np.empty(room),
        keys=np.empty(room, np.uint32),
        candidates=np.empty(len(groups), np.int64),
        members=members,
        member_hits=np.zeros((len(members.values), min(depth, scores.shape[1])), bool),
        member_wanted=np.zeros(len(members.values), np.int64),
    )
    _rank(split.train.rows, split.test, groups.seeds, votes_needed(groups, relevance), scores, out)
    used = out.relevant.indptr[-1]
    return out._replace(
        relevant=Rows(out.relevant.indptr, out.relevant.values[:used]),
        ranks=out.ranks[:used],
        midranks=out.midranks[:used],
        scores=out.scores[:used],
        keys=out.keys[:used],
    )


@kernel
def _rank(
    train: Rows, test: Rows, seeds: np.ndarray, needed: np.ndarray, scores: np.ndarray, out: Ranks
) -> None:
    n_items = scores.shape[1]
    held, rank_of = np.empty(n_items, np.uint32), np.empty(n_items, np.int64)
    for group, seed in enumerate(seeds):
        first, row = out.members.indptr[group], scores[group]
        members = out.members.values[first : out.members.indptr[group + 1]]
        tally = votes(train, test, members, n_items)
        n_held, out.candidates[group] = 0, n_items
        for item in range(n_items):
            if tally[item] == CONSUMED:
                row[item] = np.nan
                out.candidates[group] -= 1
            elif tally[item]:
                held[n_held] = item
                n_held += 1
        items, ranks, midranks = _place(row, held[:n_held], seed)

        entry = out.relevant.indptr[group]
        for place, item in enumerate(items):
            rank_of[item] = ranks[place]
            if tally[item] >= needed[group]:
                out.relevant.values[entry], out.ranks[entry] = item, ranks[place]
                out.midranks[entry], out.scores[entry] = midranks[place], row[item]
                out.keys[entry] = random_key(seed, np.int64(item))
                entry += 1
        out.relevant.indptr[group + 1] = entry

        for offset, user in enumerate(members):
            for item in test.values[test.indptr[user] : test.indptr[user + 1]]:
                if tally[item] != CONSUMED:
                    out.member_wanted[first + offset] += 1
                    if rank_of[item] <= out.member_hits.shape[1]:
                        out.member_hits[first + offset, rank_of[item] - 1] = True


@kernel
def _place(
    scores: np.ndarray, held: np.ndarray, seed: np.uint64
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The `held` items from the best down, with their ranks and midranks among all scores."""
    n, span = len(held), 1
    while span <= n:
        span *= 2
    order, by_key, by_score = np.empty(n, np.uint32), np.empty(n), np.empty(n)
    for place, item in enumerate(held):
        order[place], by_score[place] = place, -scores[item]
        by_key[place] = -np.float64(random_key(seed, np.int64(item)))
    whole = np.zeros(2, np.int64)
    whole[1] = n
    sort_rows(whole, by_key, order)
    sort_rows(whole, by_score, order)
    items, keys = np.empty(n, np.uint32), np.empty(n, np.uint32)
    bars, run_end = np.full(span, np.nan), np.empty(n, np.int64)
    for place in range(n - 1, -1, -1):
        items[place], keys[place] = held[order[place]], -by_key[order[place]]
        bars[place] = scores[items[place]]
        run_end[place] = run_end[place + 1] if bars[place] == bars[place + 1] else place + 1

    # For each candidate, how many held items score more. The searches go in step, to vectorise.
    outscored = np.zeros(len(scores), np.uint32)
    while span > 1:
        span //= 2
        step, ahead = np.uint32(span), bars[span - 1 :]
        for item in range(len(scores)):
            outscored[item] += step if ahead[outscored[item]] > scores[item] else np.uint32(0)

    between, tied, behind = (
        np.zeros(n + 1, np.int64),
        np.zeros(n + 1, np.int64),
        np.zeros(n + 1, np.int64),
    )
    for item in range(len(scores)):
        low = np.int64(outscored[item])
        if bars[low] == scores[item]:
            tied[low] += 1
            key, high = random_key(seed, item), run_end[low]
            while low < high:
                middle = (low + high) // 2
                low, high = (middle + 1, high) if keys[middle] > key else (low, middle)
            behind[low] += 1
        else:
            between[low] += scores[item] == scores[item]

    ranks, midranks = np.empty(n, np.int64), np.empty(n)
    untied = ranked_ties = higher_ties = 0
    midrank = 0.0
    for place in range(n):
        untied += between[place]
        ranked_ties += behind[place]
        if tied[place]:
            midrank = untied + higher_ties + (tied[place] + 1) / 2
            higher_ties += tied[place]
        ranks[place], midranks[place] = untied + ranked_ties, midrank
    return items, ranks, midranks
