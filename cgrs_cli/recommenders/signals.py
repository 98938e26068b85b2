"""What `blend` knows of a user and an item: several simple models' opinions, on stable scales.

An opinion is given as a lift, over what popularity and the length of the history alone would
predict. That keeps its meaning the same from the inner split to the whole training data.
"""

import numpy as np
from scipy import linalg, sparse

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import generator
from cgrs_cli.compute.threads import slices, spread
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.ridge import Regression
from cgrs_cli.recommenders.statistics import companions_of, count_rows

_NICHE_RANKS = (4, 12, 40)
_MAINSTREAM_RANKS = (8, 24)
_WINDOW = 8
_RECENT = 5
_ERAS = 32


class Taste:
    """From who consumed what: three regressions, two low-rank models, and plain descriptions."""

    def __init__(self, train: Histories, modelled: int) -> None:
        self.histories = train.matrix()[:, :modelled]
        lengths = train.rows.lengths.clip(1).astype(np.float32)
        support = train.support[:modelled].astype(np.float32) + 1
        self.lengths, self.shares = lengths, support / len(train.rows.values)

        # Users count equally, however long their histories.
        mean_length = float(lengths[train.population].mean())
        weighted = (self.histories * np.sqrt(mean_length / lengths)[:, None]).tocsr()
        l2, regression = 3 * len(train.rows.values) ** 0.5, Regression(weighted)
        penalties = (l2, l2 / 4 + 3 * weighted.power(2).sum(axis=0))
        self.regressions = spread(regression.weights, penalties)
        del regression
        self.regressions.append(Regression(self.histories).weights(l2))

        rng, root = generator(train.seed, "low rank"), np.sqrt(support)
        niche = _principal_axes((weighted / root).tocsr(), max(_NICHE_RANKS), rng)
        mainstream = _principal_axes(weighted, max(_MAINSTREAM_RANKS), rng)
        self.low_rank = [
            (niche / root[:, None], niche.T * root, _NICHE_RANKS),
            (mainstream, mainstream.T, _MAINSTREAM_RANKS),
        ]

        fame, log_lengths = np.log(support / len(train.population)), np.log(lengths)
        mean_fame = self.histories @ fame / lengths
        fame_spread = np.sqrt((self.histories @ fame**2 / lengths - mean_fame**2).clip(0))
        audience = (log_lengths @ self.histories + np.log(mean_length)) / support
        self.of_users, self.of_items = [log_lengths, mean_fame, fame_spread], [fame, audience]

    def expected(self, users: np.ndarray) -> np.ndarray:
        return np.outer(self.lengths[users], self.shares)

    def signals(self, users: np.ndarray) -> list[np.ndarray]:
        histories, expected = self.histories[users], self.expected(users)
        opinions = [histories @ weights for weights in self.regressions]
        for encode, decode, ranks in self.low_rank:
            codes = histories @ encode
            opinions += [codes[:, :rank] @ decode[:rank] for rank in ranks]
        return [
            *(np.arcsinh(opinion / expected) for opinion in opinions),
            *(values[users, None] for values in self.of_users),
            *self.of_items,
        ]


class Timing:
    """From when: what is consumed close together, what comes next, and what was current."""

    def __init__(self, train: Histories, modelled: int) -> None:
        assert train.times is not None
        order = train.order(True, "timing")
        rows = Rows(train.rows.indptr, train.rows.values[order])
        lengths, places = rows.spread(rows.lengths), rows.places()
        position = np.arange(len(places))
        stops = position + np.minimum(lengths - places, _WINDOW + 1)
        companions = companions_of(
            train, rows, (position + 1).astype(np.uint32), stops.astype(np.uint32)
        )
        follows = np.empty((modelled, modelled), np.float32)

        def count(items: slice) -> None:
            follows[items] = count_rows(companions, items, train.n_items)[:, :modelled]

        spread(count, slices(modelled, 32))
        self.beside, self.follows = _as_shares(follows + follows.T), _as_shares(follows)

        def by_user(values: np.ndarray) -> sparse.csr_array:
            arrays = values.astype(np.float32), rows.values.astype(np.int32), rows.indptr
            return sparse.csr_array(arrays, shape=(train.n_users, train.n_items))[:, :modelled]

        recency = np.exp(np.maximum(places + 1 - lengths, -50) / _RECENT)
        self.recent = by_user(recency * lengths / rows.spread(rows.totals(recency)))
        self.histories = by_user(np.ones(len(places)))
        stage = by_user((places + 0.5) / lengths).sum(axis=0)
        self.stage = ((stage + 1) / (train.support[:modelled] + 2)).astype(np.float32)

        times = train.times[order]
        eras = np.searchsorted(np.quantile(times, np.arange(1, _ERAS) / _ERAS), times)
        self.user_eras = _cross(rows.spread(np.arange(train.n_users)), eras, train.n_users)
        self.current = _as_shares(_cross(rows.values, eras, train.n_items)[:modelled].T.copy())

    def signals(self, users: np.ndarray, expected: np.ndarray) -> list[np.ndarray]:
        opinions = [
            self.histories[users] @ self.beside,
            self.recent[users] @ self.follows,
            self.recent[users] @ self.beside,
            self.user_eras[users] @ self.current,
        ]
        return [*(np.log(0.1 + opinion / expected) for opinion in opinions), self.stage]


class Signals:
    def __init__(self, train: Histories, modelled: int) -> None:
        self.taste = Taste(train, modelled)
        self.timing = None if train.times is None else Timing(train, modelled)

    def of(self, users: np.ndarray) -> np.ndarray:
        """Signals by users by modelled items."""
        signals = self.taste.signals(users)
        if self.timing:
            signals += self.timing.signals(users, self.taste.expected(users))
        return np.stack(np.broadcast_arrays(*signals), dtype=np.float32)


def _principal_axes(matrix: sparse.csr_array, rank: int, rng: np.random.Generator) -> np.ndarray:
    """The leading right singular vectors, by a few rounds of subspace iteration."""
    basis = rng.standard_normal((matrix.shape[1], rank + 16), np.float32)
    for _ in range(5):
        basis = linalg.qr(matrix.T @ (matrix @ basis), mode="economic")[0]
    projected = matrix @ basis
    return np.ascontiguousarray(basis @ linalg.eigh(projected.T @ projected)[1][:, ::-1][:, :rank])


def _as_shares(counts: np.ndarray) -> np.ndarray:
    """Each row over its total, in place, with thinly observed rows shrunk towards 0."""
    counts /= counts.sum(axis=1, keepdims=True) + 4 * _WINDOW
    return counts


def _cross(owners: np.ndarray, eras: np.ndarray, n_owners: int) -> np.ndarray:
    counts = np.bincount(owners.astype(np.int64) * _ERAS + eras, minlength=n_owners * _ERAS)
    return counts.reshape(n_owners, _ERAS).astype(np.float32)
