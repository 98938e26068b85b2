"""Invented, seeded datasets whose choices, ratings and times resemble MovieLens's.

A user picks items without replacement, in proportion to their appeal times how well they suit the
user's taste. The constants were set to match statistics of MovieLens 100K, never a method's result.
"""

from itertools import product
from statistics import NormalDist

import numpy as np

from cgrs_cli.console import progress
from cgrs_cli.data.rows import Ids, RatingRows
from cgrs_cli.data.shapes import Synthetic

FIRST_YEAR, LAST_YEAR = 1970, 2020
STAR_SHARES = (0.061, 0.114, 0.271, 0.342, 0.212)
"""Of the ratings 1 to 5."""
_FIT_LEVELS = np.array([NormalDist().inv_cdf((level + 0.5) / 12) for level in range(12)], "f4")
"""How well an item can suit a taste. Each item has each level for an equal share of the tastes."""
_FACTORS = 20
_START_SECONDS = 1_600_000_000
_PERIOD_SECONDS = 215 * 86_400
_SECONDS_A_RATING = 45

_ADJECTIVES = "Amber Brass Crooked Distant Eleventh Folded Glass Hollow Idle Jade Kindled Lunar"
_NOUNS = "Almanac Bellwether Causeway Dynamo Estuary Foundry Gazette Heron Isthmus Junction"
_PLACES = "Arvenmoor Brindlewick Calderhythe Dunmarrow Elsmarch Farrowgate Quillhaven Tessaly"


def generate(shape: Synthetic) -> RatingRows:
    random = np.random.default_rng([shape.users, shape.ratings])
    activity = _activity(shape)
    appeal = random.permutation(_appeal(shape, activity))
    fit = _fit_to_tastes(random, shape)
    tastes = random.integers(shape.tastes, size=shape.users, dtype=np.int16)
    activity = random.permutation(activity)
    users = np.repeat(np.arange(shape.users, dtype=np.int32), activity)
    items = _pick(random, appeal * np.exp(shape.loyalty * fit), tastes, activity)

    # Each item that nobody picked takes the place of one pick of a common item.
    counts = np.bincount(items, minlength=shape.items)
    unpicked, spare = np.flatnonzero(counts == 0), np.flatnonzero((counts > 30)[items])
    items[random.choice(spare, len(unpicked), replace=False)] = unpicked

    log_popularity = _standardised(np.log1p(counts))
    quality = 0.65 * log_popularity + 0.45 * _noise(random, shape.items)
    bias = 0.38 * _noise(random, shape.users)
    liking = quality[items] + bias[users] + 0.6 * fit[tastes[users], items]
    ratings = _stars(liking + 0.8 * _noise(random, len(items)))

    lateness = 0.6 * _standardised(_years(shape)) - 0.53 * log_popularity
    seconds = _seconds(random, users, lateness[items] + _noise(random, len(items)))
    user_ids, item_ids = Ids.of(users, _names(shape.users)), Ids.of(items, _names(shape.items))
    return RatingRows(user_ids, item_ids, ratings, seconds * 1_000_000)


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


def _noise(random: np.random.Generator, count: int) -> np.ndarray:
    return random.standard_normal(count, np.float32)


def _standardised(values: np.ndarray) -> np.ndarray:
    return ((values - values.mean()) / values.std()).astype(np.float32)


def _fit_to_tastes(random: np.random.Generator, shape: Synthetic) -> np.ndarray:
    """Shape (tastes, items): how well each item suits each taste, by ever weaker factors."""
    tastes = random.normal(size=(shape.tastes, _FACTORS)) / np.arange(1, _FACTORS + 1) ** 0.75
    ranks = (tastes @ random.normal(size=(_FACTORS, shape.items))).argsort(axis=0).argsort(axis=0)
    return _FIT_LEVELS[ranks * len(_FIT_LEVELS) // shape.tastes]


def _stars(liking: np.ndarray) -> np.ndarray:
    thresholds = np.quantile(liking, np.cumsum(STAR_SHARES[:-1]))
    return (1 + np.searchsorted(thresholds, liking)).astype(np.int8)


def _seconds(random: np.random.Generator, users: np.ndarray, lateness: np.ndarray) -> np.ndarray:
    """Users join all through the period and rate in one sitting. Some come back until its end."""
    activity = np.bincount(users)
    joined = random.uniform(0, _PERIOD_SECONDS, len(activity))
    comes_back = random.random(len(activity)) < 0.5 * activity / (activity + np.median(activity))
    stay = comes_back * (_PERIOD_SECONDS - joined) * random.random(len(activity)) ** 0.3
    first_sitting = random.random(len(activity), np.float32) * 0.9

    along = 1 / (1 + np.exp(1.4 * (lateness.mean() - lateness)))  # From 0 to 1 in each history.
    seconds = joined[users] + along * (_SECONDS_A_RATING * activity)[users]
    seconds += np.maximum(along - first_sitting[users], 0) * (stay / (1 - first_sitting))[users]
    return seconds.astype(np.int64) + _START_SECONDS


def _curve(knots: dict[int, int], ranks: np.ndarray) -> np.ndarray:
    known_ranks, values = np.log(list(knots.items())).T
    return np.exp(np.interp(np.log(ranks), known_ranks, values))


def _activity(shape: Synthetic) -> np.ndarray:
    """Ratings of each user, rising. All but the heaviest user give way, so that the total fits."""
    fewest, most = shape.activity[shape.users], shape.activity[1]
    shares = _curve(shape.activity, np.arange(shape.users, 1, -1)) - fewest
    spare = shape.ratings - most - fewest * len(shares)
    running = np.rint(np.cumsum(shares) * spare / shares.sum()).astype(np.int64)
    return np.sort(np.append(fewest + np.diff(running, prepend=0), most))


def _appeal(shape: Synthetic, activity: np.ndarray) -> np.ndarray:
    """Weights by rank under which the items reach the popularity that the shape asks for.

    A user with effort `e` picks an item of weight `w` with chance `1 − exp(−e·w)`. Efforts and
    weights are scaled in turn, on bands of like users and like items, until both margins fit.
    """
    ranks, items_in_band = _bands(shape.items)
    places, users_in_band = _bands(shape.users)
    popularity = _curve(shape.popularity, ranks)
    wanted = activity[-places.astype(int)]
    # The middle of the curve gives way, so that the total fits while the top and the tail stay.
    middle = popularity * (popularity > 30) * (1 - popularity / popularity[0])
    shortfall = wanted @ users_in_band - popularity @ items_in_band
    popularity += middle * (shortfall / (middle @ items_in_band))
    effort, weight = wanted / shape.ratings, popularity.copy()

    def chance() -> np.ndarray:
        rates = np.multiply.outer(np.exp(shape.loyalty * _FIT_LEVELS), np.outer(effort, weight))
        return -np.expm1(-rates).mean(axis=0)

    for _ in range(20):
        effort *= wanted / (chance() @ items_in_band)
        weight *= popularity / (users_in_band @ chance())
    return np.exp(np.interp(np.log(np.arange(1, shape.items + 1)), np.log(ranks), np.log(weight)))


def _bands(count: int) -> tuple[np.ndarray, np.ndarray]:
    """The middles and sizes of bands of the ranks 1 to `count`, narrowest at the top."""
    edges = np.unique(np.rint(np.geomspace(1, count + 1, 100)))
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
