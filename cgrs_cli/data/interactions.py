"""Who consumed what, and when: all that the rest of the program knows of a dataset."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cgrs_cli.data.groups.listed import ListedGroups


@dataclass(frozen=True)
class Description:
    """A dataset as `preprocess`, manifests and reports show it. Every field is plain JSON."""

    name: str
    synthetic: bool
    users: int
    items: int
    ratings: int
    density: float
    timed: bool
    dropped: dict[str, int]
    """Rows dropped or merged, by reason."""
    checksum: str
    """Of the ids, pairs, times and test marks: the same however the rows were ordered or spelt."""
    source_sha256: str | None
    """Of the archive or file that was read: it tells the editions of a release apart."""
    citation: str | None
    reading: str | None = None
    """How a user's own files were read, as a sentence. None for a built-in dataset."""
    rating_scale: list[float] | None = None
    """The lowest and the highest rating, where the dataset's scale is known."""
    ratings_checksum: str | None = None
    """Of the ratings. They settle no group or split, so results can be paired without them."""
    dated: bool = True
    """The times are dates. False where they are only an order, and where there are none."""
    categories_checksum: str | None = None

    @property
    def checksums(self) -> tuple[str | None, ...]:
        """Together, of all the prepared content that a method can read."""
        return self.checksum, self.ratings_checksum, self.categories_checksum


@dataclass(frozen=True)
class Interactions:
    """Distinct user-item pairs as compressed rows: user `u` has `items[indptr[u]:indptr[u + 1]]`.

    Users and items are numbered in the sorted order of their ids, and each user's items ascend, so
    nothing depends on the order of the input rows.
    """

    indptr: np.ndarray
    """int64, one more than there are users."""
    items: np.ndarray
    """int32, one a pair."""
    times: np.ndarray | None
    """int64 microseconds since 1970, one a pair; None where the data has no usable times."""
    held_out: np.ndarray | None
    """bool, one a pair: it came from the user's own test file. None without such a file."""
    user_ids: Sequence[str]
    item_ids: Sequence[str]
    titles: Sequence[str] | None
    """One an item, empty where it is unknown."""
    description: Description
    ratings: np.ndarray | None = None
    """float32, one a pair: its latest rating. None where the data has no ratings."""
    filtered: np.ndarray | None = None
    """Shape (pairs, 2): int32 user and item numbers of the pairs that `min_rating` dropped."""
    groups: ListedGroups | None = None
    """The groups of `groups.file`, or of a benchmark. Their members and items have numbers too."""
    removed_users: Sequence[str] = ()
    """The ids of the users whom a filter left with no pair."""
    dated: bool = True
    """The times are dates. False where they only put events in order, or there are none."""
    categories: Sequence[tuple[str, ...]] | None = None
    """For each item, the names of its categories, such as genres. None if no item has any."""
    unread_times: str | None = None
    """A question about an ignored column that looks like times, for whatever would use those."""
