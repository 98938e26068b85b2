"""Means, 95% intervals and tests for groups that share members.

The unit that is sampled is the user, so neither groups nor repeats are independent. Two groups
covary in proportion to the members that they share, in whichever repeats they were drawn.
The variance of a mean adds up three parts:

1. each distinct group's own variance;
2. the covariances, estimated by the method of moments (Haseman–Elston regression, or MINQUE(0)).
   Unlike a plain cluster-robust sum, this stays unbiased where most groups overlap;
3. whatever the repeats' means vary beyond that, since each repeat fits its own model.

Residuals are taken within each half of each repeat, since a half has its own users and its own
thresholds. Degrees of freedom are Satterthwaite's. `benchmarks/intervals.py` measures the result.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import stdtr, stdtrit

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.threads import slices

ALPHA = 0.05
_PRODUCTS_AT_ONCE = 20_000_000
_PROBES = 32
_TINY = 1e-300


class Estimate(NamedTuple):
    """Each field has the shape of one group's values. With too little to go on, `error` is NaN."""

    mean: np.ndarray
    error: np.ndarray
    """The standard error."""
    freedom: np.ndarray
    groups: np.ndarray

    @property
    def margin(self) -> np.ndarray:
        """Half the width of the 95% interval."""
        return self.error * stdtrit(self.freedom, 1 - ALPHA / 2)

    @property
    def p_value(self) -> np.ndarray:
        """Two-sided, against a mean of 0. For paired differences, that is the paired test."""
        with np.errstate(invalid="ignore", divide="ignore"):
            t = np.where((self.mean == 0) & (self.error == 0), 0, self.mean / self.error)
        return 2 * stdtr(self.freedom, -np.abs(t))


class Design:
    """Who is in which group. It serves every table of values that was measured on those groups.

    `members` has a row for each group of each repeat. `repeat` and `half` have shape (groups,).
    In a walk through time, each cut takes the place of a repeat.
    """

    def __init__(self, members: Rows, repeat: np.ndarray, half: np.ndarray) -> None:
        self._repeat = _numbered(repeat)
        self._stratum = _numbered(self._repeat * (half.max() + 1) + half)
        self._strata = _summing(self._stratum)
        self._repeats = _summing(self._repeat[np.unique(self._stratum, return_index=True)[1]])
        users = _numbered(members.values)
        self._together = _Overlap(members.indptr, users, self._strata)
        self._apart = self._together
        if self._repeat.any():  # As if each repeat had users of its own.
            users = _numbered(members.repeat(self._repeat) * (users.max() + 1) + users)
            self._apart = _Overlap(members.indptr, users, self._strata)

    def means(self, values: np.ndarray) -> np.ndarray:
        """The mean of the repeats' means.

        Here and below, `values` has shape (groups, ...), and NaN marks one that does not count.
        """
        known = ~np.isnan(table := values.reshape(len(values), -1))
        sums, counts = (
            self._repeats @ (self._strata @ t) for t in (np.where(known, table, 0), known)
        )
        return column_means(sums / np.where(counts, counts, np.nan)).reshape(values.shape[1:])

    def estimate(self, values: np.ndarray, thresholds: np.ndarray | float = 0) -> Estimate:
        """`thresholds` is the `threshold_error` of values that hang on calibrated thresholds."""
        residuals, of_repeats, groups, most_freedom = self._centre(values)
        residuals += np.broadcast_to(thresholds, values.shape).reshape(residuals.shape)
        mean, repeats = column_means(of_repeats), np.sum(~np.isnan(of_repeats), axis=0)
        variance, doubt = self._together.variance(residuals)
        with np.errstate(invalid="ignore", divide="ignore"):
            if len(of_repeats) > 1:
                seen = column_means((of_repeats - mean) ** 2) / (repeats - 1)
                expected = (repeats * self._apart.variance(residuals)[0] - variance) / (repeats - 1)
                beyond = np.nan_to_num(seen - expected.clip(min=0)).clip(min=0)
                variance, doubt = variance + beyond, doubt + beyond**2 / (repeats - 1).clip(min=1)
            freedom = np.fmin(variance**2 / doubt, most_freedom).clip(min=1)
        error = np.where(most_freedom > 0, np.sqrt(variance), np.nan)
        return Estimate(
            *(each.reshape(values.shape[1:]) for each in (mean, error, freedom, groups))
        )

    def threshold_error(self, losses: np.ndarray, slopes: np.ndarray) -> np.ndarray:
        """What each group adds to the error of a mean length by calibrating (the delta method).

        Groups whose `losses` run high by chance give the thresholds of a lower ε, and `slopes`
        says how the mean length changes with ε.
        """
        return -slopes * self._centre(losses).residuals.reshape(losses.shape)

    def _centre(self, values: np.ndarray) -> "_Centred":
        known = ~np.isnan(values := values.reshape(len(values), -1))
        values = np.where(known, values, 0.0)
        counts, sums = self._strata @ known.astype(float), self._strata @ values
        in_repeats, groups = self._repeats @ counts, counts.sum(axis=0)
        freedom = groups - np.count_nonzero(counts, axis=0)
        # `_Overlap` makes up for centring all the groups. Centring only some of them costs more.
        centring = np.sqrt(groups / freedom.clip(min=1) * (1 - len(counts) / len(values)))
        weights = centring / (in_repeats * np.count_nonzero(in_repeats, axis=0)).clip(min=1)
        values -= (sums / counts.clip(min=1))[self._stratum]
        values *= known * weights[self._repeat]
        of_repeats = self._repeats @ sums / np.where(in_repeats, in_repeats, np.nan)
        return _Centred(values, of_repeats, groups.astype(int), freedom)


