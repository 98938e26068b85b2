"""One model for both the named members and the groups that calibrate it.

Items are held out from a pool of calibration users, never from the members. The users fall into a
few fixed pools, and the first without a member serves, so that a few fits answer every question.
"""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive, derive_many, generator
from cgrs_cli.conformal.bounds import LossCurve
from cgrs_cli.conformal.guarantees import GUARANTEES
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.evaluation.calibration import Promises, samples_of
from cgrs_cli.protocol.cases import Cases
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.protocol.sampling import draw_members
from cgrs_cli.protocol.settings import SplitSettings
from cgrs_cli.protocol.split import Split, numbered, training_mask, whole_histories
from cgrs_cli.recommenders.options import MethodSettings
from cgrs_cli.recommenders.scorer import Scorer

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
    scorer: Scorer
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
        everything = whole_histories(data, derive(seed, "recommend"), Goal(settings.kind))
        pooled = everything.rows.repeat(np.isin(np.arange(everything.n_users), pool))
        trains = ~pooled
        if len(pool):
            kind, share = settings.kind, settings.train
            trains[pooled] = training_mask(everything.keep(pooled), kind, share, "split")
        split = numbered(everything.keep(trains), everything.keep(~trains))
        pool = pool[split.train.rows.lengths[pool] > 0]
        return cls(split, Scorer.fitted(method, split.train), pool)

    def calibration(self, kind: str, size: int, count: int, relevance: str) -> LossCurve:
        """From up to `count` groups of the pool."""
        train, count = self.split.train, count if size <= len(self.pool) else 0
        seeds = derive_many(count, train.seed, kind, size)
        members = draw_members(train, self.pool, kind, size, seeds)
        queries = Queries(train, Rows.of_lengths([size] * count, members.ravel()), seeds)
        cases = Cases.of_users(queries, self.split.test, relevance)
        sample = samples_of(self.scorer, cases, Promises(["coverage"], []))["coverage"]
        return sample.curve(GUARANTEES["coverage"])
