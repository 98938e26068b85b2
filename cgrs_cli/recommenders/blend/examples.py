"""What `blend` learns from: pairs of inner splits of the training data, held out or not."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.blend.signals import Signals
from cgrs_cli.recommenders.validation import inner_split

ENOUGH_HELD = 150_000
_HELD_SHARE = 0.1
_NEGATIVES = 6
_MAX_SPLITS = 8
"""Small data needs several inner splits to give enough examples."""
_INVERTING = 5 * 10**11
"""Each split inverts matrices, so wide data gets only as many as fit in this many operations."""


class Examples(NamedTuple):
    signals: np.ndarray
    labels: np.ndarray
    offsets: np.ndarray
    """Log odds that are known already: how the pair was sampled, and how much its user held out."""


def gather_examples(train: Histories, modelled: int) -> Examples:
    parts = list(_from_inner_splits(train, modelled))
    if not parts:
        raise CgrsError("blend cannot learn: users have too few training items; use another method")
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _from_inner_splits(train: Histories, modelled: int) -> Iterator[Examples]:
    # Short histories give up a larger share, or most would give up nothing.
    typical = np.median(train.rows.lengths[train.population])
    share, wanted = float(np.clip(1 / typical, _HELD_SHARE, 0.5)), ENOUGH_HELD
    affordable = max(2, _INVERTING // min(len(train.population), modelled) ** 3)
    for draw in range(min(_MAX_SPLITS, affordable)):
        known, held = inner_split(train, share, draw)
        if len(held.population):
            yield from _sample(known, held, modelled, wanted, draw)
        wanted -= len(held.rows.values)
        if wanted < ENOUGH_HELD // 3:
            return
        if train.forecast:  # A split by time would come out the same, so step back in time.
            train = known


def _sample(
    known: Histories, held: Histories, modelled: int, wanted: int, draw: int
) -> list[Examples]:
    """About `wanted` held-out pairs, and a sample of unconsumed ones that leans to the likelier."""
    signals, answers = Signals(known, modelled), held.matrix()[:, :modelled]
    users = generator(known.seed, "teachers", draw).permutation(held.population)
    users = users[: np.searchsorted(held.rows.lengths[users].cumsum(), wanted) + 1]
    had, gained = known.rows.lengths[users].clip(1), held.rows.lengths[users]
    by_user, by_item = np.sqrt(had), np.sqrt(signals.taste.shares)
    rate = float(_NEGATIVES * gained.sum() / (by_user.sum() * by_item.sum()))
    growth = gained.astype(np.float32) / had

    def sample(piece: slice) -> Examples:
        labels = answers[users[piece]].toarray()
        chances = np.minimum(rate * np.outer(by_user[piece], by_item), 1)
        rng = generator(known.seed, "negatives", draw, piece.start)
        drawn = rng.random(labels.shape) < chances
        part = known.take(users[piece])
        drawn[part.matrix()[:, :modelled].nonzero()] = False
        drawn |= labels > 0
        offsets = np.log(growth[piece, None] / chances)
        return Examples(signals.of(part)[:, drawn].T, labels[drawn], offsets[drawn])

    return parallel_map(sample, signals.pieces(users))
