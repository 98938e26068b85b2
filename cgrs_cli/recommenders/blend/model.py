"""`blend`: each member's probability that each item will be relevant to them.

    P(relevant) = P(the user is still active) × P(consumes it | active) × P(likes it | consumes it)

Signals are computed in rehearsals within the training data, and small networks learn from them
which items were held out, and how those were rated. They then read the signals of all the data.
"""

import numpy as np

from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.baselines.ridge import FEW_USERS, between
from cgrs_cli.recommenders.blend.activity import Activity
from cgrs_cli.recommenders.blend.examples import Examples
from cgrs_cli.recommenders.blend.learning import learn_consumption, learn_ratings
from cgrs_cli.recommenders.blend.lessons import rehearse
from cgrs_cli.recommenders.blend.liking import asks_about_ratings
from cgrs_cli.recommenders.blend.network import Network
from cgrs_cli.recommenders.blend.rehearsals import ENOUGH_HELD
from cgrs_cli.recommenders.blend.signals import Signals
from cgrs_cli.recommenders.model import MemberModel, MemberScores

_SUREST = 0.8
"""No forecast is surer than this. On validation data, those that were came true less often."""


class Blend(MemberModel):
    def __init__(self, max_items: int) -> None:
        self.max_items = max_items

    def memory(self, users: int, items: int, pairs: int) -> int:
        side = min(items, self.max_items, 2 * users if users <= FEW_USERS else items)
        return 24 * side**2 + 30 * pairs + 3_000 * min(pairs, ENOUGH_HELD)

    def fit(self, train: Histories) -> None:
        self.goal, lessons = train.goal, rehearse(train, self.max_items)
        if not any(len(part.labels) for part in lessons.examples):
            raise CgrsError(
                "blend has nothing to learn from, since no part of the training data can be "
                "foretold from the rest: users have too few items; use another method"
            )
        examples = Examples.concatenate(lessons.examples)
        lessons.examples.clear()
        self.consuming, single = learn_consumption(examples, lessons, train.seed)
        self.vetoing = self.liking = None
        if asks_about_ratings(train):
            self.vetoing, self.liking = learn_ratings(examples, train.goal, train.seed)
        self.activity = Activity.fit(lessons.visits) if lessons.visits else None
        self.familiar_share, signals = lessons.familiar_share, lessons.signals
        del examples, lessons
        self.signals = signals or Signals(train, self.max_items)
        self.support = train.support.astype(np.float32)
        self._describe(train, single)

    def score_histories(self, histories: Histories) -> MemberScores:
        users, shape = np.arange(histories.n_users), (histories.n_users, len(self.support))
        scores, vetoes = np.empty(shape), np.empty(shape, np.float32) if self.vetoing else None
        active, counts = self._expected_items(histories)
        for piece in self.signals.pieces(len(users)):
            sheet = self.signals.read(histories.take(users[piece]))
            for row, user in enumerate(users[piece]):
                inputs = self.signals.inputs(sheet, row, slice(None))
                chances = self._consumption(inputs, histories.rows.row(user), counts[user])
                chances *= np.float32(active[user])
                if self.vetoing and vetoes is not None:
                    vetoes[user] = chances * self._given_consumption(self.vetoing, inputs)
                    chances = (chances - vetoes[user]) / (1 - vetoes[user]).clip(1e-6)
                if self.liking:
                    chances *= self._given_consumption(self.liking, inputs)
                scores[user] = chances
        return MemberScores(scores, vetoes)

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        places = self.signals.modelled.places
        return between(self.signals.taste.regressions[0], places[items], places[picks])

    def _expected_items(self, users: Histories) -> tuple[np.ndarray, ...]:
        """Each of shape (users,): the chance of being active, and the number of items if so."""
        active, goal = np.ones(users.n_users), self.goal
        if goal.next_items:
            return active, active * goal.next_items
        if self.activity and self.signals.timing:
            return self.activity.predict(users, self.signals.timing, goal.growth)
        # A split rounds each user's training items up, which tells on a short history.
        lengths = users.rows.lengths.clip(1)
        least, most = (np.floor(n * (1 + goal.growth) + 1e-6) for n in (lengths - 1, lengths))
        return active, np.maximum((least + 1 + most) / 2 - lengths, goal.growth * lengths / 2)

    def _consumption(self, inputs: np.ndarray, own: np.ndarray, count: float) -> np.ndarray:
        """Shape (items,): one user's chances, if they go on to `count` items.

        Some of those will be items that nobody has yet. Such an item is a candidate only because
        it is in the test data, which must be no signal, so it counts as one with a single user.
        """
        modelled, count = self.signals.modelled.items, count * self.familiar_share
        odds = np.exp(self.consuming.log_odds(inputs).clip(-40, 10))
        # An item that is not modelled is wanted, for its popularity, as the rarest others are.
        rarest = slice(len(modelled) * 9 // 10, None)
        by_popularity = odds[rarest].sum() / self.support[modelled[rarest]].sum()
        rates = self.support * by_popularity
        rates[modelled] = odds
        rates[own] = 0
        factor = np.float32(count / max(rates.sum(), by_popularity))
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
        """Chances, from the odds of a rehearsal scaled to the real horizon.

        Say that a user consumes an item with chance c, a share t of pairs trains, and a rehearsal
        holds out h of those. Its odds are c t h / (1 − c t), and the real chance is
        c (1 − t) / (1 − c t). So under a random split the chance is in proportion to those odds,
        and needs only to be kept below 1. A forecast is rehearsed as it is, so its odds are odds.
        """
        return np.tanh(rates) if self.goal.split == "random" else rates / (1 + rates / _SUREST)

    def _given_consumption(self, network: Network, inputs: np.ndarray) -> np.ndarray:
        """Shape (items,): a rating's chance. An item that is not modelled gets the mean."""
        chances = 1 / (1 + np.exp(-network.log_odds(inputs).clip(-15, 15)))
        everywhere = np.full(len(self.support), chances.mean())
        everywhere[self.signals.modelled.items] = chances
        return everywhere

    def _describe(self, train: Histories, single: int | None) -> None:
        modelled, notes = self.signals.modelled, []
        self.chosen = {"signal": "all" if single is None else self.signals.singles[single]}
        if single is not None:
            notes.append(
                f"falls back on one signal ({self.chosen['signal']}), since its network did not "
                "pass the check against that on validation data"
            )
        if modelled.regressed < np.count_nonzero(train.support):
            notes.append(
                f"has only the {modelled.regressed:,} most popular items in its regressions, and "
                "scores the others from its other signals or their popularity"
            )
        self.notes = notes
