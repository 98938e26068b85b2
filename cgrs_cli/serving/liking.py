"""Liking: the least of the members' chances to like an item if they take it."""

from functools import cached_property, partial

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.fingerprints import fingerprint
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.serving.calibrator import Calibrator, Step
from cgrs_cli.serving.chance import PlattScaling
from cgrs_cli.serving.guests import Guest
from cgrs_cli.serving.store import stored

_USERS_AT_ONCE = 64


class Liking:
    """The model's own chances at the last `step`, corrected by the calibrator's earlier steps."""

    def __init__(self, calibrator: Calibrator, step: Step) -> None:
        self._calibrator, self._step, self._model = calibrator, step, step.scorer.model
        self._scaling: PlattScaling | None = None
        self._table: np.ndarray | None = None
        """Shape (users, items), where the data is small enough to have a table of scores too."""

    def calibrate(self) -> None:
        """Call it before `of`, which threads may then share."""
        if self._model.knows_liking and self._scaling is None:
            key = fingerprint(self._calibrator.model_key(1), self._calibrator.shares, "likings")
            self._scaling, self._table = stored(key, lambda: (self._fit(), self._tabulate()))

    def of(self, queries: Queries, guests: dict[int, Guest], items: Rows) -> np.ndarray:
        """Beside `items.values`, where row `g` holds some items for group `g`; or NaN."""
        if self._scaling is None:
            return np.full(len(items.values), np.nan)
        table, lists = self._table, items
        if guests or table is None:
            rated = {place: guest.without_unrated() for place, guest in guests.items()}
            queries, _ = self._step.guests.seated(queries, rated)
            picks, columns = np.unique(items.values, return_inverse=True)
            table, lists = self._model.liking(queries.histories, picks), Rows(items.indptr, columns)
            if (unrated := queries.histories.rows.lengths == 0).any():
                table[unrated] = self._mean[picks]
        least = [table[np.ix_(own, lists.row(g))].min(axis=0) for g, own in enumerate(queries)]
        return self._scaling.at(np.concatenate(least)).round(4)

    def _fit(self) -> PlattScaling:
        """From the model's liking to how those who came back rated what they took."""
        said, liked = [np.empty(0)], [np.empty(0, bool)]
        for cut, scorer, *_ in self._calibrator.steps:
            for some in slices(len(cut.returners) * scorer.model.knows_liking, _USERS_AT_ONCE):
                users = cut.returners[some]
                train, test = cut.split.train.take(users), cut.split.test.take(users)
                table = scorer.model.liking(train, test.rows.values)
                said.append(table[test.rows.owners(), np.arange(table.shape[1])])
                liked.append(test.liked)
        return PlattScaling.fitted(np.concatenate(said), np.concatenate(liked))

    def _tabulate(self) -> np.ndarray | None:
        if not self._step.scorer.table:
            return None
        train = self._step.cut.split.train
        users, items = np.arange(train.n_users), np.arange(train.n_items)
        pieces = [train.take(users[piece]) for piece in slices(len(users), _USERS_AT_ONCE)]
        return np.vstack(parallel_map(partial(self._model.liking, picks=items), pieces))

    @cached_property
    def _mean(self) -> np.ndarray:
        """Shape (items,): for a guest with no ratings. Favourites alone look like generosity."""
        train = self._step.cut.split.train
        users = generator(train.seed, "liking").permutation(train.n_users)[:_USERS_AT_ONCE]
        return self._model.liking(train.take(users), np.arange(train.n_items)).mean(0)
