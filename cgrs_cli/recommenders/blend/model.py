"""`blend`: each member's probability that each item will be relevant to them.

    P(relevant) = P(the user is still active) × P(consumes it | active) × P(likes it | consumes it)

It is a stacked model. Simple models are fitted to validation folds of the training data, and small
networks learn from their scores which items were held out, and how those were rated. The networks
then read the same features from simple models of all the training data.

A member is scored from their own history alone, and their chances of consuming add up to the
number of items that they are expected to consume.
"""

import numpy as np

from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.validation import split_kind
from cgrs_cli.recommenders.baselines.ridge import FEW_USERS, between
from cgrs_cli.recommenders.blend.features import Features
from cgrs_cli.recommenders.blend.folds import MOST_HELD, choose_folds, scored_users
from cgrs_cli.recommenders.blend.learning import learn
from cgrs_cli.recommenders.blend.temporal import Activity
from cgrs_cli.recommenders.model import MemberModel, MemberScores
from cgrs_cli.recommenders.network import Network

_NEGLIGIBLE = 0.015
"""A fold that lacks no more than this share of the pairs is as good as the whole data."""
_SUREST = 0.8
"""No forecast is surer than this. On validation data, those that were came true less often."""


class Blend(MemberModel):
    def __init__(self, max_items: int) -> None:
        self.max_items = max_items

    def memory(self, users: int, items: int, pairs: int) -> int:
        side = min(items, self.max_items, 2 * users if users <= FEW_USERS else items)
        return 16 * side**2 + 30 * pairs + 3_000 * min(pairs, MOST_HELD)

    def fit(self, train: Histories) -> None:
        self.goal, self.support = train.goal, train.support.astype(np.float32)
        if not (folds := choose_folds(train, self.max_items)):
            raise CgrsError(
                "blend has nothing to learn from, since no part of the training data can be "
                "foretold from the rest: users have too few items; use another method"
            )
        known, held = folds[0]
        at_a_moment = split_kind(known) == "global-time"
        is_familiar = known.support[held.take(scored_users(folds[0])).rows.values] > 0
        self.familiar_share = float((is_familiar.sum() + 1) / (len(is_familiar) + 1))
        """Of the items that users go on to, the share that somebody has already."""

        parts = [fold.known for fold in folds]
        sizes = [len(part.rows.values) / len(train.rows.values) for part in parts]
        if at_a_moment or max(sizes) < 1 - _NEGLIGIBLE:
            parts, sizes = [*parts, train], [*sizes, 1]
        features = parallel_map(lambda part: Features(part, self.max_items), parts)
        self.features, fitted = features[np.argmax(sizes)], list(zip(folds, features, strict=False))
        self.consuming, self.vetoing, self.rating, baseline = learn(train, fitted)
        self.activity = None
        if at_a_moment and not self.goal.next_items:
            self.activity = Activity.fit([(fold, f.temporal) for fold, f in fitted if f.temporal])
        self._describe(train, baseline)

    def score_histories(self, histories: Histories) -> MemberScores:
        users, shape = np.arange(histories.n_users), (histories.n_users, len(self.support))
        scores, vetoes = np.empty(shape), np.empty(shape, np.float32) if self.vetoing else None
        active, counts = self._expected_items(histories)
        for piece in self.features.pieces(len(users)):
            values = self.features.values(histories.take(users[piece]))
            for row, user in enumerate(users[piece]):
                features = self.features.matrix(values, row, slice(None))
                chances = self._consumption(features, histories.rows.row(user), counts[user])
                chances *= np.float32(active[user])
                if self.vetoing and vetoes is not None:
                    vetoes[user] = chances * self._given_consumption(self.vetoing, features)
                    chances = (chances - vetoes[user]) / (1 - vetoes[user]).clip(1e-6)
                if self.rating:
                    chances *= self._given_consumption(self.rating, features)
                scores[user] = chances
        return MemberScores(scores, vetoes)

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        places = self.features.modelled.places
        return between(self.features.collaborative.ease, places[items], places[picks])

    def _expected_items(self, users: Histories) -> tuple[np.ndarray, ...]:
        """Each of shape (users,): the chance of being active, and the number of items if so."""
        active, goal = np.ones(users.n_users), self.goal
        if goal.next_items and goal.split == "global-time":
            return active, active * goal.next_items
        if goal.next_items:
            return active, np.clip(goal.growth * users.rows.lengths, 1, goal.next_items)
        if self.activity and self.features.temporal:
            return self.activity.predict(users, self.features.temporal, goal.growth)
        # A split rounds each user's training items up, which tells on a short history.
        lengths = users.rows.lengths.clip(1)
        least, most = (np.floor(n * (1 + goal.growth) + 1e-6) for n in (lengths - 1, lengths))
        return active, np.maximum((least + 1 + most) / 2 - lengths, goal.growth * lengths / 2)

    def _consumption(self, features: np.ndarray, own: np.ndarray, count: float) -> np.ndarray:
        """Shape (items,): one user's chances, if they go on to `count` items.

        Some of those will be items that nobody has yet. Such an item is a candidate only because
        it is in the test data, which must tell nothing, so it counts as one with a single user.
        """
        modelled, count = self.features.modelled.items, count * self.familiar_share
        odds = np.exp(self.consuming.logits(features).clip(-40, 10))
        # An item that is not modelled is wanted, for its popularity, as the rarest others are.
        rarest = slice(len(modelled) * 9 // 10, None)
        by_popularity = odds[rarest].sum() / self.support[modelled[rarest]].sum()
        # Sums leave out the items that nobody has, so that not even their rounding depends on them.
        rates = self.support * by_popularity
        rates[modelled] = odds
        rates[own] = 0
        factor = np.float32(count / max(rates[self.support > 0].sum(), by_popularity))
        rates *= factor
        # Saturation takes from the likely items alone, so only they are needed to make up for it.
        likely, scale = rates[rates > 0.01], 1.0
        for _ in range(3):
            total = scale * (count - likely.sum()) + self._saturated(likely * scale).sum()
            scale *= count / max(total, count / 2)
        rates[self.support == 0] = by_popularity * factor
        rates[own] = 0
        return self._saturated(rates * np.float32(scale))

    def _saturated(self, rates: np.ndarray) -> np.ndarray:
        """Chances, from the odds of a fold scaled to the real horizon.

        Say that a user consumes an item with chance c, a share t of pairs trains, and a fold
        holds out h of those. Its odds are c t h / (1 − c t), and the real chance is
        c (1 − t) / (1 − c t). So under a random split the chance is in proportion to those odds,
        and needs only to be kept below 1. A forecast's folds mirror it, so its odds are odds.
        """
        return np.tanh(rates) if self.goal.split == "random" else rates / (1 + rates / _SUREST)

    def _given_consumption(self, network: Network, features: np.ndarray) -> np.ndarray:
        """Shape (items,): a rating's chance. An item that is not modelled gets the mean."""
        chances = 1 / (1 + np.exp(-network.logits(features).clip(-15, 15)))
        everywhere = np.full(len(self.support), chances.mean())
        everywhere[self.features.modelled.items] = chances
        return everywhere

    def _describe(self, train: Histories, baseline: int | None) -> None:
        modelled, notes = self.features.modelled, []
        self.chosen = {"signal": "all" if baseline is None else self.features.baselines[baseline]}
        if baseline is not None:
            notes.append(
                f"falls back on one baseline ({self.chosen['signal']}), since its network did not "
                "pass the check against that on validation data"
            )
        if modelled.regressed < np.count_nonzero(train.support):
            notes.append(
                f"has only the {modelled.regressed:,} most popular items in its regression, and "
                "scores the others from its other features or their popularity"
            )
        self.notes = notes
