"""What `blend` learns from: the held-out pairs of a rehearsal, and a sample of the others."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.blend.rehearsals import Rehearsal
from cgrs_cli.recommenders.blend.signals import Signals

_NEGATIVES, _MORE_NEGATIVES = 5, 8
"""How many other items are drawn for each held-out pair, and then for each user."""
_GUEST_SHARE, _GUEST_ITEMS = 0.05, 10
HEAVY = 30
"""Under `global-time` a few users make most of the pairs. There, one who holds out more than this
weighs only as the square root of their number."""


class Examples(NamedTuple):
    inputs: np.ndarray
    """Shape (examples, inputs). The others have shape (examples,)."""
    labels: np.ndarray
    offsets: np.ndarray
    """Log odds that are known already: how the pair was sampled, and how much its user held out."""
    weights: np.ndarray
    users: np.ndarray
    ratings: np.ndarray
    """Of a held-out pair, where the data has them."""

    @classmethod
    def concatenate(cls, parts: Sequence["Examples"]) -> "Examples":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def keep(self, mask: np.ndarray) -> "Examples":
        return Examples(*(values[mask] for values in self))


def sample_examples(
    rehearsal: Rehearsal, signals: Signals, users: np.ndarray, draw: int
) -> list[Examples]:
    """The sample leans to the likelier items, which teach the most. The offsets undo that."""
    popular = np.sqrt(signals.popularity) / np.sqrt(signals.popularity).sum()
    popular += np.exp(signals.timing.trends[1]) if signals.timing else signals.popularity
    heavy = HEAVY if rehearsal.known.goal.split == "global-time" else np.inf

    def sample(piece: slice) -> Examples:
        known, held = (part.take(users[piece]) for part in rehearsal)
        rng = generator(held.seed, "negatives", draw, piece.start)
        sheet, seen = signals.read(_with_guests(known, rng)), signals.modelled.marks(known)
        counts, labels = held.rows.lengths, signals.modelled.marks(held)
        answers = signals.modelled.view(held)
        ratings = answers.matrix(answers.ratings).toarray()
        chances = (popular + sheet.shares[:2].clip(0).sum(axis=0)) * ~seen
        wanted = (_NEGATIVES * counts + _MORE_NEGATIVES) / chances.sum(axis=1).clip(1e-9)
        chances *= wanted[:, None].astype(np.float32)
        rows, items = np.nonzero(labels | (rng.random(labels.shape, np.float32) < chances))
        return Examples(
            np.ascontiguousarray(signals.inputs(sheet, rows, items).T),
            labels[rows, items],
            np.log(counts[rows] / chances[rows, items].clip(1e-9, 1)).astype(np.float32),
            np.minimum(np.sqrt(heavy / counts), 1).astype(np.float32)[rows],
            users[piece][rows],
            ratings[rows, items],
        )

    return parallel_map(sample, signals.pieces(len(users)))


def _with_guests(known: Histories, rng: np.random.Generator) -> Histories:
    """With a few of the histories cut down to a few items, as a guest's would be.

    This is for a goal of `next_items`, which is what `cgrs recommend` asks for.
    """
    if not known.goal.next_items:
        return known
    kept = rng.integers(1, _GUEST_ITEMS + 1, known.n_users) / known.rows.lengths
    kept[rng.random(known.n_users) >= _GUEST_SHARE] = 1
    return known.keep(rng.random(len(known.rows.values)) < known.rows.repeat(kept))
