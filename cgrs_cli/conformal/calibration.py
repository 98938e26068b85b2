"""Conformal risk control (Angelopoulos et al., 2022) for the share of relevant items missed.

With n calibration groups, the p-value of a (score, key) pair s is

    p(s) = (1 + Σ over calibration groups of the share of their relevant items ≤ s) / (n + 1)

and the set at ε is { s : p(s) > ε }. It knows no model: any scores will do.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.ties import ascending

_SUMMING_ERROR = 1e-7  # in groups: sums of shares that are this close to the budget equal it


class Thresholds(NamedTuple):
    """One a set: an item is inside if its (score, key) is at least this."""

    scores: np.ndarray
    keys: np.ndarray
    """int64, so that a threshold can lie above every 32-bit key."""

    @classmethod
    def above(cls, scores: Sequence[float]) -> "Thresholds":
        """The sets of the items that score strictly more."""
        return cls(np.array(scores, float), np.full(len(scores), 2**32))


class Calibration:
    """The scores and keys of the calibration groups' relevant items, `counts[g]` of group g's.

    >>> keys, counts = np.arange(4, dtype=np.uint32), np.array([1, 1, 2])
    >>> calibration = Calibration(np.array([1.0, 2.0, 3.0, 4.0]), keys, counts)
    >>> calibration.p_values(np.array([0.5, 2.5, 3.5, 9.0]), keys).tolist()
    [0.25, 0.75, 0.875, 1.0]
    >>> calibration.thresholds([0.1, 0.5]).scores.tolist()
    [-inf, 2.0]
    """

    def __init__(self, scores: np.ndarray, keys: np.ndarray, counts: np.ndarray) -> None:
        order = ascending(scores, keys)
        self.groups = len(counts)
        # The least pair of all comes first, and stands for the 1 in the formula.
        self._scores = np.append(-np.inf, scores[order])
        self._keys = np.append(0, keys[order])
        self._missed = np.append(1.0, np.repeat(1 / counts, counts)[order]).cumsum()

    def thresholds(self, epsilons: Sequence[float]) -> Thresholds:
        """The least pair with p > ε. With too few groups for an ε, every candidate is inside."""
        budgets = np.array(epsilons) * (self.groups + 1) + _SUMMING_ERROR
        places = np.searchsorted(self._missed, budgets, "right").clip(max=len(self._missed) - 1)
        return Thresholds(self._scores[places], self._keys[places])

    def p_values(self, scores: np.ndarray, keys: np.ndarray) -> np.ndarray:
        places = np.searchsorted(_pairs(self._scores, self._keys), _pairs(scores, keys), "right")
        return (self._missed[places - 1] / (self.groups + 1)).round(10)


def too_few(groups: int, epsilon: float) -> bool:
    """Whether no threshold can keep the promise, so that the set is every candidate."""
    return epsilon * (groups + 1) + _SUMMING_ERROR < 1


def _pairs(scores: np.ndarray, keys: np.ndarray) -> np.ndarray:
    """Complex numbers sort by their real part and then their imaginary part."""
    return scores + 1j * keys
