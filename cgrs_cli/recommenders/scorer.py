"""One face for every recommender: fit it, then ask it about groups."""

import copy
import pkgutil
from typing import Any, NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.conformal.probabilities import Probabilities
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.aggregation import FROM_PROBABILITIES, aggregate
from cgrs_cli.recommenders.model import GroupModel, MemberModel, MemberScores
from cgrs_cli.recommenders.options import MethodSettings, Traits
from cgrs_cli.recommenders.outside.plugins import guarded, plugin_traits
from cgrs_cli.recommenders.settings import METHODS
from cgrs_cli.recommenders.user_table import UserTable

_BATCH_SCORES = 2_000_000
_BATCH_GROUPS = 64


class Prediction(NamedTuple):
    scores: np.ndarray
    """Shape (groups, items): the method's ranking, with NaN where an item is no candidate."""
    probabilities: Probabilities | None
    """The members' probabilities, where the method gives them and ranks by them."""


class Scorer:
    """A model with its aggregation. `own_histories` says that groups have training items."""

    def __init__(self, method: MethodSettings, own_histories: bool = False) -> None:
        self.method, self.traits = method, traits_of(method)
        self.model = _model(method, own_histories)
        self.table: UserTable | None = None

    @classmethod
    def fitted(cls, method: MethodSettings, train: Histories) -> "Scorer":
        scorer = cls(method, train.groups is not None)
        scorer.model.fit(train)
        return scorer

    def score_ahead(self, histories: Histories) -> "Scorer":
        """Score every user once, where that saves time for many queries about these histories."""
        if isinstance(self.model, GroupModel):
            self.model.score_ahead(histories)
        elif self.traits.takes_new_histories and not self.method.is_plugin:
            # A plug-in may be slow, so it is asked only about the users who are needed.
            self.table = UserTable.of(histories, self.model.score_histories)
        return self

    def aggregating_as(self, method: MethodSettings) -> "Scorer":
        """The same fitted model, under the aggregation of `method`."""
        twin = copy.copy(self)
        twin.method = method
        return twin

    @property
    def fit_info(self) -> dict[str, Any]:
        """The fitted model's `notes` on its limits, and the settings that it has `chosen`."""
        return {"notes": list(self.model.notes), "chosen": dict(self.model.chosen)}

    def batch_length(self, size: int, n_items: int) -> int:
        """How many groups of this size to score at once."""
        rows = 1 if isinstance(self.model, GroupModel) else size
        # Looking scores up is so quick that longer batches pay.
        return batch_length(rows * n_items, _BATCH_GROUPS * (1 if self.table is None else 2))

    def predict(self, queries: Queries) -> Prediction:
        gives_probabilities = self.traits.gives == "probabilities"
        if isinstance(self.model, GroupModel):
            scores = self.model.score_groups(queries)
            if not gives_probabilities:
                np.putmask(scores, ~queries.candidates, np.nan)
                return Prediction(scores, None)
            # A group with probabilities of its own counts as its only member.
            alone = Rows.of_lengths(np.ones(len(queries), np.int64), np.arange(len(queries)))
            probabilities = Probabilities.of(scores, alone, queries.candidates)
            return Prediction(probabilities.share_of_relevant(), probabilities)

        (scores, vetoes), rows = self.member_scores(queries)
        name = getattr(self.method, "aggregate", None)
        name = name or ("at-least-one" if gives_probabilities else "average")
        if name in FROM_PROBABILITIES:
            probabilities = Probabilities.of(scores, rows, queries.candidates, vetoes)
            ranking = FROM_PROBABILITIES[name](probabilities)
            return Prediction(ranking, probabilities if gives_probabilities else None)
        depth = getattr(self.method, "borda_depth", None)
        return Prediction(aggregate(name, scores, rows, queries, depth), None)

    def member_scores(self, queries: Queries) -> tuple[MemberScores, Rows]:
        """Some users' scores, and for each group the rows of them that belong to its members."""
        assert isinstance(self.model, MemberModel)
        if self.table is not None and self.table.histories is queries.histories:
            return self.table.scores, queries.members
        users, rows = np.unique(queries.members.values, return_inverse=True)
        scores, vetoes = self.model.score_histories(queries.histories.take(users))
        found = MemberScores(np.ascontiguousarray(scores, float), vetoes)
        return found, Rows(queries.members.indptr, rows.astype(np.uint32))


def traits_of(method: MethodSettings) -> Traits:
    return plugin_traits(method) if method.is_plugin else method.traits


def batch_length(scores_a_group: int, most: int = _BATCH_GROUPS) -> int:
    return int(min(max(_BATCH_SCORES // scores_a_group, 1), most))


def _model(method: MethodSettings, own_histories: bool) -> MemberModel | GroupModel:
    if method.is_plugin:
        return guarded(method)
    row = METHODS[method.name]
    place = row.for_groups if own_histories and row.for_groups else row.model
    return pkgutil.resolve_name(f"{__package__}.{place}")(**method.options)
