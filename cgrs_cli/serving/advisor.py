"""Recommending to members and guests, with a promise that was calibrated on groups like theirs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from itertools import chain
from typing import Any

import numpy as np

from cgrs_cli.compute.threads import parallel_map, slices, threads
from cgrs_cli.config.schema import Config
from cgrs_cli.conformal.bounds import groups_worth
from cgrs_cli.data.load import load
from cgrs_cli.errors import UsageError
from cgrs_cli.recommenders.needs import check_data
from cgrs_cli.recommenders.options import MethodSettings
from cgrs_cli.recommenders.scorer import Scorer, batch_length, traits_of
from cgrs_cli.serving.advice import Advice
from cgrs_cli.serving.calibrator import Calibrator
from cgrs_cli.serving.chance import FEWEST_GROUPS
from cgrs_cli.serving.promises import CalibratedRule, Promise, Question
from cgrs_cli.serving.recommender import Recommender
from cgrs_cli.serving.request import File, IdResolver, ManyGroups, Names, Request
from cgrs_cli.serving.strata import GroupStratum, level_edges
from cgrs_cli.serving.target import Target

_PICKS_AT_ONCE = 200_000
_USUAL_LENGTH = 50
_Route = tuple[Calibrator, GroupStratum]
"""What calibrates a request."""


class Advisor:
    """A method on a dataset. It is fitted once, and calibrated for each new stratum of groups."""

    def __init__(
        self,
        config: Config,
        method: MethodSettings,
        horizon: int | None = None,
        any_rating: bool = False,
    ) -> None:
        if config.calibration.overlap == "none":
            raise UsageError(
                "calibration.overlap: none gives a proof within an experiment, and no proof "
                "covers the future; leave it out for recommend"
            )
        if not config.calibrates:
            raise UsageError(
                "'rounds' and truth: predicted say how an experiment is judged, and recommend "
                "gives one list for real choices; use --set rounds=null --set truth=held-out"
            )
        data = self.data = load(config.dataset, config.groups)
        check_data(data, method)
        self.config, self.method = config, method
        target = Target.of(config, data, horizon, any_rating)
        likes_count = target.goal.like is not None or target.goal.no_misery
        self.resolver = IdResolver(data, config.dataset.min_rating, likes_count)
        self.calibrator = Calibrator(config, method, data, target)
        self._recommender, self._calibrator_for = cache(Recommender), cache(self._choose_calibrator)
        self._rules: dict[tuple[_Route, object], CalibratedRule] = {}

    def fit(self) -> "Advisor":
        """Fit now, and not at the first question. Calibration waits for the question."""
        with threads(None):
            self._recommender(self._calibrator_for(2, None)[0])
        return self

    def recommend(
        self,
        members: Names = (),
        top: int | None = None,
        epsilon: float | None = None,
        promise: Promise = None,
        guests: Iterable[Names] = (),
        *,
        guest_files: Iterable[File] | File = (),
        weights: Names = (),
        categories: Names = (),
        years: Names | None = None,
        exclude: Names = (),
    ) -> Advice:
        """The best `top` items (10 by default) or, with `epsilon` or `promise`, the list for it."""
        offered = self.resolver.offered(categories, years, exclude)
        question = Question.of(self.config, top, epsilon, promise, offered)
        request = self.resolver.request(members, guests, guest_files, weights)
        return next(self._answers([request], question))

    def recommend_many(
        self,
        groups: ManyGroups,
        top: int | None = None,
        epsilon: float | None = None,
        promise: Promise = None,
        **filters: Any,
    ) -> list[Advice]:
        """For a groups file, a mapping of ids to members, or a list of members."""
        return list(self.each_advice(groups, top, epsilon, promise, **filters))

    def each_advice(
        self,
        groups: ManyGroups,
        top: int | None,
        epsilon: float | None,
        promise: Promise,
        **filters: Any,
    ) -> Iterator[Advice]:
        """The same, without holding all answers in memory. `filters` are those of `recommend`."""
        question = Question.of(self.config, top, epsilon, promise, self.resolver.offered(**filters))
        return self._answers(self.resolver.requests(groups), question)

    def _answers(self, requests: list[Request], question: Question) -> Iterator[Advice]:
        """In the order of the requests. All are checked and calibrated before the first answer."""
        routes = [self._route(request, question.epsilon) for request in requests]
        if (
            any(s.guests or s.files for _, s in routes)
            and not traits_of(self.method).takes_new_histories
        ):
            raise UsageError(
                f"'{self.method.label}' scores only the users that it was fitted on, so it cannot "
                "serve a guest or a member with no history; give it a method score_histories"
            )
        if any(stratum.weight > 1 for _, stratum in routes):
            Scorer(self.method).check_weights()
        rules = self._calibrated(set(routes), question)
        n_items = len(self.data.item_ids)
        length = question.top or (n_items if question.guarantee.by_popularity else _USUAL_LENGTH)

        def answer_batch(places: list[int]) -> list[Advice]:
            route, batch = routes[places[0]], [requests[place] for place in places]
            return self._recommender(route[0]).answer(batch, question, rules[route])

        def answer(part: slice) -> list[Advice]:
            by_route, batches = defaultdict(list), []
            for place in range(part.start, part.stop):
                by_route[routes[place]].append(place)
            for (_, stratum), places in by_route.items():
                pieces = slices(len(places), batch_length(stratum.size * n_items))
                batches += [places[piece] for piece in pieces]
            with threads(None if len(batches) > 1 else 1):
                answers = list(chain(*parallel_map(answer_batch, batches)))
            return [answers[at] for at in np.argsort(list(chain(*batches)))]

        parts = slices(len(requests), max(_PICKS_AT_ONCE // length, 1))
        return chain.from_iterable(map(answer, parts))

    def _route(self, request: Request, epsilon: float | None) -> _Route:
        calibrator, edges = self._calibrator_for(len(request.members), epsilon)
        users = np.array([m.user for m in request.members if m.user is not None], int)
        lengths = (self.data.indptr[users + 1] - self.data.indptr[users]).tolist()
        return calibrator, GroupStratum.of(request, lengths, edges)

    def _choose_calibrator(self, size: int, epsilon: float | None) -> tuple[Calibrator, list[int]]:
        """A forecast if enough users came back for groups of this size, or else the hold-out.

        Also gives the edges of its levels of activity.
        """
        calibrator, by = self.calibrator, self.config.calibration.by
        needed = max(FEWEST_GROUPS, 1 / (epsilon or 1))
        if calibrator.target.by_date and groups_worth(len(calibrator.lengths), size) < needed:
            calibrator = self._held_out
        by_activity = by is None or "activity" in by
        return calibrator, level_edges(calibrator.lengths if by_activity else np.empty(0), size)

    @cached_property
    def _held_out(self) -> Calibrator:
        target = self.calibrator.target.held_out("Too few users came back to try a forecast")
        return Calibrator(self.config, self.method, self.data, target)

    def _calibrated(self, routes: set[_Route], question: Question) -> dict[_Route, CalibratedRule]:
        asked, online = (question.identity, question.epsilon), self.config.calibration.online
        missing = [route for route in routes if (route, asked) not in self._rules]
        for calibrator in {calibrator for calibrator, _ in missing}:
            strata = [stratum for own, stratum in missing if own is calibrator]
            with threads(None):
                found = calibrator.calibrations(strata, question)
                self._recommender(calibrator).liking.calibrate()
            for stratum, calibration in zip(strata, found, strict=True):
                rule = CalibratedRule(calibration, question, calibrator.target, online)
                self._rules[(calibrator, stratum), asked] = rule
        return {route: self._rules[route, asked] for route in routes}
