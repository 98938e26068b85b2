"""From members' scores to a group's.

Each strategy takes the members' scores of the candidates (members by candidates) and the
candidates' tie keys, and gives one score a candidate.
"""

from collections.abc import Callable

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import random_key, random_keys
from cgrs_cli.compute.ties import best_first
from cgrs_cli.conformal.probabilities import Probabilities
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders import list_builders

Strategy = Callable[[np.ndarray, np.ndarray], np.ndarray]


def unit_scale(scores: np.ndarray) -> np.ndarray:
    """Stretch each member's scores over [0, 1]. A member with no preference gives all items 1."""
    least = scores.min(axis=1, keepdims=True)
    spread = scores.max(axis=1, keepdims=True) - least
    return (scores - least) / np.where(spread, spread, 1) + (spread == 0)


def multiplicative(scores: np.ndarray, _: np.ndarray) -> np.ndarray:
    """The geometric mean on the unit scale: the product's order, without its underflow."""
    with np.errstate(divide="ignore"):
        return np.exp(np.log(unit_scale(scores)).mean(axis=0))


def borda(scores: np.ndarray, _: np.ndarray) -> np.ndarray:
    """A point for each candidate that a member ranks lower, half for a tie; as a share of all."""
    points = np.zeros(scores.shape[1])
    for member in scores:
        _award(member, np.argsort(member), points)
    return points / scores.size


def _list_of(build: Callable[[np.ndarray, int], np.ndarray]) -> Strategy:
    """`build` fills the first places and the rest follow the average. A score is minus a rank."""

    def strategy(scores: np.ndarray, keys: np.ndarray) -> np.ndarray:
        order = best_first(scores.mean(axis=0), keys)
        picks = build(scores.take(order, axis=1), min(list_builders.PLACES, len(order)))
        ranks = np.empty(len(order))
        ranks[np.append(order[picks], np.delete(order, picks))] = np.arange(1, len(order) + 1)
        return -ranks

    return strategy


STRATEGIES: dict[str, Strategy] = {
    "average": lambda scores, _: scores.mean(axis=0),
    "least-misery": lambda scores, _: scores.min(axis=0),
    "most-pleasure": lambda scores, _: scores.max(axis=0),
    "multiplicative": multiplicative,
    "borda": borda,
    "fairness": _list_of(list_builders.fairness),
    "gfar": _list_of(list_builders.gfar),
    "ep-fuzzda": _list_of(
        lambda scores, places: list_builders.ep_fuzzda(unit_scale(scores), places)
    ),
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
    """
    scores = np.full(queries.candidates.shape, np.nan)
    for group, (members, seed) in enumerate(zip(queries, queries.seeds, strict=True)):
        candidates = np.flatnonzero(queries.candidates[group])
        if len(candidates):
            turns = np.argsort([random_key(seed, ~user) for user in members.tolist()])
            own = table[rows.row(group)[turns]].take(candidates, axis=1)
            keys = random_keys(seed, table.shape[1])[candidates]
            scores[group, candidates] = STRATEGIES[name](own, keys)
    return scores


@kernel
def _award(scores: np.ndarray, order: np.ndarray, points: np.ndarray) -> None:
    start = 0
    for stop in range(1, len(order) + 1):
        if stop == len(order) or scores[order[stop]] != scores[order[start]]:
            for place in range(start, stop):
                points[order[place]] += (start + stop - 1) / 2
            start = stop
