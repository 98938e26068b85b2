"""The backtest behind a promise: the method at a few earlier dates, and what people took next.

Where there are no dates, or too few users come back, one step that holds items out of each history
stands in for those dates.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, NamedTuple

import numpy as np

from cgrs_cli.compute.resources import cores
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive, derive_many, generator
from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.config.schema import Config
from cgrs_cli.conformal.bounds import effective_groups
from cgrs_cli.conformal.strata import Strata, popularity_bands
from cgrs_cli.console import log, progress
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.evaluation.calibration import ScoredBatch
from cgrs_cli.evaluation.forecast import Record, pooled, record
from cgrs_cli.fingerprints import fingerprint, method_identity, plugins_identity
from cgrs_cli.protocol.cases import Cases
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.protocol.split import first_items, whole_histories
from cgrs_cli.protocol.walk import Cut, cut_at
from cgrs_cli.recommenders.needs import check_memory
from cgrs_cli.recommenders.options import MethodSettings
from cgrs_cli.recommenders.outside.plugins import PluginModel
from cgrs_cli.recommenders.scorer import Scorer
from cgrs_cli.serving.chance import CHANCE, FEWEST_GROUPS, ChanceCurve, Outcomes
from cgrs_cli.serving.guests import Guests
from cgrs_cli.serving.promises import Calibration, Question
from cgrs_cli.serving.store import stored
from cgrs_cli.serving.strata import GroupStratum
from cgrs_cli.serving.target import HELD_ONE_IN, Target

_MOST_USERS = 2_000
"""Who calibrate, over all the earlier steps."""
_MOST_SCORES = 200_000_000
"""Up to this many of their scores are kept, so that all strata share one scoring."""
_MEMBERS_IN_ALL, _FEWEST_DRAWN = 1_500, 200
"""A large group's loss varies less, so fewer groups are drawn: enough to hold so many members."""
HOLD_OUT, NOW = 0.0, 1.0
"""A step goes by the share of the pairs that it knows. These two are not cuts at a date."""
_KNOWN = {HOLD_OUT: "what is not held out", NOW: "all the data"}


class Snapshot(NamedTuple):
    """What a step needs of the data, whatever the method. It may hold only some of the users."""

    cut: Cut
    guests: Guests
    bands: np.ndarray
    """The edges of the bands of popularity."""

    @classmethod
    def of(cls, cut: Cut) -> "Snapshot":
        return cls(cut, Guests.of(cut.split.train), popularity_bands(cut.split.train.support))

    def of_returners(self) -> "Snapshot":
        split, users = self.cut.split, self.cut.returners
        split = replace(split, train=split.train.take(users), test=split.test.take(users))
        return self._replace(cut=Cut(split, self.cut.users[users], self.cut.moment))


class Past(NamedTuple):
    snapshots: list[Snapshot]
    """Of the earlier steps, each with its calibration users alone."""
    censoring: float


class Step(NamedTuple):
    cut: Cut
    scorer: Scorer
    guests: Guests
    bands: np.ndarray | None
    """The edges of the bands of popularity, if items are calibrated by band."""

    def queries(self, members: Rows, seeds: np.ndarray, offered: np.ndarray | None) -> Queries:
        """`offered` numbers items as the dataset does."""
        own = None if offered is None else offered[self.cut.split.catalogue]
        return Queries(self.cut.split.train, members, seeds, offered=own)


