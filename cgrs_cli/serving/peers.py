"""Calibration groups: users like the members, as they were before their held-out items."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive, derive_many
from cgrs_cli.protocol.cases import Cases
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.protocol.sampling import draw_members
from cgrs_cli.protocol.split import first_items
from cgrs_cli.serving.guests import as_guests, joined


class Part(NamedTuple):
    """So many members are drawn from `Peers.rows[start:stop]`."""

    start: int
    stop: int
    members: int


class Profile(NamedTuple):
    """All that calibration knows of a group. Groups of one profile share their thresholds."""

    parts: tuple[Part, ...]
    newcomers: int = 0
    """How many more members it has: guests, and users with hardly any history."""
    newcomer_items: int = 0
    has_guests: bool = False
    alike: bool = False
    """The members are drawn to be similar."""

    @property
    def size(self) -> int:
        return sum(part.members for part in self.parts) + self.newcomers


@dataclass(frozen=True, eq=False)
class Peers:
    """The users who calibrate."""

    known: Histories
    later: Histories
    """With the same rows as `known`: the items that were held out."""
    rows: np.ndarray
    """The rows that may be drawn: first users before their last items, and then users before a
    return. Each kind runs from the shortest known history to the longest."""
    first_return: int
    """The place in `rows` where the second kind begins."""

    @classmethod
    def of(
        cls, known: Histories, later: Histories, rows: np.ndarray, on_return: np.ndarray
    ) -> "Peers":
        """`on_return` lies beside `rows`, and tells their kind."""
        order = np.lexsort((known.rows.lengths[rows], on_return))
        return cls(known, later, rows[order].astype(np.uint32), int(np.sum(~on_return)))

    def people(self, rows: np.ndarray) -> np.ndarray:
        """The user behind each row. One user may be there once for each kind."""
        return rows if self.known.numbers is None else self.known.numbers[rows].astype(np.uint32)

    @cached_property
    def top_rating(self) -> float:
        """What a guest is taken to have given the items that they name: a like, and a high one."""
        if self.known.ratings is None:
            return 0.0
        high = np.quantile(np.append(self.known.ratings, 0), 0.9, method="higher")
        return float(high if self.known.goal.like is None else max(high, self.known.goal.like))

    def mean_over(self, profile: Profile, per_user: np.ndarray) -> float:
        """The mean of a figure, of shape (users,), over the members drawn for this profile."""
        parts = [*profile.parts, Part(0, self.first_return, profile.newcomers)]
        totals = [
            members * per_user[self.people(self.rows[start:stop])].mean()
            for start, stop, members in parts
            if stop > start
        ]
        return float(sum(totals) / profile.size)

    def cases(self, profile: Profile, kind: str, count: int, relevance: str) -> Cases:
        """Up to `count` groups of this profile."""
        users = self.draw(profile, "similar" if profile.alike else kind, count)
        sources = Rows.of_lengths(np.full(len(users), profile.size), users.ravel())
        histories, members = self.known, sources
        if profile.newcomers and len(users):
            users = users.copy()
            cut, places = np.unique(users[:, -profile.newcomers :], return_inverse=True)
            users[:, -profile.newcomers :] = histories.n_users + places.reshape(len(users), -1)
            histories = joined(histories, self._as_newcomers(cut, profile))
            members = Rows(sources.indptr, users.ravel())
        seeds = derive_many(len(users), self.known.seed, "groups", str(profile))
        return Cases(Queries(histories, members, seeds), self.later, sources, relevance)

    def draw(self, profile: Profile, kind: str, count: int) -> np.ndarray:
        """Shape (groups, size): distinct peers, with those who stand for newcomers last."""
        pools = [(self.rows[start:stop], members) for start, stop, members in profile.parts]
        if kind != "random" and pools:
            pools = [
                (np.concatenate([pool for pool, _ in pools]), profile.size - profile.newcomers)
            ]
        if profile.newcomers:
            pools.append((self.rows[: self.first_return], profile.newcomers))
        if any(members > len(pool) for pool, members in pools):
            return np.empty((0, profile.size), np.uint32)
        seed = derive(self.known.seed, "members", str(profile))
        users = np.hstack(
            [
                draw_members(self.known, pool, kind, members, derive_many(count, seed, place))
                for place, (pool, members) in enumerate(pools)
            ]
        )
        return users[np.diff(np.sort(self.people(users))).all(axis=1)]

    def _as_newcomers(self, users: np.ndarray, profile: Profile) -> Histories:
        """These peers with only a few items each. A guest names items that they like."""
        own = self.known.take(users)
        named = own.keep(own.liked) if profile.has_guests else own
        counts = named.rows.lengths.clip(max=profile.newcomer_items)
        few = named.keep(first_items(named, counts, False, "newcomers"))
        if not profile.has_guests:
            return few
        last = None if own.times is None else np.maximum.reduceat(own.times, own.rows.indptr[:-1])
        return as_guests(few, few.rows, list(few.user_ids), last, self.top_rating)
