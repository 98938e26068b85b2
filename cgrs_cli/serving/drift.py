"""Drift: later items are harder to foresee than the held-out ones, so ε and chances are lowered.

How far comes from one step back in time. Popularity stands in for the method there, so that it
takes no second fit.
"""

from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.serving.holdout import Holdout

_TRIAL_EPSILON = 0.3
_LEAST_RATIO = 0.4
_LIKELY = 0.1
_MILDEST = 0.8
"""The odds of ε fall at least this far, for the drift that popularity does not show."""


class Drift(NamedTuple):
    """Factors for odds, such as ε / (1 − ε). Without times, both are 1."""

    of_epsilon: float = 1.0
    of_chances: float = 1.0

    @classmethod
    def seen_in(cls, whole: Histories, holdout: Holdout) -> "Drift":
        """For ε the gap is counted twice, since it can grow from one step to the next."""
        if not whole.forecast:
            return cls()
        ratio = float(np.clip(_odds_ratio(whole, holdout), _LEAST_RATIO, 1))
        return cls(min(ratio**2, _MILDEST), ratio)

    def lowered(self, chances: np.ndarray) -> np.ndarray:
        """Drift takes from the likely items, so the factor fades out below a chance of a tenth."""
        weights = np.minimum(chances / _LIKELY, 1)
        return chances + weights * (scale_odds(chances, self.of_chances) - chances)


def _odds_ratio(whole: Histories, holdout: Holdout) -> float:
    """Calibrate on the items before the last: the odds of a miss there, over those in the last."""
    ties = generator(whole.seed, "drift").random(whole.n_items)
    popularity = whole.keep(holdout.one_back.before).support + ties
    shared = (whole.support > 1)[whole.rows.values]
    earlier, last = (
        whole.rows.keep(cut.held_out & shared) for cut in (holdout.one_back, holdout.last)
    )
    if not len(earlier.values) or not len(last.values):
        return 1.0
    # Every user weighs the same, as in a promise.
    weights = [1 / rows.repeat(rows.lengths) for rows in (earlier, last)]
    threshold = np.quantile(
        popularity[earlier.values], _TRIAL_EPSILON, method="inverted_cdf", weights=weights[0]
    )
    missed = np.average(popularity[last.values] < threshold, weights=weights[1]).clip(0.01)
    return _TRIAL_EPSILON / (1 - _TRIAL_EPSILON) * (1 - missed) / missed


def scale_odds(shares: np.ndarray, factor: float) -> np.ndarray:
    """The shares whose odds are `factor` times as high.

    >>> scale_odds(np.array([0.1, 0.3, 1.0]), 0.8).round(3).tolist()
    [0.082, 0.255, 1.0]
    """
    return shares if factor == 1 else factor * shares / (1 - shares + factor * shares)
