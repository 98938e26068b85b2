"""`grs`, the non-conformal group recommender."""

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.groups import Groups
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.paper.mining import Mining
from cgrs_cli.recommenders.paper.virtual_user import ROUNDING, Profiles, trim, weigh
from cgrs_cli.recommenders.user_table import user_table


class Grs(Mining):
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
        self.slack = 0.0 if self.factors == 1 else ROUNDING

    def fit(self, train: Histories) -> None:
        super().fit(train)
        self.table = user_table(train, self.score_histories)

    def profiles(self, members: Rows) -> Profiles:
        whole = weigh(self.counts, self.histories, members, self.factors, self.table)
        return trim(whole, self.counts.users, *self.trimming, self.slack)

    def score_groups(self, groups: Groups) -> np.ndarray:
        profiles, users = self.profiles(groups.members), self.counts.users
        weights, units = profiles.numerators(users), profiles.sizes * users
        return self.rounded(self.score_profiles(profiles.items, weights, units))
