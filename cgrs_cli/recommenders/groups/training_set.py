"""What the group blend learns from: training groups with some of their own rows hidden."""

from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows, ceil_share
from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.protocol.histories import GroupHistories, Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.protocol.split import GroupsHeldApart, shared_record, without_group_items
from cgrs_cli.recommenders.groups.features import GroupFeatures
from cgrs_cli.recommenders.groups.graph import Graph, Walks, column_sums, counts_of
from cgrs_cli.recommenders.network import TrainingSet

QUERIES = 6_000
ITEMS = 200
"""Of each training query, with its negatives."""
MAX_HIDDEN = 16
_SCORES = 75_000_000
"""A large catalogue gets only as many queries as have this many items in all, or a sixth."""
_HIDDEN_SHARE = 0.05


class TrainingQueries(NamedTuple):
    queries: Queries
    """Each has rows of its own in its histories, whose `numbers` say where they came from."""
    hidden: Rows
    """Row `q` holds the relevant items among the rows that are hidden from query `q`."""


def training_set(train: Histories, graph: Graph) -> TrainingSet:
    """Each training query's hidden items, which share a target of 1, beside sampled negatives.

    Items that nobody is known to have take no part, as hidden items or as negatives. Such an item
    is in the data only because it is hidden, which must not be learnt.
    """
    count = int(np.clip(_SCORES // graph.n_items, QUERIES // 6, QUERIES))
    queries, hidden = training_queries(train, count)

    def sample(piece: slice) -> TrainingSet:
        walks, wanted = Walks(graph, queries.part(piece)), hidden.part(piece)
        is_known, is_hidden = walks.is_known, np.zeros(walks.own.shape, bool)
        is_hidden[wanted.values, wanted.owners()] = True
        is_hidden &= is_known
        rows = np.unique(wanted.owners()[is_hidden[wanted.values, wanted.owners()]])
        rng = generator(train.seed, "examples", piece.start)
        weights = _sampling_weights(walks) * is_known
        items, offsets = _priority_sample(weights.T[rows], is_hidden.T[rows], rng)
        targets = is_hidden[items, rows[:, None]].astype(np.float32)
        targets /= targets.sum(axis=1, keepdims=True)
        features = np.moveaxis(GroupFeatures(walks).matrix(items, rows[:, None]), 0, -1)
        return TrainingSet(np.ascontiguousarray(features), targets, offsets, np.ones_like(targets))

    return TrainingSet.concatenate(parallel_map(sample, graph.pieces(len(queries))))


def training_queries(train: Histories, count: int = QUERIES) -> TrainingQueries:
    """Up to `count`. Each group comes once as if it were new, then with each part of it hidden.

    It is rows that are hidden, not pairs, so an item that the group consumed twice stays in its
    history. In a forecast the latest rows are hidden first, and nothing after them is shown.
    Where the split took whole pairs from groups and members alike, so do these queries.
    """
    assert train.groups is not None
    members, own = train.groups
    rng = generator(train.seed, "training queries")
    is_apart = isinstance(train.groups, GroupsHeldApart)
    copies = np.ones_like(counts_of(own)) if is_apart else counts_of(own)
    lengths = own.rows.totals(copies)
    groups, starts, stops, is_new = _hidden_spans(lengths, count, rng)
    queried = own.take(groups)

    # The values of `rows` are pairs of `queried`: a group's rows are shuffled, or the latest first.
    pairs = np.repeat(np.arange(len(own.rows.values)), copies)
    times = own.times[pairs] if train.forecast and own.times is not None else np.zeros(len(pairs))
    order = np.lexsort((rng.random(len(pairs)), -times, own.rows.owners()[pairs]))
    rows = Rows.of_lengths(lengths, pairs[order]).take(groups)
    pairs = rows.values + rows.repeat(queried.rows.indptr[:-1] - own.rows.indptr[groups])

    def counted(marked: np.ndarray) -> np.ndarray:
        return np.bincount(pairs[marked], minlength=len(queried.rows.values))

    is_early = rows.places() >= rows.repeat(stops)
    is_hidden = ~is_early & (rows.places() >= rows.repeat(starts))
    hidden, gone = counted(is_hidden), counted(~is_early if train.forecast else is_hidden)
    gone = gone * counts_of(queried) if is_apart else gone
    shown = np.where(queried.rows.repeat(is_new), 0, counts_of(queried) - gone)

    members = members.take(groups)
    member_rows = Rows.of_lengths(members.lengths, np.arange(len(members.values)))
    people = train.take(members.values)
    if is_apart:
        people = without_group_items(people, member_rows, queried.rows.keep(gone > 0))
    else:
        chance = shared_record(train, train.groups)
        people = _hidden_from_members(people, member_rows, queried, gone, chance, rng)
    if train.goal.split == "global-time" and people.times is not None and queried.times is not None:
        moments = np.where(hidden > 0, queried.times, queried.times.max())
        moments = np.minimum.reduceat(moments, queried.rows.indptr[:-1])
        people = people.keep(people.times < people.rows.repeat(member_rows.repeat(moments)))
    known = GroupHistories(member_rows, replace(queried, counts=shown).keep(shown > 0))
    numbers = np.arange(len(groups))
    queries = Queries(
        replace(people, groups=known), member_rows, numbers.astype(np.uint64), numbers
    )
    return TrainingQueries(queries, queried.rows.keep((hidden > 0) & is_relevant(queried)))


def _hidden_spans(
    lengths: np.ndarray, wanted: int, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Shape (queries,) each: the group, where its hidden rows start and stop, and if it is new.

    Groups are sampled round-robin.
    """
    steps = ceil_share(_HIDDEN_SHARE, lengths).clip(1, MAX_HIDDEN)
    counts = lengths // steps + (lengths > 1)
    turns = Rows.of_lengths(counts, np.zeros(counts.sum()))
    parts = (turns.places() - 1).clip(0)
    chosen = np.lexsort((rng.random(len(parts)), parts))[:wanted]
    groups, is_new = turns.owners()[chosen], turns.places()[chosen] == 0
    starts = parts[chosen] * steps[groups]
    return groups, starts, np.where(is_new, MAX_HIDDEN, starts + steps[groups]), is_new


def is_relevant(histories: Histories) -> np.ndarray:
    """Shape (pairs,): the pair would count, were it test data."""
    return histories.liked & ~(histories.disliked & histories.goal.no_misery)


def _hidden_from_members(
    histories: Histories,
    members: Rows,
    own: Histories,
    hidden: np.ndarray,
    chance: float,
    rng: np.random.Generator,
) -> Histories:
    """Each hidden row of a group takes, with this chance, one member's pair of that item along."""
    keys = own.rows.pair_codes()
    order = np.argsort(keys)
    theirs = histories.rows.join(members).pair_codes()
    touched = np.flatnonzero(np.isin(theirs, keys[hidden > 0]))
    touched = touched[np.lexsort((rng.random(len(touched)), theirs[touched]))]
    pairs = order[np.searchsorted(keys, theirs[touched], sorter=order)]
    # The k-th member with the item stands for the k-th of the group's rows, from a random start.
    ordinals = np.arange(len(touched)) - np.searchsorted(theirs[touched], theirs[touched])
    slots = np.maximum(counts_of(own), np.bincount(pairs, minlength=len(keys)))
    is_hidden = (ordinals + rng.integers(slots)[pairs]) % slots[pairs] < hidden[pairs]
    kept = np.ones(len(theirs), bool)
    kept[touched] = ~is_hidden | (rng.random(len(touched)) >= chance)
    return histories.keep(kept)


def _sampling_weights(walks: Walks) -> np.ndarray:
    """Shape (items, queries): a rough guess of what is likely, so that rivals are sampled most."""
    guesses = (
        walks.group_support,
        walks.user_support + 1,
        walks.own + np.square(walks.member_counts),
        walks.from_members[1],
        walks.from_own_items[1],
    )
    return reduce(np.add, (guess / column_sums(guess).clip(1e-9) for guess in guesses))


def _priority_sample(
    weights: np.ndarray, certain: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """ITEMS columns of each row, and minus the log of each one's chance to be among them.

    This is the priority sampling of Duffield, Lund and Thorup, whose weighted sums are unbiased.
    """
    priorities = weights / (1 - rng.random(weights.shape, np.float32))
    priorities[certain] = np.inf
    priorities = np.pad(priorities, ((0, 0), (0, 1)))  # A small catalogue is taken whole.
    count = min(ITEMS, weights.shape[1])
    top = np.argpartition(-priorities, count, axis=1)[:, : count + 1]
    threshold = np.take_along_axis(priorities, top[:, count:], axis=1)
    items = np.sort(top[:, :count], axis=1).clip(max=weights.shape[1] - 1)
    drawn = np.take_along_axis(priorities, np.sort(top[:, :count], axis=1), axis=1)
    ratios = threshold / np.take_along_axis(weights, items, axis=1).clip(1e-30)
    offsets = np.where(np.isinf(drawn), 0, np.log(ratios.clip(1)))
    return items, np.where(drawn > 0, offsets, -np.inf).astype(np.float32)
