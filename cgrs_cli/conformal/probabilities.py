"""Orders of the candidates from p(m, o), the probability that item o is relevant to member m.

Each guarantee has an order that spends its threshold well. All come as an array of shape
(groups, items), with NaN where an item is no candidate.
"""

from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows

GREEDY_PLACES = 100
_BLOCK = 64
AVERSION = 4
"""The least whole power that halved the disliked items in the top ten, on validation data."""


class Probabilities(NamedTuple):
    table: np.ndarray
    """Shape (users, items): float64. Values are clipped to [0, 1] as they are read."""
    members: Rows
    """Row `g` holds the rows of `table` that are the members of group `g`."""
    allowed: np.ndarray
    """Shape (groups, items): the chance that no member vetoes the item; NaN for no candidate."""
    needed: np.ndarray
    """Shape (groups,): to how many members an item must be relevant to count for the group."""
    weights: np.ndarray
    """Beside `members.values`: how much each member counts, with a mean of 1 in each group."""

    @classmethod
    def of(
        cls,
        table: np.ndarray,
        members: Rows,
        candidates: np.ndarray,
        vetoes: np.ndarray | None = None,
        weights: np.ndarray | None = None,
    ) -> "Probabilities":
        allowed = np.where(candidates, 1.0, np.nan)
        if vetoes is not None:
            _discount(allowed, vetoes, members)
        needed = np.ones(len(allowed), np.int64)
        weights = np.ones(len(members.values)) if weights is None else weights
        return cls(np.ascontiguousarray(table, float), members, allowed, needed, weights)

    def chance_of_relevance(self) -> np.ndarray:
        """The chance that the item is relevant to the group, if its members choose apart."""
        return _at_least(self._weighted(), self.needed)

    def share_of_relevant(self) -> np.ndarray:
        """1 − Π(1 − p), over its total for the group's candidates.

        That total is the expected number of relevant items. So the share is what leaving the item
        out adds to the expected miss rate, and one threshold suits all groups.

        An item that a member hates is worse than a mere miss. So with vetoes, the chance R of
        relevance is first multiplied by (R / (R + the chance of a veto)) ** AVERSION.
        """
        chances = _at_least(self._weighted(), np.ones_like(self.needed))
        _weigh_and_normalise(chances, self.allowed)
        return chances

    def share_of_members(self) -> np.ndarray:
        """Σ_m p(m, o) / Σ_o' p(m, o'): every member weighs the same, however much they consume."""
        return _member_shares(self)

    def greedy_gains(self, places: int = GREEDY_PLACES) -> np.ndarray:
        """Each item's gain Σ_m u_m × p(m, o) at its turn in the greedy order.

        u_m = Π (1 − p(m, o)) over the items so far is the chance that member m has found nothing
        yet. It is updated for the first `places` items, and then stays as it is, so that the
        order reaches every candidate at little cost. Gains never rise.
        """
        return _greedy(self, places)

    def _weighted(self) -> "Probabilities":
        """A member of weight w counts as w independent copies: p becomes 1 − (1 − p)^w."""
        if (self.weights == 1).all():
            return self
        table = 1 - (1 - self.table[self.members.values].clip(0, 1)) ** self.weights[:, None]
        own_rows = Rows(self.members.indptr, np.arange(len(table), dtype=np.uint32))
        return self._replace(table=table, members=own_rows)


@kernel
def _discount(allowed: np.ndarray, vetoes: np.ndarray, members: Rows) -> None:
    for group in range(len(allowed)):
        for user in members.values[members.indptr[group] : members.indptr[group + 1]]:
            for item in range(allowed.shape[1]):
                allowed[group, item] *= 1 - vetoes[user, item]


@kernel
def _unit(value: float) -> float:
    return min(max(value, 0.0), 1.0)


@kernel
def _total(values: np.ndarray) -> float:
    """The sum of what is not NaN, or 1 where that is 0."""
    total = 0.0
    for value in values:
        total += value if value == value else 0.0
    return total or 1.0


