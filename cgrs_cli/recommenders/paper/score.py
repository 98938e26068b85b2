"""The Score of items for a weighted profile.

    Score(o) = S(o)/N × product of the I largest of { w_l × P(l|o) : l in the profile }

With P(l|o) = K(l, o)/S(o) and I = 1 this is max(w_l × K(l, o))/N, which is exact in floating point
when the weights are whole multiples of `1/unit`. Above 1, the result is the logarithm of the Score.
"""

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.recommenders.paper.largest_factor import largest_factors
from cgrs_cli.recommenders.paper.products import log_products
from cgrs_cli.recommenders.paper.statistics import Counts

ALL_FACTORS = 2**31


def factor_count(top_factors: int | str) -> int | None:
    """I, or None for 1. Numba then leaves out the code for several, which is slow to compile."""
    if top_factors == 1:
        return None
    return ALL_FACTORS if top_factors == "all" else min(int(top_factors), ALL_FACTORS)


@kernel
def score(
    counts: Counts,
    items: np.ndarray,
    weights: np.ndarray,
    unit: float,
    factors: int | None,
    columns: np.ndarray,
) -> np.ndarray:
    """The Score of each of `columns` for `items` with weights `weights / unit`.

    `columns` ascend, and are either all items or none of the profile's.
    """
    if factors is not None:
        used = min(factors, len(items))
        logs = log_products(counts, items, weights, used, columns)
        last, scale = 0.0, -np.inf
        for place in range(len(columns)):
            support = counts.support[columns[place]]
            if support and support != last:
                last, scale = (
                    support,
                    np.log(support / counts.users) - used * np.log(unit * support),
                )
            logs[place] = logs[place] + scale if support else -np.inf
        return logs

    scores = largest_factors(counts, items, weights, columns)
    if len(items):
        for place in range(len(columns)):
            scores[place] /= unit * counts.users
    else:
        for place in range(len(columns)):
            scores[place] = counts.support[columns[place]] / counts.users
    return scores
