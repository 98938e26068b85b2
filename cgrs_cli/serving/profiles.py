"""Profiles: which peers a group is calibrated on."""

from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.serving.peers import Part, Peers, Profile

_LEVELS = 4
"""Histories are told apart by the quarter of the peers in which their length falls."""
_RANGES = (0, 0), (3, 3), (0, 1), (2, 3), (0, 3)
_PEERS_A_LEVEL = 150
_PEERS_A_MEMBER = 8
FEWEST_RETURNS = 50
_ONE_IN = 20
"""Members are alike if only one in so many random groups is more so."""


class Members(NamedTuple):
    """One group. The arrays have shape (members,)."""

    items: Rows
    has_returned: np.ndarray
    is_guest: np.ndarray


class Profiler:
    def __init__(self, peers: Peers) -> None:
        self.peers, self.lengths = peers, peers.known.rows.lengths[peers.rows]
        self.spans = (0, peers.first_return), (peers.first_return, len(peers.rows))
        self.shortest = int(self.lengths[0]) if peers.first_return else 1
        self._alike_above: dict[tuple[Part, ...], float] = {}

    def profiles(self, members: Members) -> tuple[Profile, ...]:
        """A promise must hold on each of these.

        In the first, all members carry on from their last item. If they are unusually alike, so
        are those of another. If some have come back after a pause, in another they do so again.
        """
        lengths = members.items.lengths
        is_new = members.is_guest | (lengths < self.shortest)
        usual, returned = lengths[~is_new].tolist(), members.has_returned[~is_new].tolist()
        profile = Profile(self._parts(usual, [False] * len(usual)))
        if newcomers := sorted(lengths[is_new].tolist()):
            # Rounding down to a power of two keeps the profiles few, and errs on the safe side.
            few = 1 << newcomers[(len(newcomers) - 1) // 2].bit_length() >> 1
            profile = Profile(profile.parts, len(newcomers), few, bool(members.is_guest.any()))
        profiles = [profile]
        if not newcomers and len(usual) > 1 and self._are_alike(members.items, profile):
            profiles.append(profile._replace(alike=True))
        if any(returned) and len(self.lengths) - self.peers.first_return >= FEWEST_RETURNS:
            profiles.append(profile._replace(parts=self._parts(usual, returned)))
        return tuple(profiles)

    def _parts(self, lengths: list[int], returned: list[bool]) -> tuple[Part, ...]:
        """One or two members are each matched.

        More are drawn from the outer quarter, or the half, or all of the peers: whichever first
        holds the middle half of the members. That keeps the profiles few.
        """
        size, kinds = len(lengths), [int(flag) for flag in returned]
        levels = [self._level(*member) for member in zip(lengths, kinds, strict=True)]
        if size <= 2:
            members = zip(kinds, levels, strict=True)
            pools = Counter(self._pool(kind, level, level, size) for kind, level in members)
        else:
            least, most = sorted(levels)[size // 4], sorted(levels)[-1 - size // 4]
            low, high = next((a, b) for a, b in _RANGES if a <= least and most <= b)
            step = -(-size // 4)
            returns = min(-(-sum(kinds) // step) * step, size)
            pools = Counter({self._pool(0, low, high, size): size - returns})
            pools[self._pool(1, low, high, size)] += returns
        return tuple(Part(*places, count) for places, count in sorted(pools.items()) if count)

    def _level(self, length: int, kind: int) -> int:
        own = self._sorted_lengths[kind]
        twice_the_rank = bisect_left(own, length) + bisect_right(own, length)
        return min(twice_the_rank * _LEVELS // (2 * len(own) or 1), _LEVELS - 1)

    @cached_property
    def _sorted_lengths(self) -> list[list[int]]:
        return [self.lengths[start:stop].tolist() for start, stop in self.spans]

    def _pool(self, kind: int, low: int, high: int, size: int) -> tuple[int, int]:
        """The peers from one level to another. Where peers are few, levels merge."""
        start, stop = self.spans[kind]
        total = stop - start
        cuts = min(max(total // max(_PEERS_A_LEVEL, _PEERS_A_MEMBER * size), 1), _LEVELS)
        first, last = ((2 * level + 1) * cuts // (2 * _LEVELS) for level in (low, high))
        return start + total * first // cuts, start + total * (last + 1) // cuts

    def _are_alike(self, items: Rows, profile: Profile) -> bool:
        known = self.peers.known
        if profile.parts not in self._alike_above:
            drawn = self.peers.draw(profile, "random", 20 * _ONE_IN)
            found = np.sort(_likeness(known.rows, known.n_items, drawn))
            self._alike_above[profile.parts] = (
                found[-len(found) // _ONE_IN] if len(found) else np.inf
            )
        everyone = np.arange(profile.size, dtype=np.uint32)[None]
        return bool(_likeness(items, known.n_items, everyone)[0] > self._alike_above[profile.parts])


@kernel
def _likeness(items: Rows, n_items: int, groups: np.ndarray) -> np.ndarray:
    """The sum of the cosines between each group's members. `groups` has shape (groups, size)."""
    totals, taste = np.zeros(len(groups)), np.zeros(n_items)
    for group, members in enumerate(groups):
        for user in members:
            own = items.values[items.indptr[user] : items.indptr[user + 1]]
            weight, overlap = max(len(own), 1) ** -0.5, 0.0
            for item in own:
                overlap += float(taste[item])
                taste[item] += weight
            totals[group] += overlap * weight
        for user in members:
            for item in items.values[items.indptr[user] : items.indptr[user + 1]]:
                taste[item] = 0
    return totals