@kernel
def _weigh_and_normalise(rows: np.ndarray, allowed: np.ndarray) -> None:
    for group in range(len(rows)):
        row, unvetoed = rows[group], allowed[group]
        for item in range(len(row)):
            if unvetoed[item] < 1:
                row[item] *= (row[item] / (row[item] + (1 - unvetoed[item]))) ** AVERSION
        total = _total(row)
        for item in range(len(row)):
            row[item] /= total


@kernel
def _at_least(given: Probabilities, needed: np.ndarray) -> np.ndarray:
    table, members, allowed, _, _ = given
    chances = np.empty_like(allowed)
    for group, enough in enumerate(needed):
        short = np.ones((enough, table.shape[1]))  # short[k]: at most k members so far want it
        for user in members.values[members.indptr[group] : members.indptr[group + 1]]:
            own = table[user]
            for count in range(enough - 1, -1, -1):
                level, below, has_below = short[count], short[count - 1], count > 0
                for item in range(len(own)):
                    chance = _unit(own[item])
                    level[item] = level[item] * (1 - chance) + has_below * below[item] * chance
        for item in range(table.shape[1]):
            chances[group, item] = (1 - short[enough - 1, item]) * allowed[group, item]
    return chances


@kernel
def own_chances(given: Probabilities, group: int) -> np.ndarray:
    """Shape (members, items): p(m, o) for one group, with 0 for an item that is no candidate."""
    table, members, allowed, _, _ = given
    users = members.values[members.indptr[group] : members.indptr[group + 1]]
    chances, weights = np.empty((len(users), table.shape[1])), allowed[group]
    for member, user in enumerate(users):
        own, out = table[user], chances[member]
        for item in range(len(own)):
            out[item] = _unit(own[item]) * (weights[item] if weights[item] > 0 else 0.0)
    return chances


@kernel
def _add_rows(rows: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for member in range(len(rows)):
        row, weight = rows[member], weights[member]
        for item in range(len(out)):
            out[item] += weight * row[item]


@kernel
def _member_shares(given: Probabilities) -> np.ndarray:
    shares = given.allowed * 0
    for group in range(len(shares)):
        chances = own_chances(given, group)
        weights = np.empty(len(chances))
        for member in range(len(chances)):
            weights[member] = given.weights[given.members.indptr[group] + member] / _total(
                chances[member]
            )
        _add_rows(chances, weights, shares[group])
    return shares


@kernel
def _greedy(given: Probabilities, places: int) -> np.ndarray:
    gains = given.allowed * 0
    for group in range(len(gains)):
        chances = own_chances(given, group)
        start, ceiling = given.members.indptr[group], np.zeros(chances.shape[1])
        unserved = given.weights[start : start + len(chances)].copy()
        _add_rows(chances, unserved, ceiling)
        picks, pick_gains, n_picked = np.empty(places, np.int64), np.empty(places), 0
        highest = np.full(len(ceiling) // _BLOCK + 1, np.inf)
        while n_picked < places:
            # Gains only fall, so an item's last known gain is a ceiling, and most are passed over.
            # So are whole blocks of items, by the highest ceiling in each.
            best, best_gain = -1, 0.0
            for block in range(len(highest)):
                if highest[block] <= best_gain:
                    continue
                highest[block] = 0.0
                for item in range(block * _BLOCK, min((block + 1) * _BLOCK, len(ceiling))):
                    if ceiling[item] > best_gain:
                        gain = 0.0
                        for member in range(len(chances)):
                            gain += unserved[member] * chances[member, item]
                        ceiling[item] = gain
                        if gain > best_gain:
                            best, best_gain = item, gain
                    highest[block] = max(highest[block], ceiling[item])
            if best < 0:
                break
            picks[n_picked], pick_gains[n_picked], ceiling[best] = best, best_gain, 0.0
            n_picked += 1
            for member in range(len(chances)):
                unserved[member] *= 1 - chances[member, best]
        _add_rows(chances, unserved, gains[group])
        for place in range(n_picked):
            gains[group, picks[place]] = pick_gains[place]
    return gains
