"""All that `blend` knows of a user and an item, as the inputs of its networks."""

from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.threads import slices
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.blend.liking import Liking
from cgrs_cli.recommenders.blend.modelled import Modelled
from cgrs_cli.recommenders.blend.neighbours import Sequences
from cgrs_cli.recommenders.blend.readings import squashed
from cgrs_cli.recommenders.blend.taste import Taste
from cgrs_cli.recommenders.blend.timing import HALF_LIVES, Timing

SINGLES = ("ease", "neighbours", "popular", *(f"trending {share:.1%}" for share in HALF_LIVES))
"""The first inputs, each of which ranks items by itself. Data without times lacks the trends."""
_PAIRS_AT_ONCE = 130_000


class Sheet(NamedTuple):
    """The readings of all sources for some users, over the modelled items."""

    shares: np.ndarray
    """Shape (signals, users, items), as is the next."""
    of_pairs: np.ndarray
    of_users: np.ndarray
    """Shape (signals, users)."""


class Signals:
    def __init__(self, train: Histories, max_items: int) -> None:
        self.modelled = Modelled.of(train, max_items)
        train = self.modelled.view(train)
        train, regressed = train.take(train.population), self.modelled.regressed
        sequences = Sequences(train)
        self.taste = Taste(train, regressed, sequences)
        self.timing = self.liking = None
        if train.times is not None:
            self.timing = Timing(train, sequences, self.taste.regressions[0])
        del sequences
        if train.ratings is not None and np.any(train.ratings != train.ratings[0]):
            self.liking = Liking(train, regressed, self.taste)

        self.popularity = (train.support / len(train.rows.values)).astype(np.float32)
        """Shape (modelled,): each item's share of the pairs."""
        self._lift_scale = (4 * len(train.rows.values) / (train.support + 1)).astype(np.float32)
        trends = self.timing.trends if self.timing else []
        self.singles = SINGLES[: 3 + len(trends)]
        described = [values for source in self._sources() for values in source.of_items]
        self.of_items = np.array([np.log(self.popularity), *trends, *described], np.float32)

    def read(self, users: Histories) -> Sheet:
        users = self.modelled.view(users)
        shares, of_pairs, of_users = (
            np.array([values for part in parts for values in part], np.float32)
            for parts in zip(*(source.read(users) for source in self._sources()), strict=True)
        )
        return Sheet(shares, of_pairs.reshape(len(of_pairs), *shares.shape[1:]), of_users)

    def inputs(
        self, sheet: Sheet, users: np.ndarray | int, items: np.ndarray | slice
    ) -> np.ndarray:
        """Shape (inputs, pairs): for one user and a slice of items, or for two arrays of pairs."""
        shares = sheet.shares[:, users, items]
        of_users = sheet.of_users[:, users].reshape(len(sheet.of_users), np.size(users))
        parts = [
            squashed(shares[:2] * np.float32(len(self.popularity))),
            self.of_items[:, items],
            squashed(shares * self._lift_scale[items]),
            sheet.of_pairs[:, users, items],
            np.broadcast_to(of_users, (len(of_users), shares.shape[1])),
        ]
        return np.concatenate(parts)

    def pieces(self, n_users: int) -> list[slice]:
        """Few enough users at a time for their readings to stay in the processor's cache."""
        return slices(n_users, max(_PAIRS_AT_ONCE // len(self.popularity), 8))

    def _sources(self) -> list[Taste | Timing | Liking]:
        return [source for source in (self.taste, self.timing, self.liking) if source]
