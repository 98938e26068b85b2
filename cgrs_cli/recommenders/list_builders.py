"""Strategies that build a list one place at a time, minding what each member has had so far.

Each takes a table of scores (users, items), each group's `members` as rows of it, and each group's
candidates, `ranked` by their average. Within a group, a candidate goes by its place in that order,
so the first of equals is the one to take. A strategy fills the first PLACES places, the other
candidates follow by their average, and `out` (groups, items) gets minus each candidate's rank.
"""

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows

PLACES = 100


@kernel
def fairness(table: np.ndarray, members: Rows, ranked: Rows, out: np.ndarray) -> None:
    """Members pick in turn, each their best item that is left. Every other round goes backwards."""
    for group in range(len(out)):
        users, items = _row(members, group), _row(ranked, group)
        ranks, places = np.zeros(len(items), np.int32), min(PLACES, len(items))
        favourites = _favourites(table, users[:places], items, places)
        for place in range(places):
            turn = place % (2 * len(users))
            for candidate in favourites[min(turn, 2 * len(users) - 1 - turn)]:
                if not ranks[candidate]:
                    ranks[candidate] = place + 1
                    break
        _write_scores(items, ranks, places, out[group])


@kernel
def gfar(table: np.ndarray, members: Rows, ranked: Rows, out: np.ndarray, depth: int) -> None:
    """Kaya, Bridge and Tintarev (2020): greedily raise Σ_u (1 − Π_{i in list} (1 − p(rel|u, i))).

    p(rel|u, i) is item i's share of u's Borda points: among u's `depth` favourites, one point for
    each that ranks lower. Once no item has a gain, the average fills the list.
    """
    for group in range(len(out)):
        users, items = _row(members, group), _row(ranked, group)
        count = min(depth, len(items))
        favourites, all_points = _favourites(table, users, items, count), count * (count - 1) // 2

        # Each candidate's votes, as a chain: the voter, the points, and the next vote or -1.
        first = np.full(len(items), -1, np.int32)
        votes, n_votes = np.empty((favourites.size, 3), np.int32), 0
        for member in range(len(users)):
            for rank in range(count - 1):
                candidate = favourites[member, rank]
                votes[n_votes, 0], votes[n_votes, 1] = member, count - 1 - rank
                votes[n_votes, 2], first[candidate] = first[candidate], n_votes
                n_votes += 1
        voted, n_voted = np.empty(n_votes + 1, np.uint32), 0
        for candidate in range(len(items)):
            if first[candidate] >= 0:
                voted[n_voted] = candidate
                n_voted += 1

        # Gains never rise, so one needs working out again only if its last value could win.
        gains, unserved = np.full(n_voted, np.inf), np.ones(len(users))
        ranks, filled = np.zeros(len(items), np.int32), np.int64(0)
        while filled < PLACES:
            best, best_gain = -1, 0.0
            for entry in range(n_voted):
                if gains[entry] > best_gain:
                    gain, vote = 0.0, first[voted[entry]]
                    while vote >= 0:
                        gain += unserved[votes[vote, 0]] * votes[vote, 1]
                        vote = votes[vote, 2]
                    gains[entry] = gain
                    if gain > best_gain:
                        best, best_gain = entry, gain
            if best < 0:
                break
            filled += 1
            ranks[voted[best]], gains[best], vote = filled, 0.0, first[voted[best]]
            while vote >= 0:
                unserved[votes[vote, 0]] *= 1 - votes[vote, 1] / all_points
                vote = votes[vote, 2]
        _write_scores(items, ranks, filled, out[group])


@kernel
def ep_fuzzda(utility: np.ndarray, members: Rows, ranked: Rows, out: np.ndarray) -> None:
    """Malecek and Peska (2021): take the item with the most utility that members are still owed.

    With the item added, each member is owed an equal share of the list's total utility, less what
    they have had. An item's gain is Σ_u min(utility of u, max(0, owed to u)).
    """
    for group in range(len(out)):
        users, items = _row(members, group), _row(ranked, group)
        totals, ceiling = np.zeros(len(items)), np.zeros(len(items) + 1)
        for user in users:
            for candidate in range(len(items)):
                totals[candidate] += utility[user, items[candidate]]
        for candidate in range(len(items) - 1, -1, -1):  # No later candidate can gain more.
            ceiling[candidate] = max(ceiling[candidate + 1], totals[candidate])

        had, awarded = np.zeros(len(users)), 0.0
        ranks, places = np.zeros(len(items), np.int32), min(PLACES, len(items))
        for place in range(places):
            best, best_gain = 0, -1.0
            for candidate in range(len(items)):
                if ceiling[candidate] <= best_gain:
                    break
                if totals[candidate] > best_gain and not ranks[candidate]:
                    share, gain = (awarded + totals[candidate]) / len(users), 0.0
                    for member in range(len(users)):
                        owed = max(0.0, share - had[member])
                        gain += min(utility[users[member], items[candidate]], owed)
                    if gain > best_gain:
                        best, best_gain = candidate, gain
            ranks[best] = place + 1
            awarded += totals[best]
            for member in range(len(users)):
                had[member] += utility[users[member], items[best]]
        _write_scores(items, ranks, places, out[group])


@kernel
def _row(rows: Rows, index: int) -> np.ndarray:
    return rows.values[rows.indptr[index] : rows.indptr[index + 1]]


@kernel
def _favourites(table: np.ndarray, users: np.ndarray, items: np.ndarray, count: int) -> np.ndarray:
    """Shape (users, count): the places in `items` of each user's best, from the best down."""
    favourites, values = np.empty((len(users), count), np.uint32), np.empty(count)
    for member in range(len(users)):
        own, best, floor = table[users[member]], favourites[member], -np.inf
        for candidate in range(len(items)):
            value = own[items[candidate]]
            if value > floor or candidate < count:
                place = np.uint64(min(candidate, count - 1))
                while place and value > values[place - np.uint64(1)]:
                    above = place - np.uint64(1)
                    values[place], best[place], place = values[above], best[above], above
                values[place], best[place] = value, candidate
                floor = values[min(candidate, count - 1)]
    return favourites


@kernel
def _write_scores(items: np.ndarray, ranks: np.ndarray, filled: int, out: np.ndarray) -> None:
    """`ranks` holds 1 to `filled` for the candidates that were picked, and 0 for the others."""
    for candidate in range(len(items)):
        filled += not ranks[candidate]
        out[items[candidate]] = -(ranks[candidate] or filled)
