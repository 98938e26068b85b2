"""Training data as recommenders see it."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.sorting import sort_rows
from cgrs_cli.compute.threads import parallel_map, slices

if TYPE_CHECKING:
    from scipy.sparse import csr_array

Built = TypeVar("Built")


@dataclass(frozen=True, eq=False)
class Histories:
    """What each user consumed. Training items are numbered from the most popular down."""

    rows: Rows
    """Each user's items."""
    times: np.ndarray | None
    """Microseconds since 1970, beside `rows.values`; None where the data has no times."""
    user_ids: Sequence[str]
    item_ids: Sequence[str]
    seed: int
    """For whatever is drawn at random from this data. It differs from repeat to repeat."""
    forecast: bool = False
    """The items to predict come later in time than these."""
    _shared: dict[Hashable, Any] = field(default_factory=dict, init=False, repr=False)

    @property
    def n_users(self) -> int:
        return len(self.user_ids)

    @property
    def n_items(self) -> int:
        return len(self.item_ids)

    @cached_property
    def support(self) -> np.ndarray:
        """S(o): how many users consumed each item."""
        return np.bincount(self.rows.values, minlength=self.n_items)

    @cached_property
    def population(self) -> np.ndarray:
        """The users who consumed anything; there are N of them."""
        return np.flatnonzero(self.rows.lengths).astype(np.uint32)

    def matrix(self) -> "csr_array":
        """Users by items, with 1 for consumption."""
        from scipy.sparse import csr_array

        ones = np.ones(len(self.rows.values), np.float32)
        arrays = ones, self.rows.values.astype(np.int32), self.rows.indptr.astype(np.int32)
        return csr_array(arrays, shape=(self.n_users, self.n_items))

    def keep(self, mask: np.ndarray) -> "Histories":
        """Only the pairs that `mask` marks, with users and items numbered as before."""
        times = None if self.times is None else self.times[mask]
        return replace(self, rows=self.rows.keep(mask), times=times)

    def order(self, by_time: bool, *purpose: int | str) -> np.ndarray:
        """Positions that arrange each user's items at random, or by time and then at random."""
        order = np.arange(len(self.rows.values), dtype=np.uint32)
        keys = [generator(self.seed, *purpose).integers(2**62, size=len(order))]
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
