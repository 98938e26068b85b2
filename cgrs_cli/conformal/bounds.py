"""Bounds: from the losses of calibration groups to the threshold that keeps a promise.

| Promise | Bound |
|---|---|
| The expected loss is at most ε | Conformal risk control (Angelopoulos et al., 2022) |
| The same, with probability 1 − δ | Risk-controlling sets (Bates et al., 2021) |
| The same, for a loss that is not monotone | Learn then Test (Angelopoulos et al., 2021) |

The last two use the betting test of Waudby-Smith and Ramdas. All three hold for calibration groups
that are independent, or are drawn at random without replacement from a fixed set of groups.
"""

from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive_many
from cgrs_cli.conformal.orders import Pairs

_SUMMING_ERROR = 1e-7  # in groups: sums of losses that are this close to the budget equal it
_REUSES, _CONFIDENT_REUSES = 5, 3
"""With 5 for both, `precision` at δ = 0.1 failed in 15% of trials."""


def share_no_member(members: Rows) -> bool:
    return len(np.unique(members.values)) == len(members.values)


def groups_worth(people: int, size: int) -> int:
    """What `effective_groups` comes to for very many groups of one size."""
    return min(people, _REUSES * (people // size - 1))


def effective_groups(members: Rows, worst_member: bool = False, confident: bool = False) -> int:
    """What groups that share members are worth, in independent ones.

    G distinct groups of mean size g, drawn from V people, count as min(G, V, 5 × (⌊V/g⌋ − 1)).
    This is a rule from trials, not a theorem. Groups that share no member all count.
    A `confident` bound rests on the spread of the mean loss too, and takes 3 in place of 5.

    Where a loss is that of the `worst_member`, one person can decide it for every group that they
    are in. There V/g is also at most G over the busiest person's groups, less what chance adds.
    """
    people, codes = np.unique(members.values, return_inverse=True)
    filled = members.lengths > 0
    if len(people) == len(members.values):
        return int(filled.sum())
    distinct = len(np.unique(members.totals(derive_many(len(people), "people")[codes])[filled]))
    disjoint = len(people) * int(filled.sum()) // len(members.values)
    busiest = np.bincount(codes).max()
    if worst_member and (beyond_chance := busiest - 3 * np.sqrt(busiest)) > 0:
        disjoint = min(disjoint, int(filled.sum() / beyond_chance))
    reuses = _CONFIDENT_REUSES if confident else _REUSES
    return min(distinct, len(people), reuses * (disjoint - 1))


class LossCurve(NamedTuple):
    """The calibration groups' losses as a threshold rises past the items that change them."""

    pairs: Pairs
    """Those items, from the worst placed up, after a first pair that every candidate reaches."""
    groups: np.ndarray
    """The group of each of those items, numbered from 0 in a seeded random order."""
    steps: np.ndarray
    """What each adds to its group's loss once it is left out."""
    effective: int
    """n: how many independent groups they are worth."""

    def risk_control(self, epsilons: np.ndarray) -> Pairs:
        """The strictest thresholds at which (n × mean loss + 1) / (n + 1) ≤ ε."""
        budgets = epsilons * (self.effective + 1) + _SUMMING_ERROR
        places = np.searchsorted(self._totals(), budgets, "right")
        return self.pairs.take(places.clip(max=len(self.steps) if self.effective else 0))

    def p_values(self, pairs: Pairs) -> np.ndarray:
        """The least ε at which `risk_control` leaves each pair out."""
        # Complex numbers sort by their real part and then their imaginary part.
        own, asked = (some.scores + 1j * some.keys for some in (self.pairs, pairs))
        passed = np.searchsorted(own, asked, "right") - 1
        return (self._totals()[passed] / (self.effective + 1)).round(10)

    def with_confidence(self, epsilons: np.ndarray, delta: float) -> Pairs:
        """The strictest thresholds up to which every one passes the betting test."""
        places = [
            _passed_steps(self.groups, self.steps, self.effective, epsilon, delta)
            for epsilon in epsilons
        ]
        return self.pairs.take(np.minimum(places, len(self.steps)))

    def _totals(self) -> np.ndarray:
        """1 + n × the mean loss, once each pair is left out."""
        weight = self.effective / (self.groups.max(initial=0) + 1)
        return np.append(1.0, self.steps * weight).cumsum()


def learn_then_test(losses: np.ndarray, effective: int, epsilon: float, delta: float) -> int:
    """How many of a fixed sequence of thresholds pass their test before the first that fails.

    `losses` has shape (thresholds, groups), with NaN for a group that does not count there.
    """
    for passed, row in enumerate(losses):
        if not bets_to_win(row[~np.isnan(row)][:effective], epsilon, delta):
            return passed
    return len(losses)


@kernel
def bets_to_win(losses: np.ndarray, epsilon: float, delta: float) -> int:
    """Bet against "the mean loss exceeds ε", one loss after another.

    Returns after how many losses the wealth Π (1 − ν (L − ε)) reaches 1/δ, or 0 if it never does.
    Each stake ν comes from the variance of the losses before it.

    Without replacement, losses above ε so far leave lower ones to come. So ε is lowered to the
    least mean that those can have, which keeps the wealth a supermartingale in that case too.
    """
    wealth, total, squares, excess = 1.0, 0.5, 0.25, 0.0
    scale = 2 * np.log(1 / delta) / len(losses)
    for seen, loss in enumerate(losses):
        stake = min(1.0, np.sqrt(scale * (seen + 1) / squares))
        expected = epsilon - max(excess, 0.0) / (len(losses) - seen)
        wealth *= max(1 - stake * (loss - expected), 0.0)
        if wealth * delta >= 1:
            return seen + 1
        total += loss
        excess += loss - epsilon
        squares += (loss - total / (seen + 2)) ** 2
    return 0


@kernel
def _passed_steps(
    groups: np.ndarray, steps: np.ndarray, effective: int, epsilon: float, delta: float
) -> int:
    """How many thresholds pass in a row, where threshold `t` leaves out the first `t` items."""
    losses = np.zeros(effective)
    needed = bets_to_win(losses, epsilon, delta)
    for passed, group in enumerate(groups):
        if not needed:
            return passed
        if group < effective:
            losses[group] += steps[passed]
            if group < needed:  # A loss that comes after the win cannot undo it.
                needed = bets_to_win(losses, epsilon, delta)
    return len(groups)
