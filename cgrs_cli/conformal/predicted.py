"""The predicted loss: what the model itself expects a list to lose if it stops before an item.

One threshold on scores is right on average, and can leave a hard group with nothing. A threshold on
the predicted loss gives such a group a longer list, as adaptive prediction sets do (Romano et al.,
2020). Each function here takes the members' probabilities and each group's ranked candidates, and
gives the loss beside those. It falls from 1 along every row.
"""

from collections.abc import Callable

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.radix import ranked_candidates
from cgrs_cli.compute.rows import Rows
from cgrs_cli.conformal.orders import Order
from cgrs_cli.conformal.probabilities import Probabilities, own_chances

PredictedLoss = Callable[[Probabilities, Rows], np.ndarray]
_A_PLACE = 1e-12
"""Taken off for each place, so that no two items tie and the order stays as it is."""


def cut_on_predicted_loss(
    order: Order, loss: PredictedLoss, probabilities: Probabilities | None
) -> Order:
    """The same order, in which thresholds apply to the predicted loss. No list is ever empty.

    Without probabilities, the chance of relevance is a falling function of the rank, and so is any
    loss that it predicts. Such an order is therefore cut by rank, taken as a share of all items,
    since a later cut of a walk has more of them.
    """
    ranked = ranked_candidates(order.scores, ~np.isnan(order.scores), order.seeds)
    if probabilities is None:
        losses, a_place = -ranked.places() / order.scores.shape[1], 0.0
    else:
        losses, a_place = loss(probabilities, ranked), _A_PLACE
    cut_on = np.full(order.scores.shape, np.nan)
    _by_item(losses, a_place, ranked, cut_on)
    return order._replace(by_rank=False, cut_on=cut_on)


@kernel
def _by_item(losses: np.ndarray, a_place: float, ranked: Rows, out: np.ndarray) -> None:
    """Put each loss in its item's column. The first item of a group reaches every threshold."""
    for group in range(len(out)):
        start = ranked.indptr[group]
        for place in range(ranked.indptr[group + 1] - start):
            value = losses[start + place] - a_place * place
            out[group, ranked.values[start + place]] = value if place else np.inf


def miss_rate(given: Probabilities, ranked: Rows) -> np.ndarray:
    """The share of the group's probability that lies in the item and those after it."""
    groups = len(given.needed)
    alone = Rows.of_lengths(np.ones(groups, np.int64), np.arange(groups))
    chances = np.nan_to_num(given.chance_of_relevance(), copy=False)
    return worst_miss_rate(Probabilities.of(chances, alone, ~np.isnan(given.allowed)), ranked)


@kernel
def worst_miss_rate(given: Probabilities, ranked: Rows) -> np.ndarray:
    """The largest such share among the members."""
    losses = np.zeros(len(ranked.values))
    for group in range(len(given.needed)):
        start, stop = ranked.indptr[group], ranked.indptr[group + 1]
        for chances in own_chances(given, group):
            rest, total = 0.0, max(chances.sum(), 1e-300)
            for place in range(stop - 1, start - 1, -1):
                rest += chances[ranked.values[place]]
                losses[place] = max(losses[place], rest / total)
    return losses


@kernel
def unserved_share(given: Probabilities, ranked: Rows) -> np.ndarray:
    """Of the members who have a relevant item, the expected share with none before the item."""
    losses = np.zeros(len(ranked.values))
    for group in range(len(given.needed)):
        start, stop = ranked.indptr[group], ranked.indptr[group + 1]
        none_at_all = 0.0
        for chances in own_chances(given, group):
            none_so_far = 1.0
            for place in range(start, stop):
                losses[place] += none_so_far
                none_so_far *= 1 - chances[ranked.values[place]]
            none_at_all += none_so_far
        counted = max(losses[start] - none_at_all, 1e-300) if stop > start else 1.0
        for place in range(start, stop):
            losses[place] = (losses[place] - none_at_all) / counted
    return losses
