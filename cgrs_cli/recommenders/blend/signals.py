"""All that `blend` knows of a user and an item."""

import numpy as np

from cgrs_cli.compute.threads import slices
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.blend.taste import Taste
from cgrs_cli.recommenders.blend.timing import Timing

_PAIRS_AT_ONCE = 32_768


class Signals:
    def __init__(self, train: Histories, modelled: int) -> None:
        self.modelled, self.taste = modelled, Taste(train, modelled)
        self.timing = None if train.times is None else Timing(train, modelled)

    def of(self, users: Histories) -> np.ndarray:
        """Signals by users by modelled items."""
        signals = self.taste.signals(users)
        if self.timing:
            signals += self.timing.signals(users, self.taste.expected(users))
        return np.stack(np.broadcast_arrays(*signals), dtype=np.float32)

    def pieces(self, users: np.ndarray) -> list[slice]:
        """Few enough users at a time for their signals to stay in the processor's cache."""
        return slices(len(users), max(_PAIRS_AT_ONCE // self.modelled, 8))