class _Centred(NamedTuple):
    residuals: np.ndarray
    """Shape (groups, columns): what each group adds to the error of each mean."""
    of_repeats: np.ndarray
    """Shape (repeats, columns): their means."""
    groups: np.ndarray
    freedom: np.ndarray


class _Overlap:
    """The variance of a sum of residuals, from two sums of squares: by group and by user.

    Let each distinct group have an effect of its own, and each user one on all their groups. The
    expectations of both sums, and the variance that is sought, are linear in the variances of
    those two effects, with factors that depend only on who is in which group.
    """

    def __init__(self, indptr: np.ndarray, users: np.ndarray, strata: sparse.csr_array) -> None:
        sizes = np.diff(indptr)
        marks = np.random.default_rng(0).integers(2**64, size=users.max() + 1, dtype=np.uint64)
        _, firsts, group = np.unique(
            np.add.reduceat(marks[users], indptr[:-1]), return_index=True, return_inverse=True
        )
        by_user = sparse.csr_array((np.repeat(sizes**-0.5, sizes), users, indptr))
        self._by_group, self._by_user = _summing(group), by_user[firsts].T.tocsr()
        self._by_user_squared = self._by_user.power(2)

        effects = self._by_group, by_user.T.tocsr()
        own, mixed, shared = _centred_norms(effects, strata)
        wanted = [np.sum(effect.sum(axis=1) ** 2) for effect in effects]
        # Where no member is shared, the two sums are one, and any solution serves.
        self._weights = np.linalg.lstsq([[own, mixed], [mixed, shared]], wanted, rcond=1e-10)[0]
        self._unshared = wanted[0] / own if own > 1e-9 else np.nan
        self._per_cluster = _concentration(by_user, strata)

    def variance(self, residuals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each has shape (columns,): the variance, and half the variance of that estimate."""
        totals = self._by_group @ residuals
        squares = totals**2
        pairs = (self._by_user @ totals) ** 2 - self._by_user_squared @ squares
        own, shared, squared = self._weights.sum(), self._weights[1], _total(squares)
        least = self._unshared * squared
        excess = (own * squared + shared * _total(pairs) - least).clip(min=0)
        # Half a sum of squared terms is half their variance, from above. The users' terms matter
        # as far as they add to the variance, and in a cluster of users they rise and fall together.
        of_groups = own**2 * _total(squares**2) / 2
        of_users = shared**2 * _total(pairs**2) / 2 * excess / (least + excess).clip(min=_TINY)
        return least + excess, of_groups + of_users + excess**2 * self._per_cluster


def _concentration(by_user: sparse.csr_array, strata: sparse.csr_array) -> float:
    """One over the number of independent clusters of users: tr N⁴ / (tr N²)², by random probes.

    N holds the members that each pair of groups shares, centred within the strata.
    """

    sizes, of_groups = strata.sum(axis=1)[:, None], strata.T

    def centred(table: np.ndarray) -> np.ndarray:
        return table - of_groups @ (strata @ table / sizes)

    probes = centred(np.random.default_rng(0).normal(size=(by_user.shape[0], _PROBES)))
    once = centred(by_user @ (by_user.T @ probes))
    twice = centred(by_user @ (by_user.T @ once))
    return _PROBES * np.sum(twice**2) / max(np.sum(once**2) ** 2, _TINY)


def _centred_norms(pair: Sequence[sparse.csr_array], strata: sparse.csr_array) -> list[float]:
    """‖x P yᵀ‖² for (x, x), (x, y) and (y, y), where P centres each stratum.

    `x` and `y` have a column for each group.
    """
    scaled = strata.T.multiply(strata.sum(axis=1) ** -0.5).tocsr()
    once = [x.T @ (x @ scaled) for x in pair]
    twice = [(scaled.T @ each).toarray() for each in once]
    return [
        _norm(pair[a], pair[b]) - 2 * once[a].multiply(once[b]).sum() + np.vdot(twice[a], twice[b])
        for a, b in ((0, 0), (0, 1), (1, 1))
    ]


def _norm(x: sparse.csr_array, y: sparse.csr_array) -> float:
    """‖x yᵀ‖², a few rows at a time."""
    right = y.T.tocsr()
    products = np.diff(right.indptr)[x.indices].sum()
    step = max(1, x.shape[0] * _PRODUCTS_AT_ONCE // products)
    parts = [x] if step >= x.shape[0] else (x[rows] for rows in slices(x.shape[0], step))
    return sum(np.sum((part @ right).data ** 2) for part in parts)


def _numbered(labels: np.ndarray) -> np.ndarray:
    return np.unique(labels, return_inverse=True)[1]


def _summing(numbers: np.ndarray) -> sparse.csr_array:
    """The matrix that adds up the rows with the same number."""
    return sparse.csr_array((np.ones(len(numbers)), (numbers, np.arange(len(numbers)))))


def column_means(table: np.ndarray) -> np.ndarray:
    """Passing over NaN, and NaN where nothing else is left."""
    counts = np.sum(~np.isnan(table), axis=0)
    return _total(np.nan_to_num(table)) / np.where(counts, counts, np.nan)


def _total(table: np.ndarray) -> np.ndarray:
    """Row after row, so that a column's last bits do not depend on its neighbours."""
    return table.cumsum(axis=0)[-1] if table.shape[1] == 1 else np.ascontiguousarray(table).sum(0)


def slopes(means: np.ndarray, epsilons: Sequence[float]) -> np.ndarray:
    """How a mean length changes with ε, at the ascending `epsilons` of the last axis.

    Differences are taken in log(1 + length) and logit(ε), where the curve is nearly straight.
    """
    levels = np.array(epsilons)
    if len(levels) < 2:
        return np.full(means.shape, np.nan)
    gradient = np.gradient(np.log1p(means), np.log(levels / (1 - levels)), axis=-1)
    return gradient * (1 + means) / (levels * (1 - levels))
