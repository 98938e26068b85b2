"""The guarantees. Each is an order of the candidates, a loss, and a promise in plain words."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from cgrs_cli.conformal import losses
from cgrs_cli.conformal.orders import Order
from cgrs_cli.conformal.probabilities import Probabilities
from cgrs_cli.conformal.tally import Tally
from cgrs_cli.conformal.truth import Truth

USUAL_MAX_LENGTH = 50


class Guarantee(NamedTuple):
    name: str
    promise: str
    """`share` is 1 − ε as a percentage, and `items` names what is relevant."""
    loss: Callable[[Tally], np.ndarray]
    steps: Callable[[Truth, np.ndarray], np.ndarray] | None
    """None for a loss that can rise as the list grows. Its lists are capped, and may be empty."""
    scores_from: Callable[[Probabilities], np.ndarray] | None = None
    """The order where members' probabilities are known. Otherwise it is the method's own."""
    by_rank: bool = False
    """The method's own order is cut by rank, not by score."""
    by_popularity: bool = False
    """The promise can be kept within each band of items."""
    about_members: bool = False
    """Its loss needs each member's own relevant items."""
    worst_member: bool = False
    """One member alone can decide a group's loss."""

    def order(
        self,
        scores: np.ndarray,
        seeds: np.ndarray,
        probabilities: Probabilities | None = None,
        max_length: int = USUAL_MAX_LENGTH,
    ) -> Order:
        """From a method's own `scores`, of shape (groups, items), and its probabilities if any."""
        if probabilities is not None and self.scores_from is not None:
            order = Order(self.scores_from(probabilities), seeds)
        else:
            order = Order(scores, seeds, self.by_rank)
        return order if self.steps else order.capped(max_length)


_GUARANTEES = [
    Guarantee(
        "coverage",
        "on average, the list holds at least {share} of a group's {items}",
        losses.miss_rate,
        losses.miss_rate_steps,
        by_popularity=True,
    ),
    Guarantee(
        "member-coverage",
        "on average, the list holds at least {share} of the worst-served member's {items}",
        losses.worst_miss_rate,
        losses.worst_miss_rate_steps,
        Probabilities.share_of_members,
        by_popularity=True,
        about_members=True,
        worst_member=True,
    ),
    Guarantee(
        "hit",
        "on average, at least {share} of the members find one of their {items} in the list",
        losses.unserved_share,
        losses.unserved_share_steps,
        Probabilities.greedy_gains,
        by_rank=True,
        about_members=True,
    ),
    Guarantee(
        "precision",
        "on average, at least {share} of a list that is shown is among the group's {items}",
        losses.false_share,
        None,
        Probabilities.chance_of_relevance,
    ),
]
GUARANTEES = {guarantee.name: guarantee for guarantee in _GUARANTEES}
