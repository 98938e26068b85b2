"""Item-based nearest neighbours.

    sim(l, o) = K(l, o) / (√(S(l) × S(o)) + shrink)

An item's score is the sum of its similarities to those of its nearest neighbours that the user has.
"""

import numpy as np
from scipy import sparse

from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.model import MemberModel, MemberScores
from cgrs_cli.recommenders.paper.statistics import associates, count_rows


class ItemKnn(MemberModel):
    def __init__(self, neighbours: int, shrink: float) -> None:
        self.neighbours, self.shrink = neighbours, shrink

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 32 * items * min(self.neighbours, items) + 30 * pairs

    def fit(self, train: Histories) -> None:
        companions, n_items = associates(train), train.n_items
        norms = np.sqrt(train.support.clip(1))

        def nearest(targets: slice) -> sparse.csr_array:
            rows = []
            for target, together in enumerate(
                count_rows(companions, targets, n_items), targets.start
            ):
                together[target] = 0
                others = np.flatnonzero(together != 0)
                similarity = together[others] / (norms[others] * norms[target] + self.shrink)
                kept = _largest(similarity, self.neighbours)
                rows.append((similarity[kept].astype(np.float32), others[kept].astype(np.int32)))
            values, columns = map(np.concatenate, zip(*rows, strict=True))
            indptr = np.cumsum([0, *(len(row) for row, _ in rows)], dtype=np.int32)
            return sparse.csr_array((values, columns, indptr), shape=(len(rows), n_items))

        self.weights = sparse.vstack(parallel_map(nearest, slices(n_items, 32))).T.tocsr()

    def score_histories(self, histories: Histories) -> MemberScores:
        return MemberScores((histories.matrix() @ self.weights).toarray())

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        return self.weights[items][:, picks].toarray()


def _largest(values: np.ndarray, count: int) -> np.ndarray:
    """The places of the `count` largest. Of equal values the first win: the more popular items."""
    if len(values) <= count:
        return np.arange(len(values))
    bar = np.partition(values, -count)[-count]
    return np.concatenate([np.flatnonzero(values > bar), np.flatnonzero(values == bar)])[:count]
