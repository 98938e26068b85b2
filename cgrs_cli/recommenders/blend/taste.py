"""Signals from who consumed what: regressions, neighbours, low-rank models, and descriptions."""

import numpy as np
from scipy import sparse

from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.baselines.products import times
from cgrs_cli.recommenders.baselines.ridge import Regression, Solution
from cgrs_cli.recommenders.blend.low_rank import principal_axes
from cgrs_cli.recommenders.blend.neighbours import Sequences
from cgrs_cli.recommenders.blend.readings import Readings

_NICHE_RANKS = (4, 12, 40)
_MAINSTREAM_RANKS = (8, 24)
_REACH = 50
"""Two items of a history are neighbours within this many places, which bounds the work."""


class Taste:
    def __init__(self, train: Histories, regressed: int, sequences: Sequences) -> None:
        matrix, lengths = train.matrix(), train.rows.lengths.clip(1)
        # Users count equally, however long their histories.
        weighted = train.matrix(train.rows.repeat(np.sqrt(lengths.mean() / lengths)))
        self.l2 = 3 * len(train.rows.values) ** 0.5
        head = weighted[:, :regressed]
        regression, penalties = Regression(head), self.l2 / 4 + 3 * head.power(2).sum(axis=0)
        self.regressions = [regression.solve(l2) for l2 in (self.l2, penalties)]
        del regression, head
        self.regressions.append(Regression(matrix[:, :regressed]).solve(self.l2 / 2))
        self.neighbours = sequences.neighbours(np.ones(_REACH), np.ones(_REACH))

        root = np.sqrt(train.support + 1, dtype=np.float32)
        balanced = train.matrix(weighted.data / root[train.rows.values])
        niche, mainstream = parallel_map(
            lambda job: principal_axes(job[0], max(job[1]), generator(train.seed, "low rank")),
            [(balanced, _NICHE_RANKS), (weighted, _MAINSTREAM_RANKS)],
        )
        self.low_rank = [
            (niche / root[:, None], np.ascontiguousarray(niche.T * root), _NICHE_RANKS),
            (mainstream, np.ascontiguousarray(mainstream.T), _MAINSTREAM_RANKS),
        ]

        self.log_popularity = np.log((train.support + 0.5) / train.n_users).astype(np.float32)
        traits = np.log(lengths), matrix @ self.log_popularity / lengths
        audience = [(trait @ matrix + trait.mean()) / (train.support + 1) for trait in traits]
        self.of_items = [*audience, np.arange(train.n_items) < regressed]

    def read(self, users: Histories) -> Readings:
        """The first two shares are those of EASE and of the neighbours."""
        lengths = users.rows.lengths.clip(1)
        even = users.matrix(users.rows.repeat(1 / lengths))
        first, *others = (regressed_shares(solution, even) for solution in self.regressions)
        shares = [first, times(even, self.neighbours), *others]
        for encode, decode, ranks in self.low_rank:
            codes = times(even, encode)
            shares += [codes[:, :rank] @ decode[:rank] for rank in ranks]
        mean = even @ self.log_popularity
        spread = np.sqrt((even @ self.log_popularity.astype(float) ** 2 - mean**2).clip(0) + 0.01)
        mean[users.rows.lengths == 0] = self.log_popularity[:100].mean()
        return Readings(shares, of_users=[np.log(lengths), mean, spread])


def regressed_scores(solution: Solution, histories: sparse.csr_array) -> np.ndarray:
    """Shape (users, items): x B, with 0 for the user's own items and for those outside B."""
    scores, found = np.zeros(histories.shape, np.float32), solution.scores(histories)
    scores[:, : found.shape[1]] = found
    scores[np.arange(len(scores)).repeat(np.diff(histories.indptr)), histories.indices] = 0
    return scores


def regressed_shares(solution: Solution, histories: sparse.csr_array) -> np.ndarray:
    """Those scores over their total size.

    A regression has learnt that its own users lack the items that they lack, which shrinks all of
    a user's scores by one factor. That cancels here, so a guest reads like a user of the data.
    """
    scores = regressed_scores(solution, histories)
    scores /= np.abs(scores).sum(axis=1, keepdims=True) + np.float32(0.01)
    return scores
