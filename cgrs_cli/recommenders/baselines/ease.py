"""EASE, with its penalty chosen on an inner split of the training data.

With `ratings.like` it learns from the liked items alone. Only the `max_items` most popular items
are modelled. Any other is scored in proportion to its popularity, at the rate that the user's
scores give to the modelled items that they have not consumed.
"""

from functools import cache

import numpy as np
from scipy import sparse

from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.validation import inner_split
from cgrs_cli.recommenders.baselines.ridge import Regression, between, modelled_items
from cgrs_cli.recommenders.model import MemberModel, MemberScores

_TUNING_USERS = 3_000
_HELD_SHARE = 0.2
_LARGEST_POWER = 20


class Ease(MemberModel):
    def __init__(self, l2: float | str, max_items: int) -> None:
        self.l2, self.max_items = l2, max_items

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 12 * min(items, self.max_items) ** 2 + 60 * pairs

    def fit(self, train: Histories) -> None:
        self.modelled, self.notes = modelled_items(train, self.max_items)
        self.modelled = max(self.modelled, 1)
        l2 = best_penalty(train, self.modelled) if self.l2 == "auto" else float(self.l2)
        self.chosen = {"l2": l2} if self.l2 == "auto" else {}
        likes = _likes(train)
        self.solution = Regression(likes[:, : self.modelled]).solve(l2)
        self.popularity = likes.sum(axis=0)

    def score_histories(self, histories: Histories) -> MemberScores:
        scores = self.solution.scores(_likes(histories))
        head, tail = np.split(self.popularity, [self.modelled])
        if not tail.any():
            return MemberScores(np.pad(scores, [(0, 0), (0, len(tail))]))
        unseen = histories.matrix()[:, : self.modelled].toarray() == 0
        rates = scores.sum(axis=1, where=unseen) / (unseen * head).sum(axis=1).clip(1)
        return MemberScores(np.hstack([scores, np.outer(rates.clip(0), tail)]))

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        return between(self.solution, items, picks)


def best_penalty(train: Histories, modelled: int) -> float:
    """Double or halve the penalty while the held-out items agree better with the scores.

    Agreement is the mean over users of a cosine, which is far less noisy than a top-k metric.
    """
    known, held = inner_split(train, _HELD_SHARE, 0)
    likes, answers = _likes(known)[:, :modelled], _likes(held)[:, :modelled]
    regression = Regression(likes, keep=True)
    users = np.flatnonzero(np.diff(answers.indptr) * np.diff(likes.indptr))
    users = generator(train.seed, "tuning users").permutation(users)[:_TUNING_USERS]
    likes, answers = likes[users], answers[users]
    seen = known.matrix()[users][:, :modelled].nonzero()

    @cache
    def agreement(power: int) -> float:
        scores = regression.solve(2.0**power).scores(likes)
        scores[seen] = 0
        norms = np.linalg.norm(scores, axis=1) * np.sqrt(np.diff(answers.indptr))
        return float(((answers * scores).sum(axis=1) / norms.clip(1e-20)).sum())

    power = round(np.log2(2 * np.sqrt(train.liked.sum().clip(1))))
    for step in (1, -1):
        # A gain within rounding error is none, or the choice would hang on the processor.
        while 0 <= power + step <= _LARGEST_POWER and (
            agreement(power + step) > agreement(power) + 1e-4 * abs(agreement(power))
        ):
            power += step
    return 2.0**power


def _likes(histories: Histories) -> sparse.csr_array:
    return (histories if histories.goal.like is None else histories.keep(histories.liked)).matrix()
