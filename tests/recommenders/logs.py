"""Invented logs that are unlike MovieLens: long-tailed, sparse or fast-moving."""

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.split import numbered, training_mask

DAY = 86_400_000_000


def long_tailed(users=200, tastes=4, length=30, seed=0):
    """A few shared tastes. Up to all of a user's items are ones that nobody else has."""
    rng, weights, rows = np.random.default_rng(seed), _zipf(300, 1.25), []
    for user in range(users):
        own = int(rng.beta(0.5, 2) * length)
        shared = rng.choice(300, length - own, replace=False, p=weights)
        shared += 300 * rng.integers(tastes)
        rows.append([*shared, *(300 * tastes + user * length + np.arange(own))])
    return _histories(rows)


def sparse(users=1_500, items=2_000, seed=0):
    """Short histories. Users and items lie on a ring, and a user keeps near their own place."""
    rng, rows = np.random.default_rng(seed), []
    appeal = rng.lognormal(0, 1, items)
    for place in rng.integers(items, size=users):
        near = (place + np.arange(-40, 41)) % items
        weights = appeal[near] * np.exp(-np.abs(np.arange(-40, 41)) / 12)
        count = min(2 + rng.geometric(0.2), 40)
        picks = rng.choice(near, count, replace=False, p=weights / weights.sum())
        rows.append(np.unique([*picks, rng.choice(items, p=appeal / appeal.sum())]))
    return _histories(rows)


def fast_moving(users=400, items=400, life=6, seed=0):
    """Over 100 days, items come out and fade within `life` days, and users come and go."""
    rng, rows, times = np.random.default_rng(seed), [], []
    debuts, appeal = rng.uniform(-10, 100, items), rng.lognormal(0, 1.2, items)
    topics = rng.integers(4, size=items)
    for start in rng.uniform(-40, 95, users):
        days = rng.uniform(max(start, 0), min(start + 50, 100), 5 + rng.geometric(0.04))
        ages, fits = days[:, None] - debuts, np.where(topics == rng.integers(4), 12, 1)
        weights = appeal * fits * np.where(ages > 0, np.exp(-np.abs(ages) / life), 1e-12)
        picks = (weights / rng.exponential(size=weights.shape)).argmax(axis=1)
        picks, first = np.unique(picks, return_index=True)
        rows.append(picks)
        times.append(days[first] * DAY)
    return _histories(rows, times=np.concatenate(times).astype(np.int64))


def rated(users=300, items=120, seed=0):
    """Popularity alone decides what is consumed, and two opposed tastes how it is rated."""
    rng = np.random.default_rng(seed)
    rows = [rng.choice(items, 40, replace=False, p=_zipf(items, 0.7)) for _ in range(users)]
    match = rng.choice([-1, 1], (users, 1)) * rng.choice([-1, 1], items)[rows]
    stars = 3 + match + rng.normal(0, 0.7, items)[rows] + rng.normal(0, 0.5, match.shape)
    return _histories(rows, ratings=stars.round().clip(1, 5).astype(np.float32).ravel())


def parted(log, kind="random", share=0.6, **goal):
    log = Histories(
        *(log.rows, log.times, log.user_ids, log.item_ids, log.seed, log.ratings),
        Goal(split=kind, growth=(1 - share) / share, **goal),
    )
    trains = training_mask(log, kind, share, "split")
    return numbered(log.keep(trains), log.keep(~trains))


def _zipf(count, power):
    weights = np.arange(2, count + 2) ** -power
    return weights / weights.sum()


def _histories(lists, times=None, ratings=None):
    rows = Rows.of_lists(lists)
    users, items = ([str(n) for n in range(count)] for count in (len(lists), rows.values.max() + 1))
    return Histories(rows, times, users, items, 0, ratings)
