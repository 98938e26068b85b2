"""`blend` for groups with histories: the chance that the group itself consumes each item.

A network learns, from training groups with some of their rows hidden, the chance q(o) that a
group's next item is o. Over the n items that it is expected to go on to, p(o) = 1 − (1 − q(o))ⁿ.
An item that the training data lacks has no chance.
"""

import numpy as np
from scipy.special import softmax

from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import slices
from cgrs_cli.errors import CgrsError, UsageError
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.blend.settings import BlendSettings
from cgrs_cli.recommenders.groups.features import WIDTH, GroupFeatures
from cgrs_cli.recommenders.groups.graph import Graph, Walks, totals
from cgrs_cli.recommenders.groups.training_set import ITEMS, QUERIES, is_relevant, training_set
from cgrs_cli.recommenders.model import GroupModel
from cgrs_cli.recommenders.network import SOFTMAX, train_network

_UNITS, _EPOCHS = 31, 12
_PAIRS_AT_ONCE = 8_192
_ORDER_KEPT = 1e-9
"""This much of q(o) is mixed in, so that chances that round to 1 do not tie."""


class GroupBlend(GroupModel):
    def __init__(self, max_items: int) -> None:
        if max_items != BlendSettings.model_fields["max_items"].default:
            raise UsageError(
                "blend models every item where groups have items of their own, so max_items has "
                "no effect"
            )

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 8 * QUERIES * ITEMS * WIDTH + 400 * WIDTH * max(users, items) + 60 * pairs

    def fit(self, train: Histories) -> None:
        assert train.groups is not None
        self.graph, own = Graph(train), train.groups.histories
        examples = training_set(train, self.graph)
        if not len(examples.targets):
            raise CgrsError(
                "blend cannot learn: no group has a relevant training item that a user or another "
                "group has too; use another method"
            )
        rng = generator(train.seed, "network")
        self.network = train_network(examples, SOFTMAX, _UNITS, _EPOCHS, rng)
        self.usual_length = len(own.rows.values) / len(own.population)
        self.relevant_share = float(is_relevant(own).mean())

    def score_groups(self, queries: Queries) -> np.ndarray:
        scores = np.zeros((len(queries), queries.histories.n_items))
        counts = self._expected_items(queries)[:, None]
        for piece in self.graph.pieces(len(queries)):
            shares = self._next_item(queries.part(piece))
            misses = np.expm1(np.log1p(-shares.clip(max=1 - _ORDER_KEPT)) * counts[piece])
            scores[piece, : self.graph.n_items] = misses * (_ORDER_KEPT - 1) + _ORDER_KEPT * shares
        return scores

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """The share of each item's users and groups that have the pick too."""
        graph, last = self.graph, self.graph.n_items - 1
        in_graph = np.outer(items <= last, picks <= last)
        items, picks = items.clip(max=last), picks.clip(max=last)
        rows = graph.users_of_items, graph.groups_of_items
        both = np.sum([(matrix[items] @ matrix[picks].T).toarray() for matrix in rows], axis=0)
        return in_graph * both / np.sum([totals(matrix)[items] for matrix in rows], axis=0).clip(1)

    def _next_item(self, queries: Queries) -> np.ndarray:
        """Shape (groups, graph's items): q(o). An item that nobody is known to have comes last."""
        walks = Walks(self.graph, queries)
        features, logits = GroupFeatures(walks), np.empty(walks.own.shape[::-1])
        for items in slices(self.graph.n_items, _PAIRS_AT_ONCE // len(queries)):
            found = self.network.logits(features.matrix(items, slice(None)).reshape(WIDTH, -1))
            logits[:, items] = found.reshape(-1, len(queries)).T
        np.copyto(logits, logits.min(axis=1, keepdims=True) - 1, where=~walks.is_known.T)
        return softmax(logits, axis=1)

    def _expected_items(self, queries: Queries) -> np.ndarray:
        """Shape (groups,): n. A new group is taken to go on to as many items as is usual."""
        goal, lengths = queries.histories.goal, queries.own_items.lengths
        if fixed := 1 if goal.candidates == "listed" else goal.next_items:
            return np.full(len(queries), fixed * self.relevant_share)
        return np.where(lengths, goal.growth * lengths, self.usual_length) * self.relevant_share
