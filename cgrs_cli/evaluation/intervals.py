"""Means with 95% intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit


class Estimate(NamedTuple):
    """Each field but `over` has one entry a column."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    groups: np.ndarray
    over: str


def estimate(repeats: Sequence[np.ndarray]) -> Estimate:
    """Summarise each column of the repeats' tables of groups, passing over NaN.

    The interval is Student's t: over the repeats' means or, with one repeat, over its groups.
    """
    single = len(repeats) == 1
    samples = repeats[0] if single else np.array([_mean(table) for table in repeats])
    mean, n = _mean(samples), _count(samples)
    with np.errstate(invalid="ignore", divide="ignore"):
        margin = stdtrit(n - 1, 0.975) * np.sqrt(_mean((samples - mean) ** 2) / (n - 1))
    groups = np.sum([_count(table) for table in repeats], axis=0)
    return Estimate(mean, mean - margin, mean + margin, groups, "groups" if single else "repeats")


def _count(table: np.ndarray) -> np.ndarray:
    return np.count_nonzero(~np.isnan(table), axis=0)


def _mean(table: np.ndarray) -> np.ndarray:
    # Summed column by column, so that a column's last bits do not depend on its neighbours.
    with np.errstate(invalid="ignore"):
        return np.nansum(np.asfortranarray(table), axis=0) / _count(table)
