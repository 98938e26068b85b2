"""From a rank, or from a model's own probability, to the chance that calibration showed."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.conformal.guarantees import COVERAGE, GUARANTEES
from cgrs_cli.conformal.orders import Order
from cgrs_cli.evaluation.calibration import Orders, ScoredBatch

CHANCE = GUARANTEES["precision"]
"""Its order is by the model's own chance of relevance, where there is one."""
FEWEST_GROUPS = 10
"""With fewer independent calibration groups than this, no chance is given."""
_RANKS_KEPT = 120
_FIRST_BIN = 200
"""Candidates in the bin of the highest scores. Each next bin is larger."""
_BINS = 30
_FLOOR = -1e200
"""Stands for a score of minus infinity, so that scores can be averaged."""


class Outcomes(NamedTuple):
    """The scores of some groups' candidates. Below the first ranks, one stands for many."""

    scores: np.ndarray
    counts: np.ndarray
    """Beside `scores`: for how many candidates each stands."""
    relevant: np.ndarray
    """The scores of the relevant ones."""

    @classmethod
    def of(cls, batch: ScoredBatch) -> "Outcomes":
        order, relevant = _order(batch.orders), batch.truth.relevant
        ends = np.unique(np.geomspace(1, order.scores.shape[1], _RANKS_KEPT).round().astype(int))
        counts = np.diff(ends, prepend=0)
        ranks = ends - counts // 2
        if order.by_rank:
            candidates = np.count_nonzero(~np.isnan(order.scores), axis=1, keepdims=True)
            scores = np.where(ranks <= candidates, -ranks, np.nan)
        else:
            scores = -np.sort(-order.scores)[:, ranks - 1]
        real = ~np.isnan(scores)
        return cls(
            scores[real], np.broadcast_to(counts, real.shape)[real], order.pairs(relevant).scores
        )


class ChanceCurve(NamedTuple):
    """An isotonic regression of relevance on the score."""

    scores: np.ndarray
    chances: np.ndarray

    @classmethod
    def fitted(cls, parts: Sequence[Outcomes]) -> "ChanceCurve":
        from scipy.optimize import isotonic_regression

        if not sum(len(part.scores) for part in parts):
            return cls(np.empty(0), np.empty(0))
        scores, counts, relevant = (
            np.concatenate(column).clip(_FLOOR) for column in zip(*parts, strict=True)
        )
        falling = np.argsort(-scores)
        reached = counts[falling].cumsum()
        sizes = np.geomspace(min(_FIRST_BIN, reached[-1]), reached[-1], _BINS)
        floors = np.unique(scores[falling][reached.searchsorted(sizes - 0.5)])

        def per_bin(values: np.ndarray, weights: np.ndarray | None) -> np.ndarray:
            return np.bincount(floors[1:].searchsorted(values, "right"), weights, len(floors))

        candidates = per_bin(scores, counts)
        rates = (per_bin(relevant, None) / candidates).clip(max=1)
        centres = per_bin(scores, scores * counts) / candidates
        return cls(centres, isotonic_regression(rates, weights=candidates).x)

    def stretched(self, times: float) -> "ChanceCurve":
        """For so many times as many items as were seen, each a new try at the same odds."""
        return self._replace(chances=1 - (1 - self.chances) ** times)

    def at(self, orders: Orders, items: Rows) -> np.ndarray:
        """Beside `items.values`, where row `g` holds some candidates of group `g`; or NaN."""
        if not len(self.scores):
            return np.full(len(items.values), np.nan)
        scores = _order(orders).pairs(items).scores
        return np.interp(scores.clip(_FLOOR), self.scores, self.chances).round(6)


def _order(orders: Orders) -> Order:
    """The model's probability of relevance if it has one, or else the rank.

    A method's own scores run higher for some groups than for others, which would skew chances.
    """
    order = orders[CHANCE.name]
    return order._replace(by_rank=order.scores is orders[COVERAGE.name].scores)
