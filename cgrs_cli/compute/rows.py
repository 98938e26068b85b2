"""Ragged arrays: users' items, groups' members, profiles."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

import numpy as np


class Rows(NamedTuple):
    """Row `r` is `values[indptr[r]:indptr[r + 1]]`."""

    indptr: np.ndarray
    """int64."""
    values: np.ndarray
    """uint32, which spares kernels the check for negative indices."""

    @classmethod
    def of_lengths(cls, lengths: np.ndarray | Sequence[int], values: np.ndarray) -> "Rows":
        indptr = np.concatenate([[0], np.cumsum(lengths, dtype=np.int64)])
        return cls(indptr, np.ascontiguousarray(values, np.uint32))

    @classmethod
    def of_lists(cls, lists: Sequence[Sequence[int]]) -> "Rows":
        return cls.of_lengths([len(row) for row in lists], np.concatenate([[], *lists]))

    @classmethod
    def concatenate(cls, parts: Sequence["Rows"]) -> "Rows":
        """The rows of all the parts, one part after another."""
        if not parts:
            return cls.of_lists([])
        lengths = np.concatenate([part.lengths for part in parts])
        return cls.of_lengths(lengths, np.concatenate([part.values for part in parts]))

    @property
    def lengths(self) -> np.ndarray:
        return self.indptr[1:] - self.indptr[:-1]

    def row(self, index: int) -> np.ndarray:
        return self.values[self.indptr[index] : self.indptr[index + 1]]

    def repeat(self, per_row: np.ndarray) -> np.ndarray:
        """One entry a row, repeated to one a value."""
        return np.repeat(per_row, self.lengths, axis=0)

    def owners(self) -> np.ndarray:
        """Each value's row."""
        return self.repeat(np.arange(len(self.indptr) - 1))

    def pair_codes(self) -> np.ndarray:
        """Each (row, value) pair as one int64, which sorts by row and then by value."""
        return self.owners() << 32 | self.values

    def places(self) -> np.ndarray:
        """Each value's place within its row, from 0."""
        return np.arange(len(self.values)) - self.repeat(self.indptr[:-1])

    def totals(self, per_value: np.ndarray) -> np.ndarray:
        """One entry a value, summed to one a row. An empty row sums to 0."""
        filled = self.lengths > 0
        sums = np.add.reduceat(per_value, self.indptr[:-1][filled])
        totals = np.zeros(len(filled), sums.dtype)
        totals[filled] = sums
        return totals

    def keep(self, mask: np.ndarray) -> "Rows":
        """The same rows with only the values that `mask` marks."""
        return Rows.of_lengths(self.totals(mask), self.values[mask])

    def positions(self, rows: np.ndarray) -> np.ndarray:
        """Where in `values` the given rows lie, one after another."""
        starts, lengths = self.indptr[rows], self.indptr[rows + 1] - self.indptr[rows]
        return np.arange(lengths.sum()) + np.repeat(starts - np.cumsum(lengths) + lengths, lengths)

    def take(self, rows: np.ndarray) -> "Rows":
        lengths = self.indptr[rows + 1] - self.indptr[rows]
        return Rows.of_lengths(lengths, self.values[self.positions(rows)])

    def span(self, rows: slice) -> slice:
        """Where in `values` some consecutive rows lie."""
        return slice(int(self.indptr[rows.start]), int(self.indptr[rows.stop]))

    def part(self, rows: slice) -> "Rows":
        """Some consecutive rows, sharing their values with these."""
        span = self.span(rows)
        return Rows(self.indptr[rows.start : rows.stop + 1] - span.start, self.values[span])

    def trimmed(self) -> "Rows":
        """Without the spare room that a kernel left at the end of `values`."""
        return Rows(self.indptr, self.values[: self.indptr[-1]])

    def join(self, groups: "Rows") -> "Rows":
        """A row for each row of `groups`: the rows here that it names, one after another."""
        taken = self.take(groups.values)
        return Rows(taken.indptr[groups.indptr], taken.values)


def floor_share(share: float, counts: np.ndarray) -> np.ndarray:
    """⌊share × counts⌋ for the decimal as it was typed, which floating point can miss.

    >>> int(0.29 * 100), int(floor_share(0.29, np.array(100)))
    (28, 29)
    """
    exact = Fraction(share).limit_denominator(10**9)
    return counts.astype(np.int64) * exact.numerator // exact.denominator


def ceil_share(share: float, counts: np.ndarray) -> np.ndarray:
    """⌈share × counts⌉, as exact as `floor_share`."""
    return -floor_share(share, -counts)
