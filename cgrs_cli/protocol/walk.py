"""Walk-forward validation: cuts in calendar time, each with its own past and its own future.

Nothing about a cut's training data depends on what came later, not even how its users and items
are numbered. Likewise `Cut.known_at` depends on nothing after its moment.
"""

from dataclasses import dataclass, replace
from itertools import count, takewhile

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive, derive_many, generator
from cgrs_cli.protocol.cases import Cases
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.protocol.sampling import draw_members
from cgrs_cli.protocol.settings import Kind
from cgrs_cli.protocol.split import Split, numbered
from cgrs_cli.protocol.validation import quantile


@dataclass(frozen=True, eq=False)
class Cut:
    """The users and items that were known at one moment, and which of those items came next."""

    split: Split
    users: np.ndarray
    """Shape (users,): for each user of the split, their number in the dataset."""
    moment: int | None
    """The time of the last training pair. None where items were held out of each history."""

    @classmethod
    def of(cls, past: Histories, future: Histories, moment: int | None) -> "Cut":
        """From two parts of the dataset's pairs. Users and items with no past are left out."""
        users, has_past = past.population, future.rows.repeat(past.rows.lengths > 0)
        future = future.keep(has_past & (past.support[future.rows.values] > 0))
        ends, ids = np.append(0, users + 1), [past.user_ids[user] for user in users.tolist()]
        train, test = (
            replace(part, rows=Rows(part.rows.indptr[ends], part.rows.values), user_ids=ids)
            for part in (past, future)
        )
        return cls(numbered(train, test), users, moment)

    @property
    def returners(self) -> np.ndarray:
        """The users who came back, by their numbers in the split."""
        return self.split.test.population

    def known_at(self, moment: int | None) -> "Cut":
        """The same cut, with its future cut off at a later moment."""
        test = self.split.test
        if moment is None or test.times is None:
            return self
        return replace(self, split=replace(self.split, test=test.keep(test.times <= moment)))

    def cases(self, kind: Kind | str, size: int, groups: int, relevance: str) -> Cases:
        """Groups of those who came back, or none if they are too few to fill one.

        Unlike those of other splits, a group with no relevant item is not drawn again.
        """
        train, pool = self.split.train, self.returners
        groups *= len(pool) >= size
        draws, seeds = (derive_many(groups, train.seed, str(kind), size, use) for use in (0, 1))
        members = draw_members(train, pool, kind, size, draws)
        rows = Rows.of_lengths(np.full(groups, size), members.ravel())
        return Cases.of_users(Queries(train, rows, seeds), self.split.test, relevance)


def cut_shares(first: float, step: float) -> list[float]:
    """The shares of the pairs at which a walk cuts.

    >>> cut_shares(0.7, 0.1)
    [0.7, 0.8, 0.9]
    """
    return list(takewhile(lambda share: share < 1, (round(first + step * n, 9) for n in count())))


def moment_at(times: np.ndarray, share: float) -> int:
    """The time by which this share of the pairs had come. From 1 on, that of the last pair."""
    return int(quantile(times, share))


def cut_at(whole: Histories, share: float, step: float, horizon: int | None) -> Cut:
    """Cut every history at the moment by which `share` of all pairs had come.

    A user's future is their next `horizon` items or, without one, all up to the next cut.
    """
    assert whole.times is not None
    goal = replace(whole.goal, split="global-time", growth=step / share, next_items=horizon)
    whole = replace(whole, goal=goal, seed=derive(whole.seed, "cut", f"{share:.9f}"))
    times = np.asarray(whole.times)
    moment = moment_at(times, share)
    past, future = whole.keep(times <= moment), whole.keep(times > moment)
    if horizon is None:
        return Cut.of(past, future, moment).known_at(moment_at(times, share + step))
    return Cut.of(past, next_items(future, horizon), moment)


def next_items(future: Histories, horizon: int) -> Histories:
    """Each user's first `horizon` items, with equal times in a seeded order.

    The keys that break ties are dealt out in order of time, so no later pair changes one.
    """
    assert future.times is not None
    by_time = np.argsort(future.times, kind="stable")
    keys, is_next = np.empty(len(by_time), np.int64), np.empty(len(by_time), bool)
    keys[by_time] = generator(future.seed, "next items").random(len(keys)) * 2**53
    is_next[future.order_by(True, keys)] = future.rows.places() < horizon
    return future.keep(is_next)
