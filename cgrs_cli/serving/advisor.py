"""Recommending to named members and guests, with a promise that was calibrated on their like."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from cgrs_cli.config.schema import Config
from cgrs_cli.data.load import load
from cgrs_cli.errors import UsageError
from cgrs_cli.recommenders.needs import check_data
from cgrs_cli.recommenders.options import MethodSettings
from cgrs_cli.recommenders.scorer import traits_of
from cgrs_cli.serving.advice import Advice
from cgrs_cli.serving.aim import HORIZON, Aim
from cgrs_cli.serving.answerer import Answerer
from cgrs_cli.serving.calibrator import Calibrator
from cgrs_cli.serving.question import Question
from cgrs_cli.serving.roster import ManyGroups, Names, Party, Roster


class Advisor:
    """A method on a dataset. It is fitted once, and calibrated for each new kind of group."""

    def __init__(
        self,
        config: Config,
        method: MethodSettings,
        horizon: int = HORIZON,
        any_rating: bool = False,
    ) -> None:
        self.config, self.method, self.data = config, method, load(config.dataset, config.groups)
        check_data(self.data, method)
        self.aim, self.roster = Aim.of(config, self.data, horizon, any_rating), Roster(self.data)

    def fit(self) -> "Advisor":
        """Fit now, and not at the first question."""
        _ = self.answerer
        return self

    @cached_property
    def answerer(self) -> Answerer:
        return Answerer(Calibrator(self.config, self.data, self.method, self.aim), self.data)

    def recommend(
        self,
        members: Names = (),
        top: int | None = None,
        epsilon: float | None = None,
        promise: str | None = None,
        guests: Iterable[Names] = (),
    ) -> Advice:
        """The best `top` items (10 by default) or, with `epsilon` or `promise`, the list for it."""
        question = Question.of(top, epsilon, promise)
        (advice,) = self._answers([self.roster.party(members, guests)], question)
        return advice

    def recommend_many(
        self,
        groups: ManyGroups,
        top: int | None = None,
        epsilon: float | None = None,
        promise: str | None = None,
    ) -> list[Advice]:
        """For a groups file, a mapping of ids to members, or a list of members."""
        return list(self.each_advice(groups, top, epsilon, promise))

    def each_advice(
        self, groups: ManyGroups, top: int | None, epsilon: float | None, promise: str | None
    ) -> Iterator[Advice]:
        """The same, without holding all answers in memory."""
        question = Question.of(top, epsilon, promise)
        return self._answers(self.roster.parties(groups), question)

    def _answers(self, parties: list[Party], question: Question) -> Iterator[Advice]:
        outsiders = any(party.outsiders for party in parties)
        if outsiders and not traits_of(self.method).takes_new_histories:
            raise UsageError(
                f"'{self.method.label}' scores only the users that it was fitted on, so it cannot "
                "serve a guest or a member with no history; give it a method score_histories"
            )
        return self.answerer.answers(parties, question)
