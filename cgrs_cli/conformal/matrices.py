"""Guarantees for anyone who has only a matrix of scores and a matrix of what was relevant."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive_many, generator
from cgrs_cli.conformal.guarantees import GUARANTEES, USUAL_MAX_LENGTH, Guarantee
from cgrs_cli.conformal.orders import Order
from cgrs_cli.conformal.probabilities import Probabilities
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.conformal.sample import Placed, Sample
from cgrs_cli.conformal.strata import Strata
from cgrs_cli.conformal.truth import Truth
from cgrs_cli.errors import UsageError, suggest


@dataclass(frozen=True)
class MatrixRule:
    """A rule at one ε, which cuts lists from new scores of the kind that calibrated it."""

    rule: Rule
    strata: list[object] | None
    max_length: int
    from_probabilities: bool
    ties: np.random.Generator
    """Every call draws new keys. With the same ones, a random cut would always fall one way."""

    @property
    def sentence(self) -> str:
        return self.rule.sentence()

    @property
    def threshold(self) -> float | dict[object, float]:
        """The least score in a list, or that of each stratum. A cut by rank is minus the rank."""
        scores = self.rule.thresholds.scores.ravel().tolist()
        return scores[0] if self.strata is None else dict(zip(self.strata, scores, strict=True))

    def lists(self, scores: ArrayLike, strata: ArrayLike | None = None) -> list[np.ndarray]:
        """For each group of `scores`, the columns of the items in its list, best first."""
        values = _array(scores, "scores")
        if (values.ndim == 3) != self.from_probabilities:
            raise UsageError(
                f"the rule was calibrated on scores with other axes than {values.shape}"
            )
        if (strata is None) != (self.strata is None):
            raise UsageError("give strata both to calibrate and to lists, or to neither")
        seeds = self.ties.integers(2**64, size=len(values), dtype=np.uint64)
        order = _order(self.rule.guarantee, values, seeds, self.max_length)
        return self.rule.lists(order, strata=_numbers(strata, self.strata, len(values)))


def calibrate(
    scores: ArrayLike,
    relevant: ArrayLike,
    guarantee: str = "coverage",
    epsilon: float = 0.1,
    *,
    delta: float | None = None,
    strata: ArrayLike | None = None,
    members: ArrayLike | None = None,
    max_length: int = USUAL_MAX_LENGTH,
    seed: int = 0,
) -> MatrixRule:
    """Calibrate a guarantee on groups that the model was not fitted to.

    The promise is about new groups that are drawn as these were.

    - `scores` has shape (groups, items), higher for better, or (groups, members, items) for the
      members' probabilities. NaN marks an item that is no candidate.
    - `relevant` has shape (groups, items), or (groups, members, items) for each member's own,
      with smaller groups padded by zeros. It is above 0 where relevant, and may be SciPy sparse.
      Without an axis of members, `hit` and `member-coverage` take each row as one person.
    - With `delta`, the promise holds with probability 1 − δ over the calibration groups.
    - `strata`, of shape (groups,), labels groups that are to be calibrated apart. Give `lists` the
      labels of the new groups too.
    - `members`, of shape (groups, members), names the people in groups that share some. Without
      it, the groups are taken to share no member.
    - `max_length` is the longest list of `precision`, and `seed` breaks ties between scores.
    """
    if guarantee not in GUARANTEES:
        raise UsageError(f"unknown guarantee '{guarantee}'; {suggest(guarantee, GUARANTEES)}")
    if not 0 < epsilon < 1 or not (delta is None or 0 < delta < 1) or max_length < 1:
        raise UsageError("epsilon and delta should lie between 0 and 1, and max_length above 0")
    values, chosen = _array(scores, "scores"), GUARANTEES[guarantee]
    seeds = derive_many(len(values), seed, "calibration")
    order = _order(chosen, values, seeds, max_length)
    wanted = _array(relevant, "relevant")
    if chosen.about_members and wanted.ndim == 2 and (values.ndim == 3 or members is not None):
        raise UsageError(
            f"{guarantee} is about members, so relevant needs the shape (groups, members, items)"
        )
    truth = _truth(wanted, ~np.isnan(order.scores), members)
    labels = None if strata is None else np.unique(np.asarray(strata)).tolist()
    parts = Strata(_numbers(strata, labels, len(values)), len(labels or [0]))
    sample = Sample(Placed.of(chosen, order, truth), truth, seeds)
    rule = Rule.calibrate(chosen, sample, [epsilon], delta, parts, exchangeable=True)
    return MatrixRule(rule, labels, max_length, values.ndim == 3, generator(seed, "lists"))


def _array(given: ArrayLike, name: str) -> np.ndarray:
    values = np.ascontiguousarray(given.toarray() if hasattr(given, "toarray") else given, float)
    if values.ndim not in (2, 3) or not values.size:
        raise UsageError(
            f"{name} should have the shape (groups, items) or (groups, members, items), "
            f"not {values.shape}"
        )
    return values


def _order(guarantee: Guarantee, scores: np.ndarray, seeds: np.ndarray, max_length: int) -> Order:
    if scores.ndim == 2:
        return guarantee.order(scores, seeds, None, max_length)
    if ((scores < 0) | (scores > 1)).any():
        raise UsageError("scores with an axis of members should be probabilities, from 0 to 1")
    n_groups, size, n_items = scores.shape
    rows = Rows.of_lengths([size] * n_groups, np.arange(n_groups * size))
    table = np.nan_to_num(scores).reshape(-1, n_items)
    probabilities = Probabilities.of(table, rows, ~np.isnan(scores).any(axis=1))
    return guarantee.order(probabilities.share_of_relevant(), seeds, probabilities, max_length)


def _truth(relevant: np.ndarray, candidates: np.ndarray, members: ArrayLike | None) -> Truth:
    if (len(relevant), relevant.shape[-1]) != candidates.shape:
        raise UsageError(
            f"relevant has the shape {relevant.shape}, but the scores are of "
            f"{len(candidates)} groups and {candidates.shape[1]} items"
        )
    own = (relevant > 0).reshape(len(relevant), -1, relevant.shape[-1]) & candidates[:, None]
    people = np.arange(own[..., 0].size).reshape(own.shape[:2])
    if members is not None:
        named = np.asarray(members)
        if named.ndim != 2 or len(named) != len(own) or own.shape[1] not in (1, named.shape[1]):
            raise UsageError(f"members should have the shape (groups, members), not {named.shape}")
        people = np.unique(named, return_inverse=True)[1].reshape(named.shape)
        own = np.broadcast_to(own, (*people.shape, own.shape[2]))
    anyone = own.any(axis=1)
    groups, _, items = own.nonzero()
    return Truth(
        Rows.of_lengths(anyone.sum(axis=1), anyone.nonzero()[1]),
        Rows.of_lengths([people.shape[1]] * len(people), people.ravel()),
        Rows.of_lengths(own.sum(axis=2).ravel(), anyone.cumsum(axis=1)[groups, items] - 1),
    )


def _numbers(strata: ArrayLike | None, labels: list[object] | None, groups: int) -> np.ndarray:
    if labels is None:
        return np.zeros(groups, int)
    given, numbers = np.asarray(strata), {label: at for at, label in enumerate(labels)}
    if given.shape != (groups,):
        raise UsageError(f"strata should have the shape ({groups},), not {given.shape}")
    if unknown := [label for label in given.tolist() if label not in numbers]:
        raise UsageError(f"no calibration group is in the stratum {unknown[0]!r}")
    return np.array([numbers[label] for label in given.tolist()])
