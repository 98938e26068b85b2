"""One face for every recommender: fit it, then ask it about groups."""

import copy
import pkgutil
from typing import Any, NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.conformal.probabilities import Probabilities
from cgrs_cli.errors import UsageError
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.aggregations.aggregation import Aggregation
from cgrs_cli.recommenders.aggregations.settings import DEFAULT_AGGREGATIONS
from cgrs_cli.recommenders.aggregations.votes import Votes
from cgrs_cli.recommenders.model import GroupModel, MemberModel, MemberScores
from cgrs_cli.recommenders.options import MethodSettings, Traits
from cgrs_cli.recommenders.outside.plugins import guarded, plugin_traits
from cgrs_cli.recommenders.settings import METHODS
from cgrs_cli.recommenders.user_table import ScoreCache, UserTable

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
        self._cache: ScoreCache | None = None
        self.aggregation = self._aggregation_of(method)

    @classmethod
    def fitted(cls, method: MethodSettings, train: Histories) -> "Scorer":
        scorer = cls(method, train.groups is not None)
        scorer.model.fit(train)
        return scorer

    def score_ahead(self, histories: Histories, most: int | None = None) -> "Scorer":
        """Score every user once, for many queries about them, unless `most` scores will not do."""
        if isinstance(self.model, GroupModel):
            self.model.score_ahead(histories)
        else:
            self.table = UserTable.of(histories, self.model.score_histories, most)
        return self

    def aggregating_as(self, method: MethodSettings, cache: ScoreCache | None = None) -> "Scorer":
        """The same fitted model, under the aggregation of `method`.

        Where there is no table, those with the same `cache` score the same groups' members once.
        """
        twin = copy.copy(self)
        twin.method, twin.aggregation, twin._cache = method, self._aggregation_of(method), cache
        return twin

    def check_weights(self) -> None:
        """Refuse members' weights if they would have no effect. The model need not be fitted."""
        if self.aggregation is None and not self.traits.uses_weights:
            cause = "it scores whole groups"
        elif self.aggregation is not None and not self.aggregation.uses_weights:
            cause = f"its aggregation, {self.aggregation.name}, has no place for them"
        else:
            return
        raise UsageError(f"'{self.method.label}' cannot use members' weights, since {cause}")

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

        votes = self.votes(queries)
        assert self.aggregation is not None
        by_probability = gives_probabilities and self.aggregation.ranks_by_probability
        ranking = self.aggregation.rank(votes)
        return Prediction(ranking, votes.probabilities if by_probability else None)

    def votes(self, queries: Queries) -> Votes:
        (scores, vetoes), rows = self.member_scores(queries)
        return Votes(queries, scores, rows, vetoes)

    def member_scores(self, queries: Queries) -> tuple[MemberScores, Rows]:
        """Some users' scores, and for each group the rows of them that belong to its members."""
        assert isinstance(self.model, MemberModel)
        if self.table is not None and self.table.histories is queries.histories:
            return self.table.scores, queries.members
        users, rows = np.unique(queries.members.values, return_inverse=True)
        if self._cache is None:
            scores, vetoes = self.model.score_histories(queries.histories.take(users))
        else:
            scores, vetoes = self._cache.scores(
                queries.histories, users, self.model.score_histories
            )
        found = MemberScores(np.ascontiguousarray(scores, float), vetoes)
        return found, Rows(queries.members.indptr, rows.astype(np.uint32))

    def _aggregation_of(self, method: MethodSettings) -> Aggregation | None:
        if isinstance(self.model, MemberModel):
            return Aggregation(method, self.traits.gives)
        # A name may stand for a model of whole groups on some data, and still has its default.
        default = DEFAULT_AGGREGATIONS.get(self.traits.gives)
        if method.aggregation and method.aggregation.name != default:
            raise UsageError(
                f"'{method.label}' scores whole groups here, so it takes no 'aggregate'"
            )
        return None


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
