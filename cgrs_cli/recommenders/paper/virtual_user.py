"""The virtual user: one weighted profile that stands for a whole group.

w(o) = mean over members of (1 if they consumed o, else their Score(o))

An item that the group itself consumed counts for every member, and so has weight 1.
"""

from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows, floor_share
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.paper.score import score
from cgrs_cli.recommenders.paper.statistics import Counts

ROUNDING = 1e-12
"""Above I = 1 Scores come from logarithms, and values this close, relatively, are equal."""


class Profiles(NamedTuple):
    """Virtual users. An item's weight is (consumers + predicted/N) / size.

    The parts are kept apart so that ties can be decided exactly.
    """

    items: Rows
    consumers: np.ndarray
    """Members who consumed the item."""
    predicted: np.ndarray
    """N × the other members' summed Scores: a whole number where I = 1."""
    sizes: np.ndarray
    """Members, one a group."""

    def numerators(self, users: int) -> np.ndarray:
        """The weights, times size × N."""
        return self.consumers * users + self.predicted

    def weights(self, users: int) -> np.ndarray:
        return self.numerators(users) / self.items.repeat(self.sizes * users)

    def keep(self, mask: np.ndarray) -> "Profiles":
        return Profiles(
            self.items.keep(mask), self.consumers[mask], self.predicted[mask], self.sizes
        )


def weigh(counts: Counts, queries: Queries, factors: int | None, table: np.ndarray) -> Profiles:
    """Every item that a member or the group consumed, with its weight.

    `table` holds every user's Scores. If it is empty, those that are needed are computed here.
    """
    train, members, own = queries.histories.rows, queries.members, queries.own_items
    room = train.take(members.values).indptr[-1] + len(own.values)
    items = Rows(np.zeros_like(members.indptr), np.empty(room + 1, np.uint32))
    consumers, predicted = np.zeros(room), np.zeros(room)
    _weigh(counts, train, members, own, factors, table, items, consumers, predicted)
    used = items.indptr[-1]
    items = Rows(items.indptr, items.values[:used])
    return Profiles(items, consumers[:used], predicted[:used], members.lengths.astype(float))


def trim(
    profiles: Profiles, users: int, kind: str, min_weight: float, drop_lightest: float, slack: float
) -> Profiles:
    """Keep all items (`weighted`), or those with w ≥ τ: as they are (`hybrid`) or at weight 1."""
    if kind == "weighted":
        return profiles
    items, weights = profiles.items, profiles.weights(users)
    padded = np.full((len(items.lengths), items.lengths.max(initial=0) + 1), np.inf)
    padded[np.arange(padded.shape[1]) < items.lengths[:, None]] = weights
    padded.sort(axis=1)
    cuts = padded[np.arange(len(padded)), floor_share(drop_lightest, items.lengths)]
    kept = profiles.keep(weights >= items.repeat(np.maximum(cuts, min_weight) * (1 - slack)))
    if kind == "hybrid":
        return kept
    everyone = kept.items.repeat(kept.sizes)
    return kept._replace(consumers=everyone, predicted=np.zeros_like(everyone))


@kernel
def _weigh(
    counts: Counts,
    train: Rows,
    groups: Rows,
    together: Rows,
    factors: int | None,
    table: np.ndarray,
    profiles: Rows,
    consumers: np.ndarray,
    predicted: np.ndarray,
) -> None:
    n_items = len(counts.support)
    having, lacking = np.empty(n_items, np.uint32), np.empty(n_items, np.uint32)
    tally, total = np.zeros(n_items, np.int32), np.zeros(n_items)
    ones, owned = np.ones(n_items), np.zeros(n_items, np.bool_)
    for group in range(len(groups.indptr) - 1):
        members = groups.values[groups.indptr[group] : groups.indptr[group + 1]]
        start = stop = profiles.indptr[group]
        for user in members:
            for item in train.values[train.indptr[user] : train.indptr[user + 1]]:
                tally[item] += 1
        shared = together.values[together.indptr[group] : together.indptr[group + 1]]
        for item in shared:
            tally[item] += 1
        for item in range(n_items):
            profiles.values[stop] = item
            stop += tally[item] > 0
        profiles.indptr[group + 1], items = stop, profiles.values[start:stop]

        for user in members:
            for item in train.values[train.indptr[user] : train.indptr[user + 1]]:
                owned[item] = True
            n_lacking = 0
            for place in range(len(items)):  # Both lists come out with the popular items first.
                item = having[place - n_lacking] = lacking[n_lacking] = items[place]
                n_lacking += not owned[item]
                owned[item] = False
            own, columns = having[: len(items) - n_lacking], lacking[:n_lacking]
            scores = table[user] if len(table) else score(counts, own, ones, 1.0, factors, columns)
            for place in range(n_lacking):
                item = columns[place]
                value = scores[np.int64(item) if len(table) else place]
                if factors is None:
                    total[item] += np.rint(value * counts.users)
                elif value > -np.inf:  # However small, a Score above 0 breaks a tie.
                    total[item] += np.exp(max(value, -600.0)) * counts.users

        for item in shared:
            tally[item], total[item] = len(members), 0.0
        for place in range(start, stop):
            item = profiles.values[place]
            consumers[place], predicted[place] = tally[item], total[item]
            tally[item], total[item] = 0, 0.0
