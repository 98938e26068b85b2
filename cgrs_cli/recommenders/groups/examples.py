"""Examples for the ranker: each question's hidden items, beside a sample of the other items."""

from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.groups.asked import Asked
from cgrs_cli.recommenders.groups.graph import Graph
from cgrs_cli.recommenders.groups.questions import questions
from cgrs_cli.recommenders.groups.signals import signals_of

ITEMS = 200
"""Of each question."""


class Examples(NamedTuple):
    signals: np.ndarray
    """Shape (questions, items, signals)."""
    targets: np.ndarray
    """Shape (questions, items): the hidden items share a weight of 1."""
    offsets: np.ndarray
    """Shape (questions, items): the log of how many items each stands for in the sample."""


def gather_examples(train: Histories, graph: Graph) -> Examples:
    """Items that nobody is known to have take no part, as hidden items or as others.

    Such an item is in the data only because it is hidden or tested, which must not be learnt.
    """
    queries, hidden = questions(train)

    def sample(piece: slice) -> Examples:
        asked, wanted = Asked(graph, queries.part(piece)), hidden.part(piece)
        is_known, is_hidden = asked.is_known.T, np.zeros(asked.own.T.shape, bool)
        is_hidden[wanted.owners(), wanted.values] = True
        is_hidden &= is_known
        rng = generator(train.seed, "examples", piece.start)
        items, offsets = _priority_sample(_weights(asked).T * is_known, is_hidden, rng)
        rows = np.flatnonzero(is_hidden.any(axis=1))[:, None]
        items, offsets = items[rows[:, 0]], offsets[rows[:, 0]]
        targets = is_hidden[rows, items].astype(np.float32)
        signals = np.moveaxis(signals_of(asked)[:, items, rows], 0, -1)
        return Examples(signals, targets / targets.sum(axis=1, keepdims=True), offsets)

    parts = parallel_map(sample, graph.pieces(len(queries)))
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _weights(asked: Asked) -> np.ndarray:
    """Shape (items, queries): a rough guess of what is likely, so that rivals are sampled most."""
    guesses = (
        asked.group_support,
        asked.user_support + 1,
        asked.own + np.square(asked.member_counts),
        asked.items_from_groups(asked.groups_from_users(asked.members)),
        asked.items_from_groups(asked.groups_from_items(asked.own)),
    )
    return np.sum([guess / guess.sum(axis=0).clip(1e-9) for guess in guesses], axis=0)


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
