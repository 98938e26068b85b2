"""What a source of signals says about some users."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Readings(NamedTuple):
    shares: Sequence[np.ndarray] = ()
    """Each of shape (users, items): a model's guess at each item's share of what the user will
    consume. The network reads it as a lift over the item's share of all pairs, which keeps its
    meaning the same from an inner split to the whole training data."""
    of_pairs: Sequence[np.ndarray] = ()
    """Each of shape (users, items), and read as it is."""
    of_users: Sequence[np.ndarray] = ()
    """Each of shape (users,)."""


def signed_log(values: np.ndarray) -> np.ndarray:
    """log(1 + |x|), with the sign of x."""
    sizes = np.abs(values)
    sizes += 1
    return np.copysign(np.log(sizes, out=sizes), values, out=sizes)
