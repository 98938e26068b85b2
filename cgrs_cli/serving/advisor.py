"""Recommending to named members, from their whole histories."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive, random_keys
from cgrs_cli.compute.threads import cores, threads
from cgrs_cli.compute.ties import best_first
from cgrs_cli.config.schema import Config
from cgrs_cli.conformal.bounds import too_few
from cgrs_cli.conformal.orders import Pairs
from cgrs_cli.console import log
from cgrs_cli.data.load import load
from cgrs_cli.errors import UsageError
from cgrs_cli.fingerprints import fingerprint, method_identity
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.protocol.settings import MAX_GROUP_SIZE
from cgrs_cli.recommenders.needs import check_data, check_memory
from cgrs_cli.recommenders.options import MethodSettings
from cgrs_cli.serving.advice import Advice, Item, Pick, confidence
from cgrs_cli.serving.fitting import Fitted, calibration_pool
from cgrs_cli.serving.store import stored

DEFAULT_TOP = 10
_SUPPORTERS = 3


class Advisor:
    """A method on a dataset. It fits, calibrates and caches as questions come."""

    def __init__(self, config: Config, method: MethodSettings) -> None:
        self.config, self.method, self.data = config, method, load(config.dataset)
        check_data(self.data, method)
        # A recommendation is about what comes next, and that is harder to cover than a random part.
        by_time = self.data.times is not None and config.split.kind == "random"
        self.split = config.split.model_copy(update={"kind": "temporal"} if by_time else {})
        self._latest: dict[str, tuple[str, Any]] = {}

    def fit(self, members: Iterable[int] = ()) -> tuple[str, Fitted]:
        """The model that holds nothing out from these users, and its key."""
        config, data, method = self.config, self.data, self.method
        pool = calibration_pool(len(data.user_ids), list(members), config.seed)
        inputs = data.description.checksum, self.split.model_dump(), config.seed
        key = fingerprint(inputs, method_identity(method), pool.tolist())

        def build() -> Fitted:
            check_memory(data, method, 1, cores(), {})
            log.info(f"Fitting {method.label}")
            with threads(None):
                return Fitted.to(data, self.split, config.seed, method, pool)

        return key, self._kept("model", key, build)

    def recommend(
        self, members: Iterable[object] | str, top: int | None = None, epsilon: float | None = None
    ) -> Advice:
        """The best `top` items (10 by default) or, with `epsilon`, the set at that ε."""
        if (top is not None and top < 1) or (epsilon is not None and not 0 < epsilon < 1):
            raise UsageError("top should be at least 1, and epsilon between 0 and 1")
        given = members.split(",") if isinstance(members, str) else members
        names = [name for member in given if (name := str(member).strip())]
        users = np.array(sorted(self._numbers(names)), np.uint32)
        key, fitted = self.fit(users.tolist())
        like = (
            self.config.groups.kinds[0],
            len(users),
            self.config.groups.count,
            self.config.relevance,
        )
        seed = np.uint64(derive(self.config.seed, *sorted(names)))
        with threads(None):
            calibration = self._kept(
                "calibration", fingerprint(key, like), lambda: fitted.calibration(*like)
            )
            group = Queries(
                fitted.split.train, Rows.of_lengths([len(users)], users), np.array([seed])
            )
            scores = fitted.scorer.predict(group).scores[0]

        candidates, keys = np.flatnonzero(group.candidates[0]), random_keys(seed, len(scores))
        ranked = candidates[best_first(scores[candidates], keys[candidates])]
        p_values = calibration.p_values(Pairs(scores[ranked], keys[ranked]))
        set_size = None if epsilon is None else int(np.count_nonzero(p_values > epsilon))
        if epsilon is not None and too_few(calibration.effective, epsilon):
            log.warning(
                f"{calibration.effective} calibration groups are too few for ε = {epsilon}, "
                "so the set is every candidate."
            )
        shown = ranked[:set_size][: top or (DEFAULT_TOP if epsilon is None else None)]
        return Advice(
            dataset=self.data.description.name,
            method=self.method.label,
            members=names,
            candidates=len(candidates),
            calibration_groups=calibration.effective,
            epsilon=epsilon,
            set_size=set_size,
            confidence=confidence(
                calibration.effective, like[0], len(users), epsilon, self.split.kind != "random"
            ),
            items=self._picks(fitted, users, shown, scores[shown], p_values),
        )

    def _numbers(self, names: list[str]) -> list[int]:
        numbers = {name: number for number, name in enumerate(self.data.user_ids)}
        if not 0 < len(names) <= MAX_GROUP_SIZE:
            raise UsageError(
                f"a group has from 1 to {MAX_GROUP_SIZE:,} members, not {len(names):,}"
            )
        if unknown := [name for name in names if name not in numbers]:
            raise UsageError(
                f"{self.data.description.name} has no user {', '.join(map(repr, unknown))}; "
                f"its ids look like {', '.join(map(repr, self.data.user_ids[:3]))}"
            )
        if repeated := [name for name, times in Counter(names).items() if times > 1]:
            raise UsageError(f"user {repeated[0]!r} is named twice")
        return [numbers[name] for name in names]

    def _kept(self, kind: str, key: str, build: Callable[[], Any]) -> Any:
        """From memory, from disk, or new. What a plug-in holds may not survive being stored."""
        if self._latest.get(kind, [None])[0] != key:
            self._latest.pop(kind, None)
            self._latest[kind] = key, build() if self.method.is_plugin else stored(kind, key, build)
        return self._latest[kind][1]

    def _picks(
        self,
        fitted: Fitted,
        users: np.ndarray,
        shown: np.ndarray,
        scores: np.ndarray,
        p_values: np.ndarray,
    ) -> list[Pick]:
        def named(item: int) -> Item:
            number, titles = fitted.split.catalogue[item], self.data.titles
            return Item(self.data.item_ids[number], titles[number] if titles else "")

        items, consumers = np.unique(fitted.split.train.rows.take(users).values, return_counts=True)
        evidence = np.asarray(fitted.scorer.model.evidence(items, shown)).T * consumers
        strongest = np.argsort(-evidence, axis=1, kind="stable")[:, :_SUPPORTERS]
        supporters = [items[b[row[b] > 0]] for row, b in zip(evidence, strongest, strict=True)]
        return [
            Pick(
                rank=place + 1,
                **vars(named(item)),
                score=float(scores[place]) if np.isfinite(scores[place]) else None,
                p_value=float(p_values[place]),
                support=[named(supporter) for supporter in supporters[place]],
            )
            for place, item in enumerate(shown)
        ]
