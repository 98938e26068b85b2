"""What a recommender implements: `fit`, and scores for either members or whole groups.

A fitted model holds only NumPy and SciPy arrays, plain values, and tuples, lists, mappings and
objects of this package that hold the same. So `cgrs recommend` can store it without a pickle.
"""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries


class MemberScores(NamedTuple):
    scores: np.ndarray
    """Shape (users, items): higher is better."""
    vetoes: np.ndarray | None = None
    """Shape (users, items): the chance that the user rules the item out for their whole group.
    `scores` is then the chance that they like it, given that they do not. Only a model that gives
    probabilities has these, and only under `goal.no_misery`."""


class Model(ABC):
    notes: Sequence[str] = ()
    """What qualifies the results, each going on from the method's label: "models only …"."""
    chosen: Mapping[str, Any] = {}
    """The settings that `fit` picked on the training data, for the manifest."""

    @abstractmethod
    def fit(self, train: Histories) -> None: ...

    def memory(self, users: int, items: int, pairs: int) -> int:
        """Roughly the most bytes that fitting will take."""
        return 0

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """Shape (items, picks): how much each of the members' items speaks for each pick."""
        return np.zeros((len(items), len(picks)))


class MemberModel(Model):
    """Scores each member, and leaves it to an aggregation to join them."""

    @abstractmethod
    def score_histories(self, histories: Histories) -> MemberScores:
        """Score every item for each row of `histories`, from that row alone.

        A row may be longer than it was in training, belong to a guest, or be empty.
        """


class GroupModel(Model):
    """Scores whole groups."""

    @abstractmethod
    def score_groups(self, queries: Queries) -> np.ndarray:
        """Shape (groups, items): float64, in a new array. Higher is better."""

    def score_ahead(self, histories: Histories) -> None:
        """Get ready for many queries about these histories."""
