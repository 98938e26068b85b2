"""EASE, with its penalty chosen on an inner split of the training data.

Only the `max_items` most popular items are modelled. Any other gets the score that it would have
if consumption were independent of taste: S(o) × the user's items / all pairs.
"""

from functools import cache

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.baselines.ridge import Regression, between, modelled_items
from cgrs_cli.recommenders.model import MemberModel, MemberScores
from cgrs_cli.recommenders.validation import inner_split

_TUNING_USERS = 3_000
_HELD_SHARE = 0.2


class Ease(MemberModel):
    def __init__(self, l2: float | str, max_items: int) -> None:
        self.l2, self.max_items = l2, max_items

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 12 * min(items, self.max_items) ** 2 + 60 * pairs

    def fit(self, train: Histories) -> None:
        modelled, self.notes = modelled_items(train, self.max_items)
        l2 = best_penalty(train, modelled) if self.l2 == "auto" else float(self.l2)
        self.chosen = {"l2": l2} if self.l2 == "auto" else {}
        self.weights = Regression(train.matrix()[:, :modelled]).weights(l2)
        self.shares = (train.support[modelled:] / len(train.rows.values)).astype(np.float32)

    def score_histories(self, histories: Histories) -> MemberScores:
        modelled = histories.matrix()[:, : len(self.weights)] @ self.weights
        rest = np.outer(histories.rows.lengths.astype(np.float32), self.shares)
        return MemberScores(np.hstack([modelled, rest]))

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        return between(self.weights, items, picks)


def best_penalty(train: Histories, modelled: int) -> float:
    """Double or halve the penalty while the held-out items agree better with the scores.

    Agreement is the mean over users of a cosine, which is far less noisy than a top-k metric.
    """
    known, held = (part.matrix()[:, :modelled] for part in inner_split(train, _HELD_SHARE, 0))
    regression = Regression(known)
    judges = np.flatnonzero(np.diff(held.indptr))
    judges = generator(train.seed, "judges").permutation(judges)[:_TUNING_USERS]
    known, held = known[judges], held[judges]

    @cache
    def agreement(power: int) -> float:
        scores = known @ regression.weights(2.0**power)
        scores[known.nonzero()] = 0
        norms = np.linalg.norm(scores, axis=1) * np.sqrt(np.diff(held.indptr))
        return float(((held * scores).sum(axis=1) / norms.clip(1e-20)).sum())

    power = round(np.log2(2 * np.sqrt(len(train.rows.values))))
    for step in (1, -1):
        while 0 <= power + step <= 20 and agreement(power + step) > agreement(power):
            power += step
    return 2.0**power
