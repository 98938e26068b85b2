"""From members' scores to a group's, for a batch of groups at a time."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.radix import ranked_candidates
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import random_key
from cgrs_cli.conformal.probabilities import Probabilities
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders import list_builders

BORDA_DEPTH = 20
"""How many of each member's favourites `gfar` takes as relevant, as its authors do."""
_MEAN, _MIN, _MAX = range(3)


class Votes(NamedTuple):
    """The members' scores of some groups."""

    table: np.ndarray
    """Shape (users, items): float64."""
    members: Rows
    """Row `g` holds the rows of `table` that belong to group `g`, in the order of their turns."""
    candidates: np.ndarray
    """Shape (groups, items)."""
    seeds: np.ndarray
    borda_depth: int = BORDA_DEPTH

    def combined(self, how: int) -> np.ndarray:
        scores = np.empty(self.candidates.shape)
        _combine(self.table, self.members, self.candidates, how, scores)
        return scores

    def on_unit_scale(self) -> "Votes":
        """Stretch each member's scores of the candidates over [0, 1]. If all alike, each is 1."""
        scaled = np.empty((len(self.members.values), self.table.shape[1]))
        _stretch(self.table, self.members, self.candidates, scaled)
        own_rows = Rows(self.members.indptr, np.arange(len(scaled), dtype=np.uint32))
        return self._replace(table=scaled, members=own_rows)


def multiplicative(votes: Votes) -> np.ndarray:
    """The geometric mean on the unit scale: the product's order, without its underflow."""
    scaled = votes.on_unit_scale()
    with np.errstate(divide="ignore"):
        np.log(scaled.table, out=scaled.table)
    return np.exp(scaled.combined(_MEAN))


def borda(votes: Votes) -> np.ndarray:
    """A point for each candidate that a member ranks lower, half for a tie; as a share of all."""
    own, groups = votes.table[votes.members.values], votes.members.owners()
    ranked = ranked_candidates(own, votes.candidates[groups], votes.seeds[groups])
    points = np.where(votes.candidates, 0.0, np.nan)
    _award(own, ranked, groups, points)
    return points / (votes.members.lengths * votes.candidates.sum(axis=1))[:, None]


def _list_of(build: Callable[..., None], votes: Votes, read: Votes, *options: int) -> np.ndarray:
    """`build` reads the scores of `read`, and replaces the averages of `votes` by minus a rank."""
    scores = votes.combined(_MEAN)
    ranked = ranked_candidates(scores, votes.candidates, votes.seeds)
    build(read.table, read.members, ranked, scores, *options)
    return scores


STRATEGIES: dict[str, Callable[[Votes], np.ndarray]] = {
    "average": partial(Votes.combined, how=_MEAN),
    "least-misery": partial(Votes.combined, how=_MIN),
    "most-pleasure": partial(Votes.combined, how=_MAX),
    "multiplicative": multiplicative,
    "borda": borda,
    "fairness": lambda votes: _list_of(list_builders.fairness, votes, votes),
    "gfar": lambda votes: _list_of(list_builders.gfar, votes, votes, votes.borda_depth),
    "ep-fuzzda": lambda votes: _list_of(list_builders.ep_fuzzda, votes, votes.on_unit_scale()),
}
FROM_PROBABILITIES: dict[str, Callable[[Probabilities], np.ndarray]] = {
    "at-least-one": Probabilities.share_of_relevant,
    "cover": Probabilities.greedy_gains,
}


def aggregate(
    name: str, table: np.ndarray, rows: Rows, queries: Queries, borda_depth: int | None
) -> np.ndarray:
    """Shape (groups, items): a strategy's scores, with NaN where an item is no candidate.

    `table` has shape (users, items), and `rows` says which of its rows are each group's members.
    They take turns in a seeded order, so the order in which they are listed never changes a bit.
    """
    turns = np.argsort(_turn_keys(queries.members, queries.seeds))
    members = Rows(rows.indptr, rows.values[turns])
    votes = Votes(table, members, queries.candidates, queries.seeds, borda_depth or BORDA_DEPTH)
    return STRATEGIES[name](votes)


@kernel
def _turn_keys(members: Rows, seeds: np.ndarray) -> np.ndarray:
    """Beside `members.values`: keys that sort by group, and at random within each."""
    keys = np.empty(len(members.values), np.int64)
    for group, seed in enumerate(seeds):
        for place in range(members.indptr[group], members.indptr[group + 1]):
            keys[place] = group << 32 | random_key(seed, ~np.int64(members.values[place]))
    return keys


@kernel
def _combine(
    table: np.ndarray, members: Rows, candidates: np.ndarray, how: int, out: np.ndarray
) -> None:
    for group in range(len(out)):
        users = members.values[members.indptr[group] : members.indptr[group + 1]]
        joint, offered = out[group], candidates[group]
        joint[:] = 0.0 if how == _MEAN else np.inf if how == _MIN else -np.inf
        for user in users:
            own = table[user]
            if how == _MEAN:
                for item in range(len(joint)):
                    joint[item] += own[item]
            else:
                for item in range(len(joint)):
                    a, b = joint[item], own[item]
                    joint[item] = min(a, b) if how == _MIN else max(a, b)
        divisor = len(users) if how == _MEAN else 1
        for item in range(len(joint)):
            value = joint[item] / divisor
            joint[item] = value if offered[item] else np.nan


@kernel
def _stretch(table: np.ndarray, members: Rows, candidates: np.ndarray, out: np.ndarray) -> None:
    for group, offered in enumerate(candidates):
        for place in range(members.indptr[group], members.indptr[group + 1]):
            own, scaled = table[members.values[place]], out[place]
            least, most = np.inf, -np.inf
            for item in range(len(own)):
                if (own[item] < least or own[item] > most) and offered[item]:
                    least, most = min(least, own[item]), max(most, own[item])
            for item in range(len(own)):
                value = (own[item] - least) / (most - least)
                scaled[item] = value if offered[item] & (most > least) else 1.0


@kernel
def _award(scores: np.ndarray, ranked: Rows, groups: np.ndarray, points: np.ndarray) -> None:
    """Add each member's Borda points to their group's. Row `m` of `ranked` is member m's order."""
    for member, group in enumerate(groups):
        own, totals = scores[member], points[group]
        order, start = ranked.values[ranked.indptr[member] : ranked.indptr[member + 1]], 0
        for stop in range(1, len(order) + 1):
            if stop == len(order) or own[order[stop]] != own[order[start]]:
                for item in order[start:stop]:
                    totals[item] += len(order) - (start + stop + 1) / 2
                start = stop
