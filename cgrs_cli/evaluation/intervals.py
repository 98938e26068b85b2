"""Means with 95% intervals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np


class Moments(NamedTuple):
    """Each field has shape (columns,)."""

    n: np.ndarray
    mean: np.ndarray
    variance: np.ndarray
    """The mean squared deviation."""


class Estimate(NamedTuple):
    """Each field but `over` has shape (columns,)."""

    mean: np.ndarray
    low: np.ndarray
    high: np.ndarray
    groups: np.ndarray
    over: str


def moments(table: np.ndarray) -> Moments:
    """Of each column of a table of shape (rows, columns), passing over NaN."""
    # Summed column by column, so that a column's last bits do not depend on its neighbours.
    table = np.asfortranarray(table)
    n = np.count_nonzero(~np.isnan(table), axis=0)
    with np.errstate(invalid="ignore"):
        mean = np.nansum(table, axis=0) / n
        return Moments(n, mean, np.nansum((table - mean) ** 2, axis=0) / n)


def estimate(repeats: Sequence[Moments], same_cases: bool = False) -> Estimate:
    """Student's t interval: over the repeats' means or, with one repeat, over its groups.

    Repeats on the `same_cases` are no new evidence about a ranking, so they count as one.
    """
    from scipy.special import stdtrit  # Slow to load, so it loads while other files are written.

    single = same_cases or len(repeats) == 1
    means = np.array([repeat.mean for repeat in repeats])
    n, mean, variance = np.mean(repeats, axis=0) if single else moments(means)
    with np.errstate(invalid="ignore", divide="ignore"):
        margin = stdtrit(n - 1, 0.975) * np.sqrt(variance / (n - 1))
    groups = np.sum([repeat.n for repeat in repeats], axis=0)
    return Estimate(mean, mean - margin, mean + margin, groups, "groups" if single else "repeats")
