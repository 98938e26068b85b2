"""Liking: the least of the members' chances to like an item if they take it.

    P(user u likes item o | takes it) = sigmoid(w · [1, b_o, b_u, p_u · q_o])

The biases and factors are those of a matrix factorisation of the ratings' ranks, so any scale will
do. The weights w are a logistic regression on ratings that were held out of it. All users serve for
that, and not only those who came back after a date, as for a promise: in a small dataset those are
a few dozen, whose habits would be taken for everyone's. Liking is the same under every method.
"""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import generator
from cgrs_cli.fingerprints import fingerprint
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.baselines.mf import MatrixFactorisation
from cgrs_cli.serving.calibrator import Calibrator, Step
from cgrs_cli.serving.guests import Guest
from cgrs_cli.serving.store import stored

_HELD_USERS, _HELD_ITEMS = 2_000, 10


class Liking:
    """For the users and the items of `step`, which knows all the data."""

    def __init__(self, calibrator: Calibrator, step: Step) -> None:
        self._key, self._step = fingerprint(calibrator.key, "liking"), step
        self._model: LikingModel | None = None

    def calibrate(self) -> None:
        """Call it before `of`, which threads may then share."""
        train = self._step.cut.split.train
        can_learn = train.goal.like is not None and train.rows.lengths.max() > 1
        if can_learn and self._model is None:
            self._model = stored(self._key, lambda: LikingModel(train))

    def of(self, queries: Queries, guests: dict[int, Guest], items: Rows) -> np.ndarray:
        """Beside `items.values`, where row `g` holds some items for group `g`; or NaN."""
        if (model := self._model) is None:
            return np.full(len(items.values), np.nan)
        users = model.users
        if guests:  # A title with no rating would pass for a liked one, and its guest for generous.
            rated = {place: guest.without_unrated() for place, guest in guests.items()}
            queries, _ = self._step.guests.seated(queries, rated)
            users = model.vectors(queries.histories)
        least = [
            (users[members] @ model.items[items.row(group)].T).min(axis=0)
            for group, members in enumerate(queries)
        ]
        return expit(np.concatenate(least)).round(4)


class LikingModel:
    """The log odds of a like are the dot product of a row of `users` and a row of `items`."""

    def __init__(self, train: Histories) -> None:
        assert train.ratings is not None
        self.levels, counts = np.unique(train.ratings, return_counts=True)
        self.ranks = ((counts.cumsum() - counts / 2) / counts.sum()).astype(np.float32)
        """For each of `levels`, the share of all ratings below it, with half of those that tie."""
        known, held = _cut_at_random_moments(train)
        self.factorisation = MatrixFactorisation(factors=16, l2=12, iterations=5)
        self.factorisation.fit(self._ranked(train.keep(~held)))
        self.items = np.column_stack([np.ones(train.n_items), self.factorisation.items])
        """Shape (items, 2 + factors): 1, the item's bias, and its factors."""

        pairs = train.keep(held)
        users = self.factorisation.user_factors(self._ranked(train.keep(known)))
        users, items = pairs.rows.repeat(users), self.items[pairs.rows.values]
        match = (users[:, 1:] * items[:, 2:]).sum(axis=1)
        features = np.column_stack([items[:, :2], users[:, 0], match])
        self.weights = _logistic_regression(features, pairs.liked)
        self.unrated = _logistic_regression(features[:, :2], pairs.liked)
        """The weights for someone who has rated nothing, of whom only the item can tell."""
        self.users = self.vectors(train)

    def vectors(self, histories: Histories) -> np.ndarray:
        """Shape (users, 2 + factors)."""
        users = self.factorisation.user_factors(self._ranked(histories))
        constant, of_item, of_user, of_match = self.weights
        vectors = np.column_stack(
            [
                constant + of_user * users[:, 0],
                np.full(len(users), of_item),
                of_match * users[:, 1:],
            ]
        )
        vectors[histories.rows.lengths == 0, :2] = self.unrated
        return vectors

    def _ranked(self, histories: Histories) -> Histories:
        assert histories.ratings is not None
        return replace(histories, ratings=np.interp(histories.ratings, self.levels, self.ranks))


def _cut_at_random_moments(train: Histories) -> tuple[np.ndarray, np.ndarray]:
    """Each of shape (pairs,): marks what some users had before a moment, and their next items.

    Each one's moment lies anywhere between their first and last pair, so it tends to fall between
    two visits, as a request does. A user's last items would come from the middle of a visit, where
    ratings are easier to foretell. Equal times, and data without times, are ordered at random.
    """
    rng = generator(train.seed, "liking")
    known, held = np.zeros((2, len(train.rows.values)), bool)
    for user in rng.permutation(train.population)[:_HELD_USERS].tolist():
        pairs = np.arange(*train.rows.indptr[user : user + 2])
        times = rng.random(len(pairs))
        if train.times is not None:
            times += train.times[pairs] - train.times[pairs].min()
        count = np.count_nonzero(times <= rng.uniform(times.min(), times.max()))
        before, after = np.split(pairs[np.argsort(times)], [count])
        known[before] = held[after[:_HELD_ITEMS]] = True
    return known, held


def _logistic_regression(features: np.ndarray, happened: np.ndarray) -> np.ndarray:
    """The weights, by Newton's method. A standard normal prior steadies a small sample."""
    weights = np.zeros(features.shape[1])
    for _ in range(20):
        chances = expit(features @ weights)
        curvature = features.T * (chances * (1 - chances)) @ features + np.eye(len(weights))
        weights += np.linalg.solve(curvature, (happened - chances) @ features - weights)
    return weights
