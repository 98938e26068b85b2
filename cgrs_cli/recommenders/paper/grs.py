"""`grs`, the non-conformal group recommender."""

import numpy as np

from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.model import GroupModel
from cgrs_cli.recommenders.paper.mining import Counting
from cgrs_cli.recommenders.paper.virtual_user import ROUNDING, Profiles, trim, weigh
from cgrs_cli.recommenders.user_table import UserTable


class Grs(Counting, GroupModel):
    """Ranks items by their Score for the group's virtual user."""

    def __init__(
        self,
        statistics: str,
        top_factors: int | str,
        virtual_user: str,
        min_weight: float,
        drop_lightest: float,
    ) -> None:
        super().__init__(statistics, top_factors)
        self.trimming = virtual_user, min_weight, drop_lightest
        self.slack = 0.0 if self.factors is None else ROUNDING
        self.table: UserTable | None = None

    def score_ahead(self, histories: Histories) -> None:
        self.table = UserTable.of(histories, self.score_unweighted)

    def profiles(self, queries: Queries) -> Profiles:
        table = np.empty((0, 0))
        if self.table is not None and self.table.histories is queries.histories:
            table = self.table.scores.scores
        whole = weigh(self.counts, queries, self.factors, table)
        return trim(whole, self.counts.users, *self.trimming, self.slack)

    def score_groups(self, queries: Queries) -> np.ndarray:
        profiles, users = self.profiles(queries), self.counts.users
        weights, units = profiles.numerators(users), profiles.sizes * users
        return self.rounded(self.score_profiles(profiles.items, weights, units))
