"""From rows to `Interactions`: filter, merge repeated pairs, and put all in one fixed order."""

import hashlib
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from cgrs_cli.data.interactions import Description, Interactions
from cgrs_cli.data.rows import RatingRows
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.errors import CgrsError


@dataclass(frozen=True)
class Origin:
    """What is known of a dataset besides its rows."""

    titles: dict[str, str] | None = None
    categories: dict[str, tuple[str, ...]] | None = None
    citation: str | None = None
    synthetic: bool = False
    rating_scale: list[float] | None = None
    trains_from: float | None = None
    """The lowest rating that a benchmark's protocol trains on."""


def join(train: RatingRows, test: RatingRows) -> RatingRows:
    """One table from a training file and a test file. Only training times decide if it is timed."""
    ratings = times = None
    if train.ratings is not None and test.ratings is not None:
        ratings = np.concatenate([train.ratings, test.ratings])
    if train.times is not None:
        later = np.full(len(test), train.times.max()) if test.times is None else test.times
        times = np.concatenate([train.times, later])
    held_out = np.repeat([False, True], [len(train), len(test)])
    users, items = train.users.followed_by(test.users), train.items.followed_by(test.items)
    reading = " ".join(filter(None, [train.reading, test.reading]))
    bad_rows = train.bad_rows + test.bad_rows
    return RatingRows(users, items, ratings, times, held_out, reading, bad_rows, train.dated)


def prepare(rows: RatingRows, settings: DatasetSettings, origin: Origin) -> Interactions:
    dropped: Counter[str] = Counter({"bad rows": rows.bad_rows} if rows.bad_rows else {})
    if origin.trains_from is not None and rows.ratings is not None:
        reason = f"rated below {origin.trains_from:g}, as the benchmark has it"
        rows = _keep(rows, rows.ratings >= origin.trains_from, reason, dropped)
    unfiltered = rows
    if settings.min_rating is not None:
        assert rows.ratings is not None, "the reader refuses min_rating without ratings"
        rows = _keep(rows, rows.ratings >= settings.min_rating, "below min_rating", dropped)
    rows = merge_pairs(rows, dropped)
    rows = _drop_the_rare(rows, settings, dropped)
    if rows.held_out is not None and not rows.held_out.any():
        reasons = "; ".join(f"{count:,} {reason}" for reason, count in dropped.items())
        raise CgrsError(f"{settings.test} leaves nothing to test on (rows dropped: {reasons})")

    rows = rows.without_unused_ids() if dropped else rows
    users, items = rows.users, rows.items
    indptr = np.searchsorted(users.codes, np.arange(len(users.names) + 1, dtype=np.int32))
    times = rows.times if has_usable_times(rows) else None
    ratings = None if rows.ratings is None else rows.ratings.astype(np.float32, copy=False)
    categories = [origin.categories.get(o, ()) for o in items.names] if origin.categories else []
    description = Description(
        name=settings.label,
        synthetic=origin.synthetic,
        users=len(users.names),
        items=len(items.names),
        ratings=len(rows),
        density=len(rows) / (len(users.names) * len(items.names)),
        timed=times is not None,
        dated=times is not None and rows.dated,
        dropped=dict(dropped),
        checksum=_checksum([users.names, items.names], [indptr, items.codes, times, rows.held_out]),
        ratings_checksum=None if ratings is None else _checksum([], [ratings]),
        categories_checksum=_checksum(categories, []) if any(categories) else None,
        source_sha256=None,
        citation=origin.citation,
        reading=None if origin.citation else rows.reading,  # A published dataset is not one's own.
        rating_scale=origin.rating_scale,
    )
    titles = [origin.titles.get(item, "") for item in items.names] if origin.titles else None
    return Interactions(
        *(indptr, items.codes, times, rows.held_out, users.names, items.names, titles),
        description=description,
        dated=description.dated,
        unread_times=rows.unread_times,
        ratings=ratings,
        categories=categories if any(categories) else None,
        filtered=_filtered(unfiltered, settings.min_rating, rows),
        removed_users=sorted(set(unfiltered.users.names) - set(users.names)) if dropped else [],
    )


def _filtered(rows: RatingRows, min_rating: float | None, kept: RatingRows) -> np.ndarray | None:
    """Shape (pairs, 2): the pairs only ever rated too low, of the users and items that remain."""
    if min_rating is None or rows.ratings is None:
        return None
    low, columns = rows.ratings < min_rating, []
    for ids, remaining in ((rows.users, kept.users), (rows.items, kept.items)):
        numbers = {name: number for number, name in enumerate(remaining.names)}
        renumbered = np.array([numbers.get(name, -1) for name in ids.names], np.int32)
        columns.append(renumbered[ids.codes[low]])
    keys = pair_keys(*columns)
    keys = np.sort(keys[keys >= 0])
    kept_keys = pair_keys(kept.users.codes, kept.items.codes)
    is_kept = kept_keys.take(np.searchsorted(kept_keys, keys), mode="clip") == keys
    keys = keys[~is_kept & (np.diff(keys, prepend=-1) > 0)]
    return np.column_stack([(keys >> 32).astype(np.int32), keys.astype(np.int32)])


