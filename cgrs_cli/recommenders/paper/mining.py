"""Association and precedence mining: the Score for one user's profile, with all weights 1."""

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.model import MemberModel, MemberScores, Model
from cgrs_cli.recommenders.paper.largest_factor import heaviest_first
from cgrs_cli.recommenders.paper.score import factor_count, score
from cgrs_cli.recommenders.paper.statistics import HELD_BYTES, Counts, count, count_row


class Counting(Model):
    """What the methods of the paper share: the counts K, and the Score of a profile."""

    def __init__(self, statistics: str, top_factors: int | str) -> None:
        self.statistics, self.factors = statistics, factor_count(top_factors)

    def memory(self, users: int, items: int, pairs: int) -> int:
        return min(HELD_BYTES, 2 * items**2) + 30 * pairs

    def fit(self, train: Histories) -> None:
        self.counts = count(train, self.statistics)

    def score_unweighted(self, histories: Histories) -> MemberScores:
        """Each user's Scores or, with more than one factor, their logarithms."""
        weights, units = np.ones(len(histories.rows.values)), np.ones(histories.n_users)
        return MemberScores(self.score_profiles(histories.rows, weights, units))

    def score_profiles(self, items: Rows, weights: np.ndarray, units: np.ndarray) -> np.ndarray:
        """Every item's Score for each profile, whose weights are `weights / unit`."""
        scores = np.empty((len(units), len(self.counts.support)))
        if self.factors is None:
            items, weights = heaviest_first(items, weights, units)
        everything = np.arange(scores.shape[1], dtype=np.uint32)
        _score_profiles(self.counts, items, weights, units, self.factors, everything, scores)
        return scores

    def rounded(self, scores: np.ndarray) -> np.ndarray:
        """Let equal products tie, whichever way their logarithms were rounded."""
        return scores if self.factors is None else scores.round(9)

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        """K(item, pick)."""
        rows = [np.concatenate(count_row(self.counts, item))[picks] for item in items]
        return np.reshape(rows, (len(items), len(picks)))


class Mining(Counting, MemberModel):
    def score_histories(self, histories: Histories) -> MemberScores:
        scores = self.score_unweighted(histories).scores
        return MemberScores(scores if self.factors is None else np.exp(self.rounded(scores)))


class Association(Mining):
    def __init__(self, top_factors: int | str) -> None:
        super().__init__("association", top_factors)


class Precedence(Mining):
    def __init__(self, top_factors: int | str) -> None:
        super().__init__("precedence", top_factors)


@kernel
def _score_profiles(
    counts: Counts,
    items: Rows,
    weights: np.ndarray,
    units: np.ndarray,
    factors: int | None,
    columns: np.ndarray,
    out: np.ndarray,
) -> None:
    for row, unit in enumerate(units):
        start, stop = items.indptr[row], items.indptr[row + 1]
        scores = score(
            counts, items.values[start:stop], weights[start:stop], unit, factors, columns
        )
        for column in range(len(scores)):
            out[row, column] = scores[column]
