"""Item-based nearest neighbours.

    sim(l, o) = K(l, o) / (√(S(l) × S(o)) + shrink)

An item's score is the sum of its similarities to those of its nearest neighbours that the user has.
Where only liked items are relevant, only they count, both in K and S and in a user's history.
"""

import numpy as np
from scipy import sparse

from cgrs_cli.compute.heaps import heapify, is_before, sink
from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.model import MemberModel, MemberScores
from cgrs_cli.recommenders.paper.statistics import Companions, associates, tally

_PIECES = 256


class ItemKnn(MemberModel):
    def __init__(self, neighbours: int, shrink: float) -> None:
        self.neighbours, self.shrink = neighbours, shrink

    def memory(self, users: int, items: int, pairs: int) -> int:
        return 32 * items * min(self.neighbours, items) + 30 * pairs

    def fit(self, train: Histories) -> None:
        liked = train if train.goal.like is None else train.keep(train.liked)
        companions, n_items = associates(liked), train.n_items
        norms, count = np.sqrt(liked.support.clip(1)), min(self.neighbours, n_items)

        def nearest(targets: slice) -> sparse.csr_array:
            shape = targets.stop - targets.start, count
            similarities, neighbours = np.zeros(shape), np.zeros(shape, np.int32)
            _nearest(companions, norms, float(self.shrink), targets.start, similarities, neighbours)
            found = similarities > 0
            indptr = np.append(0, found.sum(axis=1).cumsum()).astype(np.int32)
            arrays = similarities[found].astype(np.float32), neighbours[found], indptr
            return sparse.csr_array(arrays, shape=(len(found), n_items))

        pieces = slices(n_items, max(64, n_items // _PIECES))
        self.weights = sparse.vstack(parallel_map(nearest, pieces)).T.tocsr()

    def score_histories(self, histories: Histories) -> MemberScores:
        scores = histories.matrix(histories.liked) @ self.weights
        scores.data = scores.data.astype(float)  # Cheaper now than once it is dense.
        return MemberScores(scores.toarray())

    def evidence(self, items: np.ndarray, picks: np.ndarray) -> np.ndarray:
        return self.weights[items][:, picks].toarray()


@kernel
def _nearest(
    companions: Companions,
    norms: np.ndarray,
    shrink: float,
    first: int,
    similarities: np.ndarray,
    neighbours: np.ndarray,
) -> None:
    """Fill a row of the last two arrays for each item from `first` on. Spare places stay 0.

    Of equally similar neighbours, the more popular win.
    """
    together, others = np.zeros(len(norms), np.uint32), np.empty(len(norms) + 1, np.uint32)
    for row in range(len(neighbours)):
        target, best, chosen, seen = first + row, similarities[row], neighbours[row], 0
        for other in others[: _count_together(companions, target, together, others)]:
            similarity = together[other] / (norms[other] * norms[target] + shrink)
            together[other] = 0
            if other == target:
                continue
            if seen < len(best):
                best[seen], chosen[seen] = similarity, other
                seen += 1
                if seen == len(best):
                    heapify(best, chosen)
            elif is_before(best[0], chosen[0], similarity, other):
                best[0], chosen[0] = similarity, other
                sink(best, chosen, np.int64(0))


@kernel
def _count_together(
    companions: Companions, item: int, together: np.ndarray, others: np.ndarray
) -> int:
    """Count K(item, ·) into `together`, list where it is not 0 in `others`, and say how many.

    The time follows the histories of the item's users, however large the catalogue is.
    """
    stretches = companions.stretches[companions.indptr[item] : companions.indptr[item + 1]]
    pairs = found = 0
    for entry in range(len(stretches)):
        pairs += stretches[entry, 1] - stretches[entry, 0]
    if pairs > len(together):
        tally(companions, item, together)
        for other in range(len(together)):
            others[found] = other
            found += together[other] > 0
        return found
    for entry in range(len(stretches)):
        for other in companions.items[stretches[entry, 0] : stretches[entry, 1]]:
            others[found] = other
            found += together[other] == 0
            together[other] += 1
    return found
