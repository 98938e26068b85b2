"""`blend` for groups with histories: the chance that the group itself consumes each item.

A ranker learns, from training groups with some of their rows hidden, the chance q(o) that a
group's next item is o. Over the n items that it is expected to go on to, p(o) = 1 − (1 − q(o))ⁿ.
"""

from typing import Any

import numpy as np
from scipy.special import softmax

from cgrs_cli.compute.seeds import generator
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.groups.asked import Asked
from cgrs_cli.recommenders.groups.examples import ITEMS, gather_examples
from cgrs_cli.recommenders.groups.graph import Graph, totals
from cgrs_cli.recommenders.groups.questions import QUERIES, is_relevant
from cgrs_cli.recommenders.groups.ranker import train_ranker
from cgrs_cli.recommenders.groups.signals import WIDTH, signals_of
from cgrs_cli.recommenders.model import GroupModel

_ORDER_KEPT = 1e-9
"""This much of q(o) is mixed in, so that chances that round to 1 do not tie."""


class GroupBlend(GroupModel):
    def __init__(self, **options: Any) -> None:
        """No option of `blend` applies. Nothing here is items by items, so all are modelled."""

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 8 * QUERIES * ITEMS * WIDTH + 400 * WIDTH * max(users, items) + 60 * pairs

    def fit(self, train: Histories) -> None:
        assert train.groups is not None
        self.graph, own = Graph(train), train.groups.histories
        examples = gather_examples(train, self.graph)
        if not len(examples.targets):
            raise CgrsError(
                "blend cannot learn: no group has a relevant training item that a user or another "
                "group has too; use another method"
            )
        self.ranker = train_ranker(examples, generator(train.seed, "ranker"))
        self.usual_length = len(own.rows.values) / len(own.population)
        self.relevant_share = float(is_relevant(own).mean())

    def score_groups(self, queries: Queries) -> np.ndarray:
        pieces = self.graph.pieces(len(queries))
        shares = np.vstack([self._next_item(queries.part(piece)) for piece in pieces])
        chances = np.log1p(-shares.clip(max=1 - _ORDER_KEPT))
        chances *= self._expected_items(queries)[:, None]
        return np.expm1(chances, out=chances) * (_ORDER_KEPT - 1) + _ORDER_KEPT * shares

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """The share of each item's users and groups that have the pick too."""
        rows = self.graph.users_of_items, self.graph.groups_of_items
        both = np.sum([(matrix[items] @ matrix[picks].T).toarray() for matrix in rows], axis=0)
        return both / np.sum([totals(matrix)[items] for matrix in rows], axis=0).clip(1)

    def _next_item(self, queries: Queries) -> np.ndarray:
        """Shape (groups, items): q(o). An item that nobody is known to have comes last."""
        asked = Asked(self.graph, queries)
        logits = self.ranker.logits(signals_of(asked).reshape(WIDTH, -1).T).reshape(asked.own.shape)
        logits = np.where(asked.is_known, logits, logits.min(axis=0) - 1)
        return softmax(np.ascontiguousarray(logits.T, float), axis=1)

    def _expected_items(self, queries: Queries) -> np.ndarray:
        """Shape (groups,): n. A new group is taken to go on to as many items as is usual."""
        goal, lengths = queries.histories.goal, queries.own_items.lengths
        if fixed := 1 if goal.candidates == "listed" else goal.next_items:
            return np.full(len(queries), fixed * self.relevant_share)
        return np.where(lengths, goal.growth * lengths, self.usual_length) * self.relevant_share
