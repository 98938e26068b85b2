"""Which of each user's items stand for their future.

What people take within one visit differs from what they take when they come back after a pause.
So every user gives up their last items, and one who has come back also those of a late return.
"""

from typing import NamedTuple

import numpy as np

from cgrs_cli.protocol.histories import Histories

PAUSE = 12 * 3_600 * 10**6
"""So many microseconds without an item end a visit."""
_AT_MOST_ONE_IN = 5
_SERIAL_DATES = 20_000 * 10**6, 80_000 * 10**6
"""A spreadsheet's days from 1954 to 2119, which were read as seconds."""
_SECONDS_A_DAY = 86_400


class Cut(NamedTuple):
    """Both have shape (pairs,). A user who is not cut has all of their pairs `before`."""

    before: np.ndarray
    held_out: np.ndarray


class Holdout(NamedTuple):
    last: Cut
    one_back: Cut
    """What `last` would have been before its items came."""
    on_return: Cut
    """At the start of the user's latest visit, of those that enough items follow."""
    has_returned: np.ndarray
    """Shape (users,): the user has made more than one visit."""


def how_many(lengths: np.ndarray, horizon: int | None) -> np.ndarray:
    """How many items histories of these lengths give up: the horizon, but at most a fifth."""
    return np.clip(lengths // _AT_MOST_ONE_IN, lengths > 1, horizon)


def _pause(times: np.ndarray) -> int:
    """PAUSE in the unit of these times."""
    are_days = _SERIAL_DATES[0] <= times.min() and times.max() <= _SERIAL_DATES[1]
    return PAUSE // _SECONDS_A_DAY if are_days else PAUSE


def hold_out(whole: Histories) -> Holdout:
    """Some late items of each user. Without times, a random part."""
    rows, order = whole.rows, whole.order(whole.forecast, "holdout")
    lengths, places = rows.lengths, rows.places()

    def cut(starts: np.ndarray, counts: np.ndarray) -> Cut:
        before, held_out = np.empty((2, len(order)), bool)
        before[order] = places < rows.repeat(starts)
        held_out[order] = places < rows.repeat(starts + counts)
        return Cut(before, held_out & ~before)

    counts = how_many(lengths, whole.goal.next_items)
    known = lengths - counts
    earlier = how_many(known, whole.goal.next_items)
    returns, has_returned = np.zeros_like(lengths), np.zeros(whole.n_users, bool)
    if whole.times is not None:
        gaps = np.diff(whole.times[order], prepend=0)
        visits = np.flatnonzero((gaps >= _pause(whole.times)) & (places > 0))
        users = np.searchsorted(rows.indptr, visits, "right") - 1
        has_returned[users] = True
        in_time = places[visits] <= known[users]
        np.maximum.at(returns, users[in_time], places[visits][in_time])
    return Holdout(
        last=cut(known, counts),
        one_back=cut(known - earlier, earlier),
        on_return=cut(np.where(returns, returns, lengths), counts),
        has_returned=has_returned,
    )
