"""Training data as recommenders see it."""

import hashlib
import json
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.sorting import sort_rows
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.protocol.goal import Goal

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Built = TypeVar("Built")


class GroupHistories(NamedTuple):
    """Groups that have training items of their own."""

    members: Rows
    """Row `g` holds the user numbers of group `g`."""
    histories: "Histories"
    """Row `g` holds the group's own training items, if any. Its `user_ids` are the groups' ids."""


@dataclass(frozen=True, eq=False)
class Histories:
    """What each user consumed. Items are numbered from the most popular among users down."""

    rows: Rows
    """Row `u` holds the items of user `u`, in no particular order. It may be empty."""
    times: np.ndarray | None
    """Shape (pairs,): microseconds since 1970, beside `rows.values`. None without times."""
    user_ids: Sequence[str]
    item_ids: Sequence[str]
    seed: int
    """For whatever is drawn at random from this data. It differs from repeat to repeat."""
    ratings: np.ndarray | None = None
    """Shape (pairs,): float32, beside `rows.values`. None without ratings."""
    goal: Goal = field(default_factory=Goal)
    groups: GroupHistories | None = None
    """None unless groups have histories of their own."""
    numbers: np.ndarray | None = None
    """Shape (users,): after `take`, each row's user number in the data, or -1 for a guest."""
    counts: np.ndarray | None = None
    """Shape (pairs,): how often each pair was consumed. Known only of groups' own items."""
    dated: bool = True
    """The times are dates. Otherwise they only put events in order, and have no unit."""
    categories: Sequence[tuple[str, ...]] | None = None
    """For each item, the names of its categories, such as genres. None if no item has any."""
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @property
    def forecast(self) -> bool:
        """Whether the items to predict come later in time than these."""
        return self.goal.split != "random"

    @cached_property
    def support(self) -> np.ndarray:
        """Shape (items,): S(o), how many users consumed each item."""
        return np.bincount(self.rows.values, minlength=self.n_items)

    @cached_property
    def population(self) -> np.ndarray:
        """The numbers of the N users who consumed anything."""
        return np.flatnonzero(self.rows.lengths).astype(np.uint32)

    @property
    def liked(self) -> np.ndarray:
        """Shape (pairs,): the pair is rated `goal.like` or higher. Without that, all are."""
        if self.goal.like is None or self.ratings is None:
            return np.ones(len(self.rows.values), bool)
        return self.ratings >= np.float32(self.goal.like)

    @property
    def disliked(self) -> np.ndarray:
        """Shape (pairs,): the pair is rated `goal.dislike` or lower. Without that, none is."""
        if self.goal.dislike is None or self.ratings is None:
            return np.zeros(len(self.rows.values), bool)
        return self.ratings <= np.float32(self.goal.dislike)

    @cached_property
    def split_id(self) -> str:
        """A hash of this training data alone: its ids, pairs, times and ratings."""
        used = np.flatnonzero(self.support)
        names = [
            [self.user_ids[u] for u in self.population],
            [self.item_ids[o] for o in used.tolist()],
        ]
        digest = hashlib.sha256(json.dumps(names).encode())
        items = np.searchsorted(used, np.arange(self.n_items)).astype(np.uint32)[self.rows.values]
        lengths = self.rows.lengths[self.population]
        for array in (lengths, items, self.times, self.ratings, self.counts):
            digest.update(b"none" if array is None else np.ascontiguousarray(array).data)
        if self.groups is not None:
            members = [self.user_ids[user] for user in self.groups.members.values]
            digest.update(json.dumps([members, self.groups.members.indptr.tolist()]).encode())
            digest.update(self.groups.histories.split_id.encode())
        return digest.hexdigest()[:16]

    def matrix(self, values: np.ndarray | None = None) -> "csr_array":
        """Shape (users, items): 1 for consumption or, if given, one of `values` for each pair."""
        from scipy.sparse import csr_array

        cells = np.ones(len(self.rows.values), np.float32) if values is None else values
        arrays = self.rows.values.astype(np.int32), self.rows.indptr.astype(np.int32)
        return csr_array((cells.astype(np.float32), *arrays), shape=(self.n_users, self.n_items))

    def keep(self, mask: np.ndarray) -> "Histories":
        """Only the pairs that `mask` marks, with users and items numbered as before."""
        return self._with_pairs(self.rows.keep(mask), mask)

    def take(self, users: np.ndarray) -> "Histories":
        """Only the rows of these users, in this order."""
        return replace(
            self._with_pairs(self.rows.take(users), self.rows.positions(users)),
            user_ids=[self.user_ids[user] for user in users.tolist()],
            numbers=users.astype(np.int64) if self.numbers is None else self.numbers[users],
        )

    def order(self, by_time: bool, *purpose: int | str) -> np.ndarray:
        """Positions that arrange each user's items at random, or by time and then at random."""
        keys = generator(self.seed, *purpose).integers(2**62, size=len(self.rows.values))
        return self.order_by(by_time, keys)

    def order_by(self, by_time: bool, ties: np.ndarray) -> np.ndarray:
        """The same, with one of `ties` for each pair, as int64, in place of chance."""
        order, keys = np.arange(len(ties), dtype=np.uint32), [ties]
        if by_time and self.times is not None:
            keys.append(np.require(self.times, requirements=["W", "E"]))

        def arrange(users: slice) -> None:
            for key in keys:
                sort_rows(self.rows.indptr[users.start : users.stop + 1], key, order)

        parallel_map(arrange, slices(self.n_users, 512))
        return order

    def shared(self, key: Hashable, build: Callable[[], Built]) -> Built:
        """What `build` makes, kept for the next recommender that asks for the same `key`.

        Only the latest is kept, since any one of them may fill a good part of memory.
        """
        if key not in self._shared:
            self._shared.clear()
            self._shared[key] = build()
        return self._shared[key]

    def _with_pairs(self, rows: Rows, chosen: np.ndarray) -> "Histories":
        columns = self.times, self.ratings, self.counts
        times, ratings, counts = (None if column is None else column[chosen] for column in columns)
        return replace(self, rows=rows, times=times, ratings=ratings, counts=counts)