class Calibrator:
    """A method on one target: its fits, and what they show about each stratum of groups."""

    def __init__(
        self, config: Config, method: MethodSettings, data: Interactions, target: Target
    ) -> None:
        self.config, self.method, self.data, self.target = config, method, data, target
        self.whole = whole_histories(data, derive(config.seed, "recommend"), target.goal)
        backs = range(config.calibration.window, 0, -1)
        dates = [round(1 - target.step * back, 9) for back in backs]
        self.shares = dates if target.by_date else [HOLD_OUT]
        content = data.description.checksums, data.groups and data.groups.checksum
        self.key = fingerprint(content, config.seed, target.goal)
        self._kind = config.calibration.kind or config.groups.kinds[0]
        self._calibrations: dict[tuple[GroupStratum, str], Calibration] = {}

    @cached_property
    def lengths(self) -> np.ndarray:
        """Shape (calibration users,): the length of each one's history at their first step.

        Every request needs them, so they have a small file of their own.
        """

        def find() -> np.ndarray:
            cuts = [snapshot.cut for snapshot in self._past.snapshots]
            users = np.concatenate([cut.users for cut in cuts])
            lengths = [cut.split.train.rows.lengths for cut in cuts]
            return np.concatenate(lengths)[np.unique(users, return_index=True)[1]]

        return stored(fingerprint(self.key, self.shares, "lengths"), find)

    def calibrations(self, strata: Sequence[GroupStratum], question: Question) -> list[Calibration]:
        """The new ones of one call share one file."""
        identity = question.identity

        def calibrate() -> list[Calibration]:
            steps = self.steps
            with progress("Calibrating", len(new), unit=" kinds of group") as bar:
                return parallel_map(partial(self._calibrate, steps, question, bar.update), new)

        if new := sorted({s for s in strata if (s, identity) not in self._calibrations}):
            kind, config = self._kind, self.config
            code = method_identity(self.method), plugins_identity([kind.name] * kind.is_plugin)
            drawn = kind.model_dump(), config.groups.count, config.calibration.by, self.shares
            key = fingerprint(self.key, self.target.relevance, code, drawn, identity, new)
            for stratum, calibration in zip(new, stored(key, calibrate), strict=True):
                self._calibrations[stratum, identity] = calibration
        return [self._calibrations[stratum, identity] for stratum in strata]

    def step(self, share: float, snapshot: Snapshot | None = None) -> Step:
        """The method at the cut that knows this share of the pairs.

        Its model comes from disk unless it is not there yet, or is a plug-in that cannot be saved.
        With a `snapshot` too, the data need not be cut again.
        """
        scorer, whole_cut = Scorer(self.method), cache(partial(self._cut, share))
        model, key = scorer.model, self.model_key(share)

        @cache
        def fit() -> Any:
            check_memory(self.data, self.method, 1, cores(), {})
            known = _KNOWN.get(share, f"the first {share:.0%} of the data")
            log.info("Fitting %s to %s", self.method.label, known)
            model.fit(whole_cut().split.train)
            return model

        if not isinstance(model, PluginModel):
            scorer.model = stored(key, fit)
        elif not model.can_save:
            fit()
        else:
            arrays = stored(key, lambda: fit().save())
            if not fit.cache_info().currsize:
                model.load(arrays, whole_cut().split.train)
        if snapshot is None or not scorer.traits.takes_new_histories:
            snapshot = Snapshot.of(whole_cut())
        by_popularity = "popularity" in (self.config.calibration.by or ())
        cut, guests, bands = snapshot
        return Step(cut, scorer, guests, bands if by_popularity else None)

    def model_key(self, share: float) -> str:
        """All aggregations of one model share it."""
        plugin = plugins_identity([self.method.name] * self.method.is_plugin)
        return fingerprint(self.key, share, self.method.name, self.method.options, plugin)

    @cached_property
    def steps(self) -> list[Step]:
        """The earlier ones, oldest first."""
        steps = [*map(self.step, self.shares, self._past.snapshots)]
        for step in steps:
            step.scorer.score_ahead(step.cut.split.train, _MOST_SCORES // len(steps))
        return steps

    def _cut(self, share: float) -> Cut:
        """Its future is that of no more users than calibration needs."""
        whole, horizon = self.whole, self.target.horizon
        if share == NOW:
            return Cut.of(whole, whole.keep(np.zeros(len(whole.rows.values), bool)), None)
        if self.target.by_date:
            cut = cut_at(whole, share, self.target.step, horizon)
        else:
            lengths = whole.rows.lengths
            held = np.clip(lengths // HELD_ONE_IN, lengths > 1, horizon)
            known = first_items(whole, lengths - held, whole.forecast, "holdout")
            cut = Cut.of(whole.keep(known), whole.keep(~known), None)
        return _of_some_users(cut, max(_MOST_USERS // len(self.shares), 1))

    @cached_property
    def _past(self) -> Past:
        def snapshot(share: float) -> Snapshot:
            return Snapshot.of(self._cut(share)).of_returners()

        def look_back() -> Past:
            snapshots = [*map(snapshot, self.shares)]
            return Past(snapshots, self._censoring([each.cut for each in snapshots]))

        return stored(fingerprint(self.key, self.shares, "past"), look_back)

    def _censoring(self, cuts: list[Cut]) -> float:
        """How many items those who came back will have taken in the end, for each one so far.

        The data ends before many have filled their horizon. Those who came back after its midpoint
        have had far longer. Only chances are corrected for this.
        """
        if not self.target.by_date:
            return 1.0
        midpoint = cut_at(self.whole, 0.5, self.target.step, self.target.horizon)
        early, late = (
            np.concatenate([cut.split.test.rows.lengths[cut.returners] for cut in some])
            for some in ([midpoint], cuts)
        )
        return max(early.mean() / late.mean(), 1.0) if len(early) and len(late) else 1.0

    def _calibrate(
        self, steps: list[Step], question: Question, advance: Callable, stratum: GroupStratum
    ) -> Calibration:
        count = max(_MEMBERS_IN_ALL // stratum.size, _FEWEST_DRAWN)
        if self.config.groups.count != "all":
            count = min(count, self.config.groups.count)
        promises, moments = question.promises, [step.cut.moment for step in steps]
        asked = promises._replace(guarantees=promises.guarantees[:1])  # For the track record.
        outcomes: dict[tuple[int, int], Outcomes] = {}

        def known_at(place: int, moment: int | None) -> Record:
            def visit(batch: ScoredBatch) -> None:
                outcomes[place, batch.groups.start] = Outcomes.of(batch)

            step = steps[place]._replace(cut=steps[place].cut.known_at(moment))
            scorer, cases = self._cases(
                step, stratum, math.ceil(count / len(steps)), question.offered
            )
            strata = Strata.single(len(cases))._replace(bands=step.bands)
            if moment is None:
                return record(scorer, step.cut, cases, promises, strata, visit=visit)
            return record(scorer, step.cut, cases, asked, strata)

        records = [
            [known_at(place, moment) for moment in [*moments[place + 1 :], None]]
            for place in range(len(steps))
        ]
        members = pooled([own[-1] for own in records], CHANCE.name).truth.members
        enough = effective_groups(members) >= FEWEST_GROUPS
        chances = ChanceCurve.fitted([outcomes[batch] for batch in sorted(outcomes) if enough])
        advance()
        return Calibration(records, moments, chances.stretched(self._past.censoring))

    def _cases(
        self, step: Step, stratum: GroupStratum, count: int, offered: np.ndarray | None
    ) -> tuple[Scorer, Cases]:
        """Groups of those who came back. Some of them are shown only as a guest would be."""
        train, scorer = step.cut.split.train, step.scorer
        users = stratum.draw(train, step.cut.returners, self._kind, count)
        sources = Rows.of_lengths(np.full(len(users), stratum.size), users.ravel())
        seeds = derive_many(len(users), train.seed, "groups", str(stratum))
        queries = replace(
            step.queries(sources, seeds, offered), weights=stratum.weights(len(users))
        )
        scorer, queries = step.guests.added(scorer, queries, stratum.stand_ins(train, users))
        return scorer, Cases(queries, step.cut.split.test, sources, self.target.relevance)


def _of_some_users(cut: Cut, most: int) -> Cut:
    test = cut.split.test
    chosen = generator(test.seed, "calibration users").permutation(cut.returners)[:most]
    kept = test.keep(test.rows.repeat(np.isin(np.arange(test.n_users), chosen)))
    return replace(cut, split=replace(cut.split, test=kept))
