"""Who comes back after a cut in time, and for how many items.

Most users of a long log are gone for good, so under `global-time` this matters as much as taste.
The chance of coming back and the number of items each grow as the square root of the horizon.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.blend.rehearsals import Rehearsal
from cgrs_cli.recommenders.blend.timing import Timing

_L2 = np.diag([1e-3, *[3.0] * 5])


class Visits(NamedTuple):
    """What the users of one rehearsal went on to do."""

    traits: np.ndarray
    """Shape (users, traits). The others have shape (users,)."""
    counts: np.ndarray
    offsets: np.ndarray

    @classmethod
    def of(cls, rehearsal: Rehearsal, timing: Timing) -> "Visits":
        known, held = rehearsal
        users, growth = known.population, len(held.rows.values) / len(known.rows.values)
        offsets = np.full(len(users), np.log(growth) / 2)
        return cls(_traits(known, timing)[users], held.rows.lengths[users], offsets)


class Activity(NamedTuple):
    """A logistic regression for coming back, and a linear one for the logarithm of the number."""

    coming: np.ndarray
    taking: np.ndarray
    most: float

    @classmethod
    def fit(cls, visits: Sequence[Visits]) -> "Activity":
        traits, counts, offsets = map(np.concatenate, zip(*visits, strict=True))
        came, coming = counts > 0, np.zeros(traits.shape[1])
        for _ in range(30):  # Newton's method, with the curvature kept from vanishing
            chances = expit(traits @ coming + offsets)
            curvature = traits.T * np.maximum(chances * (1 - chances), 0.02) @ traits + _L2
            coming += np.linalg.solve(curvature, (came - chances) @ traits - _L2 @ coming)
        traits, logs = traits[came], np.log(counts[came]) - offsets[came]
        taking = np.linalg.solve(traits.T @ traits + _L2, logs @ traits)
        taking[0] += np.log(np.exp(logs - traits @ taking).mean())  # From the median to the mean.
        return cls(coming, taking, float(logs.max()))

    def predict(self, users: Histories, timing: Timing, growth: float) -> tuple[np.ndarray, ...]:
        """Each of shape (users,): the chance of coming back, and the number of items if so."""
        traits, offset = _traits(users, timing), np.log(growth) / 2
        counts = np.exp(np.minimum(traits @ self.taking, self.most) + offset)
        return expit(traits @ self.coming + offset), counts


def _traits(users: Histories, timing: Timing) -> np.ndarray:
    first, last = timing.ages(users)
    logs = np.log([users.rows.lengths + 1, first + 0.01, last + 0.002, first - last + 0.002])
    return np.column_stack([np.ones(users.n_users), *logs, last])