def pair_keys(users: np.ndarray, items: np.ndarray) -> np.ndarray:
    """One number a pair, in the order of user and item. It is negative if either of them is."""
    return users.astype(np.int64) << 32 | items


def _keep(rows: RatingRows, kept: np.ndarray, reason: str, dropped: Counter[str]) -> RatingRows:
    lost = len(rows) - int(np.count_nonzero(kept))
    if lost == len(rows):
        raise CgrsError(f"no ratings are left: the last {lost:,} were dropped as '{reason}'")
    if not lost:
        return rows
    dropped[reason] += lost
    return rows.take(kept)


def merge_pairs(rows: RatingRows, dropped: Counter[str]) -> RatingRows:
    """Sort by user and item, and keep each pair once: in training if ever, at its earliest time."""
    rows = rows.take(_pair_order(rows))
    first = _starts_a_pair(rows)
    if rows.held_out is not None:
        trained = ~np.logical_and.reduceat(rows.held_out, np.flatnonzero(first))
        leaked = rows.held_out & trained[np.cumsum(first) - 1]
        rows = _keep(rows, ~leaked, "test pairs also in training", dropped)
        first = _starts_a_pair(rows)
    if first.all():
        return rows
    times = None if rows.times is None else np.minimum.reduceat(rows.times, np.flatnonzero(first))
    ratings = _latest_ratings(rows, first)
    return replace(_keep(rows, first, "repeated pairs", dropped), times=times, ratings=ratings)


def _latest_ratings(rows: RatingRows, first: np.ndarray) -> np.ndarray | None:
    """Of each pair. Ratings of one moment are averaged, so that the order of rows never counts."""
    if rows.ratings is None:
        return None
    starts, latest = np.flatnonzero(first), np.ones(len(rows), bool)
    if rows.times is not None:
        latest = rows.times == np.maximum.reduceat(rows.times, starts)[np.cumsum(first) - 1]
    totals = np.add.reduceat(rows.ratings * latest, starts, dtype=float)
    return totals / np.add.reduceat(latest, starts)


def _pair_order(rows: RatingRows) -> np.ndarray:
    keys = rows.users.codes.astype(np.int64)
    keys *= len(rows.items.names)
    keys += rows.items.codes
    row_bits = len(rows).bit_length()
    if (len(rows.users.names) * len(rows.items.names)).bit_length() + row_bits > 63:
        return np.argsort(keys)
    # Sorting keys that carry their row number is several times faster than an argsort.
    keys <<= row_bits
    keys |= np.arange(len(rows), dtype=np.uint32)
    keys.sort()
    keys &= (1 << row_bits) - 1
    return keys


def _starts_a_pair(rows: RatingRows) -> np.ndarray:
    users, items = rows.users.codes, rows.items.codes
    return np.concatenate([[True], (users[1:] != users[:-1]) | (items[1:] != items[:-1])])


def _drop_the_rare(
    rows: RatingRows, settings: DatasetSettings, dropped: Counter[str]
) -> RatingRows:
    """Drop users and items in turn until both minimums hold. Test pairs count towards neither."""
    sides = []
    if settings.min_user_items > 1:
        sides.append(("users", settings.min_user_items, "users below min_user_items"))
    elif rows.held_out is not None:
        sides.append(("users", 1, "users with no training items"))
    if settings.min_item_users > 1:
        sides.append(("items", settings.min_item_users, "items below min_item_users"))
    while True:
        before = len(rows)
        for side, least, reason in sides:
            ids = getattr(rows, side)
            counted = ids.codes if rows.held_out is None else ids.codes[~rows.held_out]
            enough = np.bincount(counted, minlength=len(ids.names)) >= least
            rows = _keep(rows, enough[ids.codes], reason, dropped)
        if len(rows) == before:
            return rows


def has_usable_times(rows: RatingRows) -> bool:
    if rows.times is None:
        return False
    times = rows.times if rows.held_out is None else rows.times[~rows.held_out]
    return bool(times.min() < times.max())


def _checksum(ids: Sequence[Sequence[str]], arrays: list[np.ndarray | None]) -> str:
    digest = hashlib.sha256(json.dumps([ids, [array is None for array in arrays]]).encode())
    for array in arrays:
        if array is not None:
            digest.update(array.data)
    return digest.hexdigest()
