"""`blend`: each member's probability of consuming each item, learnt from several signals.

The signals are computed on an inner split of the training data, and a small network learns from
them which items were held out. It then reads the signals of the whole training data.
"""

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import slices, spread
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.split import inner_split
from cgrs_cli.recommenders.blend.network import train_network
from cgrs_cli.recommenders.blend.taste import Taste
from cgrs_cli.recommenders.blend.timing import Timing
from cgrs_cli.recommenders.ridge import between, modelled_items
from cgrs_cli.recommenders.user_table import user_table

_HELD_SHARE = 0.1
_MAX_SPLITS = 8
"""Small data needs several inner splits to give enough examples."""
_INVERTING = 5 * 10**11
"""Each split inverts matrices, so wide data gets only as many as fit in this many operations."""
_ENOUGH_HELD = 150_000
_NEGATIVES = 6
_PAIRS_AT_ONCE = 32_768
_GROWTH = 2 / 3
"""A user is taken to go on to this many items for each that they have."""

Examples = tuple[np.ndarray, np.ndarray, np.ndarray]


class Signals:
    def __init__(self, train: Histories, modelled: int) -> None:
        self.taste = Taste(train, modelled)
        self.timing = None if train.times is None else Timing(train, modelled)

    def of(self, users: np.ndarray) -> np.ndarray:
        """Signals by users by modelled items."""
        signals = self.taste.signals(users)
        if self.timing:
            signals += self.timing.signals(users, self.taste.expected(users))
        return np.stack(np.broadcast_arrays(*signals), dtype=np.float32)


class Blend:
    def __init__(self, max_items: int) -> None:
        self.max_items = max_items

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 26 * min(items, self.max_items) ** 2 + 100 * pairs + 2_000 * min(pairs, _ENOUGH_HELD)

    def fit(self, train: Histories) -> None:
        self.modelled, self.notes = modelled_items(train, self.max_items)
        examples: list[Examples] = []
        source, wanted = train, _ENOUGH_HELD
        # Short histories give up a larger share, or most would give up nothing.
        share = float(
            np.clip(1 / np.median(train.rows.lengths[train.population]), _HELD_SHARE, 0.5)
        )
        affordable = max(2, _INVERTING // min(len(train.population), self.modelled) ** 3)
        for draw in range(min(_MAX_SPLITS, affordable)):
            known, held = inner_split(source, share, draw)
            if wanted < _ENOUGH_HELD // 3 or not len(held.population):
                break
            examples += self._examples(known, held, wanted, draw)
            wanted -= len(held.rows.values)
            if train.forecast:  # A split by time would come out the same, so step back in time.
                source = known
        if not examples:
            raise CgrsError(
                "blend cannot learn: users have too few training items; use another method"
            )
        signals, labels, offsets = map(np.concatenate, zip(*examples, strict=True))
        self.network = train_network(signals, labels, offsets, generator(train.seed, "network"))
        self.signals = Signals(train, self.modelled)
        self.support = train.support.astype(np.float32)
        self.table = user_table(train, self._score_afresh)

    def score_users(self, users: np.ndarray) -> np.ndarray:
        return self.table[users] if len(self.table) else self._score_afresh(users)

    def _score_afresh(self, users: np.ndarray) -> np.ndarray:
        return np.vstack([self._probabilities(users[piece]) for piece in self._pieces(users)])

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        return between(self.signals.taste.regressions[0], items, picks)

    def _pieces(self, users: np.ndarray) -> list[slice]:
        return slices(len(users), max(_PAIRS_AT_ONCE // self.modelled, 8))

    def _examples(
        self, known: Histories, held: Histories, wanted: int, draw: int
    ) -> list[Examples]:
        """Held-out pairs, and a sample of the unconsumed ones that leans to the likelier.

        An example's offset undoes that leaning, and allows for how much its user had held out.
        """
        signals, answers = Signals(known, self.modelled), held.matrix()[:, : self.modelled]
        users = generator(known.seed, "teachers", draw).permutation(held.population)
        users = users[: np.searchsorted(held.rows.lengths[users].cumsum(), wanted) + 1]
        by_user, by_item = np.sqrt(signals.taste.lengths[users]), np.sqrt(signals.taste.shares)
        rate = (
            _NEGATIVES * held.rows.lengths[users].sum() / max(by_user.sum() * by_item.sum(), 1e-9)
        )

        growth = held.rows.lengths[users].astype(np.float32) / signals.taste.lengths[users]

        def sample(piece: slice) -> Examples:
            labels = answers[users[piece]].toarray()
            chances = np.minimum(float(rate) * np.outer(by_user[piece], by_item), 1)
            drawn = (
                generator(known.seed, "negatives", draw, piece.start).random(labels.shape) < chances
            )
            drawn[signals.taste.histories[users[piece]].nonzero()] = False
            drawn |= labels > 0
            offsets = np.log(growth[piece, None] / chances)
            return signals.of(users[piece])[:, drawn].T, labels[drawn], offsets[drawn]

        return spread(sample, self._pieces(users))

    def _probabilities(self, users: np.ndarray) -> np.ndarray:
        signals, taste = self.signals.of(users), self.signals.taste
        log_odds = np.array([self.network.log_odds(rows.T) for rows in signals.swapaxes(0, 1)])
        odds = np.exp(log_odds.clip(-30, 15))
        # An item that is not modelled is wanted, for its popularity, as the rarest others are.
        rarest = slice(self.modelled * 9 // 10, self.modelled)
        appetite = odds[:, rarest].sum(axis=1) / self.support[rarest].sum()
        odds[taste.histories[users].nonzero()] = 0
        factor, expected = (
            np.ones((len(users), 1), np.float32),
            _GROWTH * taste.lengths[users, None],
        )
        for _ in range(4):  # Scale each user's odds until their probabilities add up as expected.
            total = (odds / (1 / factor + odds)).sum(axis=1, keepdims=True)
            factor = np.minimum(factor * expected / total.clip(1e-9), 1e4)
        odds = np.hstack([odds, np.outer(appetite, self.support[self.modelled :].clip(1))]) * factor
        return odds / (1 + odds)
