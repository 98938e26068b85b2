"""What a source of signals says about some users."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel


class Readings(NamedTuple):
    shares: Sequence[np.ndarray] = ()
    """Each of shape (users, items): a model's guess at each item's share of what the user will
    consume. The network reads it as a lift over the item's share of all pairs, which keeps its
    meaning the same from an inner split to the whole training data."""
    of_pairs: Sequence[np.ndarray] = ()
    """Each of shape (users, items), and read as it is."""
    of_users: Sequence[np.ndarray] = ()
    """Each of shape (users,)."""


def squashed(values: np.ndarray) -> np.ndarray:
    """8 × ((1 + |x|)^⅛ − 1), with the sign of x: nearly log(1 + |x|), at a fifth of the cost."""
    values = np.array(values, np.float32, order="C")
    _squash(values.reshape(-1))
    return values


@kernel
def _squash(values: np.ndarray) -> None:
    one, eight = np.float32(1), np.float32(8)
    for place in range(len(values)):
        root = np.sqrt(np.sqrt(np.sqrt(one + abs(values[place]))))
        values[place] = np.copysign(eight * (root - one), values[place])
