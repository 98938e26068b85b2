"""One face for every recommender: fit, then score groups.

A model, built in or plugged in, has `fit(train)` and one of

- `score_groups(groups)`, groups by items;
- `score_users(users)`, users by items, which a strategy then aggregates.

It may have `evidence(items, picks)`: how much each of the members' items speaks for each pick.
"""

import copy
import pkgutil
from typing import Any

import numpy as np

from cgrs_cli.compute.seeds import random_key, random_keys
from cgrs_cli.protocol.groups import Groups
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.aggregation import STRATEGIES
from cgrs_cli.recommenders.plugins import Guarded
from cgrs_cli.recommenders.settings import METHODS, MethodSettings
from cgrs_cli.recommenders.user_table import user_table

_BATCH_SCORES = 2_000_000
_BATCH_GROUPS = 64


class Recommender:
    def __init__(self, method: MethodSettings) -> None:
        self.aggregate = _aggregate(method)
        if method.is_plugin:
            self.model: Any = Guarded(method)
        else:
            build = pkgutil.resolve_name(f"{__package__}.{METHODS[method.name].recommender}")
            self.model = build(**method.options)

    def memory(self, users: int, items: int, pairs: int) -> int:
        """Roughly the most bytes that fitting will take."""
        return self.model.memory(users, items, pairs) if hasattr(self.model, "memory") else 0

    def fit(self, train: Histories) -> "Recommender":
        self.histories, self.n_items = train.rows, train.n_items
        self.model.fit(train)
        # A plug-in may be slow, and is asked only about the users who are needed.
        ahead = not (isinstance(self.model, Guarded) or hasattr(self.model, "score_groups"))
        self.table = user_table(train, self.model.score_users) if ahead else np.empty(0)
        return self

    def aggregating_as(self, method: MethodSettings) -> "Recommender":
        """The same fitted model, under the aggregation of `method`."""
        twin = copy.copy(self)
        twin.aggregate = _aggregate(method)
        return twin

    @property
    def account(self) -> dict[str, Any]:
        """The fitted model's `notes` on its limits, and the settings that it has `chosen`."""
        return {
            "notes": getattr(self.model, "notes", []),
            "chosen": getattr(self.model, "chosen", {}),
        }

    def batch_length(self, size: int) -> int:
        """How many groups of this size to score at once."""
        rows = 1 if hasattr(self.model, "score_groups") else size
        return batch_length(rows * self.n_items)

    def score(self, groups: Groups) -> np.ndarray:
        """Groups by items, in a new float64 array. Only the candidates' scores mean anything."""
        if hasattr(self.model, "score_groups"):
            return self.model.score_groups(groups)
        user_scores, places = self.table, groups.members.values
        if not len(user_scores):
            users, places = np.unique(places, return_inverse=True)
            user_scores = self.model.score_users(users)
        scores = np.zeros((len(groups), self.n_items))
        indptr = groups.members.indptr
        for group, (members, seed) in enumerate(zip(groups, groups.seeds, strict=True)):
            candidates = self.candidates(members)
            if len(candidates):
                turns = np.argsort([random_key(seed, ~user) for user in members.tolist()])
                rows = user_scores[places[indptr[group] + turns]].take(candidates, axis=1)
                keys = random_keys(seed, self.n_items)[candidates]
                scores[group, candidates] = STRATEGIES[self.aggregate](
                    rows.astype(float, copy=False), keys
                )
        return scores

    def supporters(self, members: np.ndarray, picks: np.ndarray, count: int) -> list[np.ndarray]:
        """For each pick, up to `count` of the members' items that speak most for it."""
        items, consumers = np.unique(self.histories.take(members).values, return_counts=True)
        if not hasattr(self.model, "evidence"):
            return [items[:0]] * len(picks)
        evidence = np.asarray(self.model.evidence(items, picks)).T * consumers
        strongest = np.argsort(-evidence, axis=1, kind="stable")[:, :count]
        return [items[best[row[best] > 0]] for row, best in zip(evidence, strongest, strict=True)]

    def candidates(self, members: np.ndarray) -> np.ndarray:
        """The items that no member has in training."""
        free = np.ones(self.n_items, bool)
        for user in members:
            free[self.histories.row(user)] = False
        return np.flatnonzero(free)


def batch_length(scores_a_group: int) -> int:
    return int(np.clip(_BATCH_SCORES // scores_a_group, 1, _BATCH_GROUPS))


def _aggregate(method: MethodSettings) -> str:
    return getattr(method, "aggregate", None) or "average"
