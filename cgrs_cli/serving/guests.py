"""Guests: people who are not in the data, and are known by a few items that they like."""

import copy
from dataclasses import replace

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.model import MemberModel, MemberScores
from cgrs_cli.recommenders.scorer import Scorer

_BEST_ITEMS = 10
_COMMON_LEVEL = 0.2


def as_guests(
    histories: Histories, rows: Rows, names: list[str], moments: np.ndarray | None, rating: float
) -> Histories:
    """Histories like these for other people, who each gave `rating` to their items at one moment.

    `moments` has shape (guests,).
    """
    return replace(
        histories,
        rows=rows,
        times=None if moments is None else rows.repeat(moments),
        ratings=None if histories.ratings is None else np.full(rows.indptr[-1], rating, np.float32),
        user_ids=names,
        numbers=np.full(len(names), -1),
    )


def joined(first: Histories, second: Histories) -> Histories:
    """The rows of both. Each must have come from `Histories.take` or `as_guests`."""

    def column(name: str) -> np.ndarray | None:
        parts = getattr(first, name), getattr(second, name)
        return None if parts[0] is None else np.concatenate(parts)

    return replace(
        first,
        rows=Rows.concatenate([first.rows, second.rows]),
        user_ids=[*first.user_ids, *second.user_ids],
        times=column("times"),
        ratings=column("ratings"),
        numbers=column("numbers"),
    )


def with_equal_voices(scorer: Scorer) -> Scorer:
    """The scorer for a group with guests. A model of whole groups has no voices to even out."""
    if not isinstance(scorer.model, MemberModel):
        return scorer
    twin = copy.copy(scorer)
    twin.model, twin.table = _Levelled(scorer.model, scorer.traits.gives == "probabilities"), None
    return twin


class _Wrapper(MemberModel):
    model: MemberModel

    def fit(self, train: Histories) -> None:
        self.model.fit(train)

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        return self.model.evidence(items, picks)


class Remembering(_Wrapper):
    """Scores only those who are not in the data. `kept` has a row for each user who is."""

    def __init__(self, model: MemberModel, kept: MemberScores) -> None:
        self.model, self.kept = model, kept

    def score_histories(self, histories: Histories) -> MemberScores:
        assert histories.numbers is not None
        users, outsiders = histories.numbers, np.flatnonzero(histories.numbers < 0)
        scores, vetoes = self.kept
        found = MemberScores(scores[users], None if vetoes is None else vetoes[users])
        if len(outsiders):
            fresh = self.model.score_histories(histories.take(outsiders))
            for table, rows in zip(found, fresh, strict=True):
                if table is not None:
                    table[outsiders] = rows
        return found


class _Levelled(_Wrapper):
    """Scales each person's scores until their ten best new items score the same on average.

    A short history gives faint scores, which a long one would drown.
    """

    def __init__(self, model: MemberModel, gives_probabilities: bool) -> None:
        self.model, self.gives_probabilities = model, gives_probabilities

    def score_histories(self, histories: Histories) -> MemberScores:
        scores, vetoes = self.model.score_histories(histories)
        if not self.gives_probabilities:
            scores = scores - np.median(scores, axis=1, keepdims=True)
        new, count = np.array(scores, float), min(_BEST_ITEMS, histories.n_items)
        new[histories.rows.owners(), histories.rows.values] = 0
        levels = np.partition(new, -count)[:, -count:].mean(axis=1, keepdims=True)
        return MemberScores(scores * _COMMON_LEVEL / np.where(levels > 0, levels, 1), vetoes)
