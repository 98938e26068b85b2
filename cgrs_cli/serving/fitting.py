"""One model for both the named members and the groups that calibrate it.

Items are held out from a pool of calibration users, never from the members. The users fall into a
few fixed pools, and the first without a member serves, so that a few fits answer every question.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from cgrs_cli.compute.seeds import derive, generator
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.conformal.calibration import Calibration
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.evaluation.panel import Relevant, calibrate
from cgrs_cli.evaluation.ranks import rank
from cgrs_cli.protocol.sampling import sample_groups
from cgrs_cli.protocol.settings import SplitSettings
from cgrs_cli.protocol.split import Split, divide, training_mask, whole_histories
from cgrs_cli.recommenders.recommender import Recommender
from cgrs_cli.recommenders.settings import MethodSettings

_POOLS = 8
_MIN_POOL, _MAX_POOL = 100, 500


def calibration_pool(n_users: int, members: Collection[int], seed: int) -> np.ndarray:
    users = generator(seed, "pools").permutation(n_users).astype(np.uint32)
    size = int(np.clip(n_users // _POOLS, min(_MIN_POOL, n_users // 3 or 1), _MAX_POOL))
    pools = users[: n_users // size * size].reshape(-1, size)
    named = np.isin(pools, list(members))
    first = int(np.argmin(named.any(axis=1)))
    return pools[first][~named[first]]


@dataclass(frozen=True)
class Fitted:
    split: Split
    recommender: Recommender
    pool: np.ndarray

    @classmethod
    def to(
        cls,
        data: Interactions,
        settings: SplitSettings,
        seed: int,
        method: MethodSettings,
        pool: np.ndarray,
    ) -> "Fitted":
        everything = whole_histories(data, settings, derive(seed, "recommend"))
        pooled = everything.rows.repeat(np.isin(np.arange(everything.n_users), pool))
        trains = ~pooled
        if len(pool):
            kind, share = settings.kind, settings.train
            trains[pooled] = training_mask(everything.keep(pooled), kind, share, "split")
        split = divide(everything, trains)
        pool = pool[split.train.rows.lengths[pool] > 0]
        return cls(split, Recommender(method).fit(split.train), pool)

    def calibration(self, kind: str, size: int, count: int, relevance: str) -> Calibration:
        """From up to `count` different groups of the pool."""
        if size > len(self.pool):
            return calibrate([])
        seed = derive(self.split.train.seed, kind, size)
        groups, usable, _ = sample_groups(self.split, self.pool, kind, size, count, relevance, seed)
        members = np.sort(groups.members.values.reshape(count, size), axis=1)
        firsts = np.sort(np.unique(members, axis=0, return_index=True)[1])
        chosen = firsts[usable[firsts]]

        def relevant(piece: slice) -> Relevant:
            batch = groups.take(chosen[piece])
            return Relevant.of(rank(self.split, batch, relevance, self.recommender.score(batch), 1))

        pieces = slices(len(chosen), self.recommender.batch_length(size))
        return calibrate(parallel_map(relevant, pieces))
