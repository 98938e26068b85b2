"""Invented, seeded datasets with taste clusters, a long tail and a time order.

Every user and item has one taste. A user picks items without replacement, in proportion to their
appeal, times `loyalty` where the tastes match. Every item has a year, and users tend to reach
older items first, which gives precedence something to find that association cannot.
"""

from itertools import product
from statistics import NormalDist

import numpy as np

from cgrs_cli.console import progress
from cgrs_cli.data.rows import Ids, Rows
from cgrs_cli.data.shapes import Synthetic

FEWEST_RATINGS = 20
FIRST_YEAR, LAST_YEAR = 1970, 2020
_START_SECONDS = 1_600_000_000
_SECONDS_A_YEAR = 500_000
"""How long a user takes to get through the items of one year."""

_ADJECTIVES = "Amber Brass Crooked Distant Eleventh Folded Glass Hollow Idle Jade Kindled Lunar"
_NOUNS = "Almanac Bellwether Causeway Dynamo Estuary Foundry Gazette Heron Isthmus Junction"
_PLACES = "Arvenmoor Brindlewick Calderhythe Dunmarrow Elsmarch Farrowgate Quillhaven Tessaly"


def generate(shape: Synthetic) -> Rows:
    random = np.random.default_rng([shape.users, shape.ratings])
    activity = _activity(shape)
    appeal = random.permutation(_appeal(shape, activity))
    item_tastes = random.integers(shape.tastes, size=shape.items)
    user_tastes = random.integers(shape.tastes, size=shape.users)
    matches = item_tastes == np.arange(shape.tastes)[:, None]
    activity = random.permutation(activity)
    users = np.repeat(np.arange(shape.users, dtype=np.int32), activity)
    items = _pick(random, appeal * np.where(matches, shape.loyalty, 1), user_tastes, activity)

    # Each item that nobody picked takes the place of one pick of a common item.
    counts = np.bincount(items, minlength=shape.items)
    unpicked, spare = np.flatnonzero(counts == 0), np.flatnonzero((counts > 30)[items])
    items[random.choice(spare, len(unpicked), replace=False)] = unpicked

    ratings = random.integers(1, 5, len(items), np.int8) + matches[user_tastes[users], items]
    years = random.normal(_years(shape)[items] - FIRST_YEAR, 6)
    years += random.uniform(0, 100, shape.users)[users]
    seconds = (years * _SECONDS_A_YEAR).astype(np.int64) + _START_SECONDS
    user_ids, item_ids = Ids.of(users, _names(shape.users)), Ids.of(items, _names(shape.items))
    return Rows(user_ids, item_ids, ratings, seconds * 1_000_000)


def titles(shape: Synthetic) -> dict[str, str]:
    words = product(_ADJECTIVES.split(), _NOUNS.split(), _PLACES.split())
    names = [f"The {adjective} {noun} of {place}" for adjective, noun, place in words]
    order = np.random.default_rng(shape.items).permutation(max(shape.items, len(names)))
    found = {}
    for item, number, year in zip(_names(shape.items), order, _years(shape), strict=False):
        sequel, name = divmod(int(number), len(names))
        found[item] = f"{names[name]}{f' {sequel + 1}' if sequel else ''} ({year})"
    return found


def _names(count: int) -> list[str]:
    return [str(number) for number in range(1, count + 1)]


def _years(shape: Synthetic) -> np.ndarray:
    return np.linspace(FIRST_YEAR, LAST_YEAR, shape.items).astype(np.int16)


def _activity(shape: Synthetic) -> np.ndarray:
    """Ratings of each user, rising: log-normal quantiles, with the given total and maximum."""
    normal = np.array([NormalDist().inv_cdf((at + 0.5) / shape.users) for at in range(shape.users)])
    spreads = np.linspace(0.3, 3, 271)
    spare, most = shape.ratings - FEWEST_RATINGS * shape.users, shape.heaviest_user - FEWEST_RATINGS
    totals = np.array([most * np.exp(spread * (normal - normal[-1])).sum() for spread in spreads])
    shares = np.exp(spreads[np.abs(totals - spare).argmin()] * normal[:-1])
    running = np.rint(np.cumsum(shares) * (spare - most) / shares.sum()).astype(np.int64)
    return FEWEST_RATINGS + np.sort(np.append(np.diff(running, prepend=0), most))


def _appeal(shape: Synthetic, activity: np.ndarray) -> np.ndarray:
    """Weights by rank under which the items reach the popularity that the shape asks for.

    A user with effort `e` picks an item of weight `w` with chance `1 − exp(−e·w)`. Efforts and
    weights are scaled in turn, on bands of like users and like items, until both margins fit.
    """
    ranks, items_in_band = _bands(shape.items)
    places, users_in_band = _bands(shape.users)
    knots = np.log(list(shape.popularity.items()))
    popularity = np.exp(np.interp(np.log(ranks), knots[:, 0], knots[:, 1]))
    wanted = activity[-places.astype(int)]
    # The middle of the curve gives way, so that the total fits while the top and the tail stay.
    middle = popularity * (popularity > 30) * (1 - popularity / popularity[0])
    shortfall = wanted @ users_in_band - popularity @ items_in_band
    popularity += middle * (shortfall / (middle @ items_in_band))
    effort, weight = wanted / shape.ratings, popularity.copy()

    def chance() -> np.ndarray:
        rate = np.outer(effort, weight)
        own, other = -np.expm1(-rate * shape.loyalty), -np.expm1(-rate)
        return other + (own - other) / shape.tastes

    for _ in range(50):
        effort *= wanted / (chance() @ items_in_band)
        weight *= popularity / (users_in_band @ chance())
    return np.exp(np.interp(np.log(np.arange(1, shape.items + 1)), np.log(ranks), np.log(weight)))


def _bands(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The middles and sizes of bands of the ranks 1 to `count`, narrowest at the top."""
    edges = np.unique(np.rint(np.geomspace(1, count + 1, 200)))
    return (edges[:-1] + edges[1:] - 1) / 2, np.diff(edges)


def _pick(
    random: np.random.Generator, weights: np.ndarray, tastes: np.ndarray, activity: np.ndarray
) -> np.ndarray:
    """Every user's items, one user after another. `weights` has a row for each taste."""
    running = np.cumsum(weights, axis=1)
    picks = []
    wishes = zip(tastes.tolist(), activity.tolist(), strict=True)
    for taste, count in progress("Generating", len(tastes), iterable=wishes, unit=" users"):
        draws = running[taste].searchsorted(random.uniform(0, running[taste, -1], 2 * count))
        items = list(dict.fromkeys(draws.tolist()))[:count]
        if len(items) < count:  # Too many repeats: let all the items race instead.
            arrivals = random.exponential(size=weights.shape[1]) / weights[taste]
            items = np.argsort(arrivals)[:count].tolist()
        picks.append(np.array(items, np.int32))
    return np.concatenate(picks)
