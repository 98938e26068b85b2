"""`blend`: each member's probability of consuming each item, learnt from several signals.

The signals are computed on an inner split of the training data, and a small network learns from
them which items were held out. It then reads the signals of the whole training data.
"""

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.baselines.ridge import between, modelled_items
from cgrs_cli.recommenders.blend.examples import ENOUGH_HELD, gather_examples
from cgrs_cli.recommenders.blend.network import train_network
from cgrs_cli.recommenders.blend.signals import Signals
from cgrs_cli.recommenders.model import MemberModel, MemberScores

_GROWTH = 2 / 3
"""A user is taken to go on to this many items for each that they have."""


class Blend(MemberModel):
    def __init__(self, max_items: int) -> None:
        self.max_items = max_items

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 26 * min(items, self.max_items) ** 2 + 100 * pairs + 2_000 * min(pairs, ENOUGH_HELD)

    def fit(self, train: Histories) -> None:
        self.modelled, self.notes = modelled_items(train, self.max_items)
        rng = generator(train.seed, "network")
        self.network = train_network(*gather_examples(train, self.modelled), rng)
        self.signals = Signals(train, self.modelled)
        self.support = train.support.astype(np.float32)

    def score_histories(self, histories: Histories) -> MemberScores:
        users = np.arange(histories.n_users)
        pieces = self.signals.pieces(users)
        parts = [self._probabilities(histories.take(users[piece])) for piece in pieces]
        return MemberScores(np.vstack(parts))

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        return between(self.signals.taste.regressions[0], items, picks)

    def _probabilities(self, users: Histories) -> np.ndarray:
        signals = self.signals.of(users)
        log_odds = np.array([self.network.log_odds(rows.T) for rows in signals.swapaxes(0, 1)])
        odds = np.exp(log_odds.clip(-30, 15))
        # An item that is not modelled is wanted, for its popularity, as the rarest others are.
        rarest = slice(self.modelled * 9 // 10, self.modelled)
        appetite = odds[:, rarest].sum(axis=1) / self.support[rarest].sum()
        odds[users.matrix()[:, : self.modelled].nonzero()] = 0
        expected = _GROWTH * users.rows.lengths.clip(1)[:, None]
        factor = np.ones_like(expected)
        for _ in range(4):  # Scale each user's odds until their probabilities add up as expected.
            total = (odds / (1 / factor + odds)).sum(axis=1, keepdims=True)
            factor = np.minimum(factor * expected / total.clip(1e-9), 1e4)
        odds = np.hstack([odds, np.outer(appetite, self.support[self.modelled :].clip(1))]) * factor
        return odds / (1 + odds)
