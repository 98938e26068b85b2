"""Strategies that build a list one place at a time, minding what each member has had so far.

Each takes scores (members by candidates) and returns the candidates that it picks, in order.
Candidates come best first by their average, so that the first of equals is the one to take.
"""

import numpy as np

from cgrs_cli.compute.kernels import kernel

PLACES = 100


@kernel
def fairness(scores: np.ndarray, places: int) -> np.ndarray:
    """Members pick in turn, each their best item that is left."""
    favourites = _favourites(scores, places)
    picks, taken = np.empty(places, np.int64), np.zeros(scores.shape[1], np.bool_)
    for place in range(places):
        for item in favourites[place % len(scores)]:
            if not taken[item]:
                picks[place], taken[item] = item, True
                break
    return picks


@kernel
def gfar(scores: np.ndarray, places: int) -> np.ndarray:
    """Kaya, Bridge and Tintarev (2020): greedily raise Σ_u (1 − Π_{i in list} (1 − p(rel|u, i))).

    p(rel|u, i) is item i's share of u's Borda points: among u's `places` favourites, one point for
    each that ranks lower.
    """
    favourites = _favourites(scores, places)
    all_points = max(places * (places - 1) // 2, 1)
    unserved, gains = np.ones(len(scores)), np.zeros(scores.shape[1])
    picks, taken = np.empty(places, np.int64), np.zeros(scores.shape[1], np.bool_)
    for place in range(places):
        for member, items in enumerate(favourites):
            for rank, item in enumerate(items):
                gains[item] += unserved[member] * (places - 1 - rank) / all_points
        best, best_gain = 0, 0.0
        while taken[best]:
            best += 1
        for item in favourites.ravel():
            if not taken[item] and (gains[item], -item) > (best_gain, -best):
                best, best_gain = item, gains[item]
            gains[item] = 0
        picks[place], taken[best] = best, True
        for member, items in enumerate(favourites):
            for rank, item in enumerate(items):
                if item == best:
                    unserved[member] *= 1 - (places - 1 - rank) / all_points
    return picks


@kernel
def ep_fuzzda(utility: np.ndarray, places: int) -> np.ndarray:
    """Malecek and Peska (2021): take the item with the most utility that members are still owed.

    With the item added, each member is owed an equal share of the list's total utility, less what
    they have had. An item's gain is Σ_u min(utility of u, max(0, owed to u)).
    """
    n_members, n_items = utility.shape
    totals, ceiling = np.zeros(n_items), np.zeros(n_items + 1)
    for item in range(n_items - 1, -1, -1):
        for member in range(n_members):
            totals[item] += utility[member, item]
        ceiling[item] = max(ceiling[item + 1], totals[item])  # no later item can gain more
    had, awarded = np.zeros(n_members), 0.0
    picks, taken = np.empty(places, np.int64), np.zeros(n_items, np.bool_)
    for place in range(places):
        best, best_gain = 0, -1.0
        for item in range(n_items):
            if ceiling[item] <= best_gain:
                break
            if totals[item] > best_gain and not taken[item]:
                share, gain = (awarded + totals[item]) / n_members, 0.0
                for member in range(n_members):
                    gain += min(utility[member, item], max(0.0, share - had[member]))
                if gain > best_gain:
                    best, best_gain = item, gain
        picks[place], taken[best] = best, True
        awarded += totals[best]
        for member in range(n_members):
            had[member] += utility[member, best]
    return picks


@kernel
def _favourites(scores: np.ndarray, count: int) -> np.ndarray:
    """Each member's `count` best items, best first."""
    favourites = np.empty((len(scores), count), np.int64)
    for member, row in enumerate(scores):
        best = favourites[member]
        for item, value in enumerate(row):
            place = min(item, count)
            while place and value > row[best[place - 1]]:
                if place < count:
                    best[place] = best[place - 1]
                place -= 1
            if place < count:
                best[place] = item
    return favourites
