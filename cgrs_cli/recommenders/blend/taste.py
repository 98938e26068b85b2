"""Signals from who consumed what: three regressions, two low-rank models, and plain descriptions.

A model's opinion is given as a lift, over what popularity and the length of the history alone would
predict. That keeps its meaning the same from an inner split to the whole training data.
"""

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.baselines.ridge import Regression
from cgrs_cli.recommenders.blend.low_rank import principal_axes

_NICHE_RANKS = (4, 12, 40)
_MAINSTREAM_RANKS = (8, 24)


class Taste:
    def __init__(self, train: Histories, modelled: int) -> None:
        histories = train.matrix()[:, :modelled]
        lengths = train.rows.lengths.clip(1).astype(np.float32)
        support = train.support[:modelled].astype(np.float32) + 1
        self.shares = support / len(train.rows.values)

        # Users count equally, however long their histories.
        mean_length = float(lengths[train.population].mean())
        weighted = (histories * np.sqrt(mean_length / lengths)[:, None]).tocsr()
        l2, regression = 3 * len(train.rows.values) ** 0.5, Regression(weighted)
        penalties = (l2, l2 / 4 + 3 * weighted.power(2).sum(axis=0))
        self.regressions = [regression.weights(penalty) for penalty in penalties]
        del regression
        self.regressions.append(Regression(histories).weights(l2))

        rng, root = generator(train.seed, "low rank"), np.sqrt(support)
        niche = principal_axes((weighted / root).tocsr(), max(_NICHE_RANKS), rng)
        mainstream = principal_axes(weighted, max(_MAINSTREAM_RANKS), rng)
        self.low_rank = [
            (niche / root[:, None], niche.T * root, _NICHE_RANKS),
            (mainstream, mainstream.T, _MAINSTREAM_RANKS),
        ]

        fame, log_lengths = np.log(support / len(train.population)), np.log(lengths)
        mean_fame = histories @ fame / lengths
        audience = [
            (trait @ histories + trait[train.population].mean()) / support
            for trait in (log_lengths, mean_fame)
        ]
        self.of_items = [fame, *audience]

    def expected(self, users: Histories) -> np.ndarray:
        return np.outer(users.rows.lengths.clip(1).astype(np.float32), self.shares)

    def signals(self, users: Histories) -> list[np.ndarray]:
        histories, expected = users.matrix()[:, : len(self.shares)], self.expected(users)
        lengths, fame = users.rows.lengths.clip(1), self.of_items[0]
        mean_fame = histories @ fame / lengths
        fame_spread = np.sqrt((histories @ fame**2 / lengths - mean_fame**2).clip(0))
        opinions = [histories @ weights for weights in self.regressions]
        for encode, decode, ranks in self.low_rank:
            codes = histories @ encode
            opinions += [codes[:, :rank] @ decode[:rank] for rank in ranks]
        return [
            *(np.arcsinh(opinion / expected) for opinion in opinions),
            *(values[:, None] for values in (np.log(lengths), mean_fame, fame_spread)),
            *self.of_items,
        ]
