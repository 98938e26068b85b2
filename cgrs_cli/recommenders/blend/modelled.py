"""Which items `blend` models, in an order of its own."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.baselines.ridge import FEW_USERS

MOST_MODELLED = 50_000


class Modelled(NamedTuple):
    """The most popular items of some training data, which may be the known part of an inner split.

    The split's own numbers will not do there. They follow the popularity of all the training data,
    and so tell which of the rare items were held out.
    """

    items: np.ndarray
    """Shape (modelled,): their numbers in the split, the most popular first."""
    places: np.ndarray
    """Shape (items,): each item's place in `items`, or `len(items)` if it has none."""
    regressed: int
    """How many of them, from the first, are in the regressions."""

    @classmethod
    def of(cls, train: Histories, max_items: int) -> "Modelled":
        """Enough items to hold 95% of the pairs, and in the regressions enough for 90%."""
        consumed = generator(train.seed, "modelled").permutation(np.flatnonzero(train.support))
        order = consumed[np.argsort(-train.support[consumed], kind="stable")]
        support = train.support[order]

        def enough(share: float, least: int) -> int:
            count = max(int(np.searchsorted(support.cumsum(), share * support.sum())), least)
            return int(np.count_nonzero(support >= support[:count][-1]))

        if len(train.population) <= FEW_USERS:  # Then an item more costs little.
            modelled = regressed = enough(0.95, 10_000)
        else:
            modelled, regressed = enough(0.95, 5_000), enough(0.9, 4_000)
        items = order[: min(modelled, max(MOST_MODELLED, max_items))]
        places = np.full(train.n_items, len(items), np.uint32)
        places[items] = np.arange(len(items))
        return cls(items, places, min(regressed, len(items), max_items))

    def view(self, histories: Histories) -> Histories:
        """Only the pairs of modelled items, with those numbered by their places."""
        places = self.places[histories.rows.values]
        renumbered = replace(
            histories,
            rows=Rows(histories.rows.indptr, places),
            item_ids=range(len(self.items)),  # type: ignore[arg-type]
        )
        return renumbered.keep(places < len(self.items))

    def marks(self, histories: Histories) -> np.ndarray:
        """Shape (users, modelled): the user has the item."""
        marks = np.zeros((histories.n_users, len(self.items) + 1), bool)
        marks[histories.rows.owners(), self.places[histories.rows.values]] = True
        return marks[:, :-1]
