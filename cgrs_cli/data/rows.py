"""Ratings as a file or the generator gives them: in any order, with pairs perhaps repeated."""

from dataclasses import dataclass, replace

import numpy as np


@dataclass(frozen=True)
class Ids:
    """A column of ids: row `r` has `names[codes[r]]`. Names are distinct and sorted."""

    codes: np.ndarray
    names: list[str]

    @classmethod
    def of(cls, codes: np.ndarray, names: list[str]) -> "Ids":
        """From names in any order, perhaps repeated."""
        order = np.array(sorted(range(len(names)), key=names.__getitem__))
        ordered = np.array(names, object)[order]
        is_new = np.concatenate([[True], ordered[1:] != ordered[:-1]])
        numbers = np.empty(len(names), np.int32)
        numbers[order] = np.cumsum(is_new) - 1
        return cls(numbers[codes], ordered[is_new].tolist())

    def followed_by(self, other: "Ids") -> "Ids":
        codes = np.concatenate([self.codes, other.codes + len(self.names)])
        return Ids.of(codes, self.names + other.names)

    def without_unused(self) -> "Ids":
        used = np.zeros(len(self.names), bool)
        used[self.codes] = True
        if used.all():
            return self
        numbers = np.cumsum(used, dtype=np.int32) - 1
        return Ids(numbers[self.codes], [self.names[at] for at in np.flatnonzero(used)])


@dataclass(frozen=True)
class RatingRows:
    users: Ids
    items: Ids
    ratings: np.ndarray | None = None
    times: np.ndarray | None = None
    """int64 microseconds since 1970."""
    held_out: np.ndarray | None = None
    reading: str | None = None
    """How the rows were read from their files, as sentences."""
    bad_rows: int = 0
    """How many rows the reader dropped."""
    dated: bool = True
    """The times are dates. Otherwise they are the file's numbers in millionths: only an order."""
    unread_times: str | None = None
    """A question about an ignored column that looks like times."""

    def __len__(self) -> int:
        return len(self.users.codes)

    def take(self, chosen: np.ndarray) -> "RatingRows":
        """The rows that a mask or a list of positions picks."""
        columns = {name: getattr(self, name) for name in ("ratings", "times", "held_out")}
        return replace(
            self,
            users=Ids(self.users.codes[chosen], self.users.names),
            items=Ids(self.items.codes[chosen], self.items.names),
            **{name: column[chosen] for name, column in columns.items() if column is not None},
        )

    def without_unused_ids(self) -> "RatingRows":
        return replace(self, users=self.users.without_unused(), items=self.items.without_unused())
