"""What is asked for, the rule that calibration gives for it, and the words that say so."""

from collections.abc import Callable
from functools import cached_property
from itertools import compress
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.config.loading import checked
from cgrs_cli.config.schema import Config
from cgrs_cli.conformal.guarantees import COVERAGE, GUARANTEES, Guarantee
from cgrs_cli.conformal.orders import Order
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.errors import UsageError, suggest
from cgrs_cli.evaluation.calibration import Orders, Promises, guarantee_of
from cgrs_cli.evaluation.forecast import Record, pooled, replay
from cgrs_cli.fingerprints import fingerprint, plugins_identity
from cgrs_cli.plugins.loading import name_of
from cgrs_cli.serving.advice import TrackEntry
from cgrs_cli.serving.chance import CHANCE, ChanceCurve
from cgrs_cli.serving.target import Target

Promise = str | Callable | None
"""A guarantee's name, or a plug-in itself."""
DEFAULT_TOP = 10
_OTHER_EPSILONS = tuple(step / 20 for step in range(1, 20))


class Question(NamedTuple):
    top: int | None
    """At most so many items are shown."""
    epsilon: float | None
    """None where only the best items are wanted."""
    guarantee: Guarantee
    """The list follows its order."""
    promises: Promises
    """That guarantee, and then the two whose orders give each pick's score and its chance."""
    offered: np.ndarray | None
    """Shape (the dataset's items,): the item passes the filter. None where there is no filter."""
    identity: str
    """A fingerprint of the promises and the filter."""

    @classmethod
    def of(
        cls,
        config: Config,
        top: int | None,
        epsilon: float | None,
        promise: Promise,
        offered: np.ndarray | None,
    ) -> "Question":
        if (top is not None and top < 1) or (epsilon is not None and not 0 < epsilon < 1):
            raise UsageError("top should be at least 1, and epsilon between 0 and 1")
        name = name_of(promise) if callable(promise) else promise or COVERAGE.name
        settings = config.calibration
        own = [c for c in config.guarantees if c.is_plugin and name in (c.label, c.name)][:1]
        if not own and ":" in name:
            raw = {**config.model_dump(), "guarantees": [name]}
            own = [*checked(raw, "--promise", config.folder).guarantees]
        if not own and name.lower() not in GUARANTEES:
            known = [*GUARANTEES, *(choice.label for choice in config.guarantees)]
            raise UsageError(f"unknown promise '{name}'; {suggest(name, known)}")
        guarantee = guarantee_of(own[0]) if own else GUARANTEES[name.lower()]
        if promise is None and epsilon is None:
            top = top or DEFAULT_TOP
        else:
            epsilon = float(epsilon or guarantee.usual_epsilon)
        # Beside a guarantee that has p-values of its own, coverage gives only the picks' scores.
        scoring = COVERAGE._replace(predicted_loss=None) if guarantee.steps else COVERAGE
        needed = [guarantee, *(g for g in (scoring, CHANCE) if g.name != guarantee.name)]
        cut = settings.cut or "predicted-loss"
        promises = Promises(needed, [], settings.delta, settings.max_length, cut)
        plugin = [choice.model_dump() for choice in own], plugins_identity(c.name for c in own)
        passing = None if offered is None else np.packbits(offered).tobytes().hex()
        identity = fingerprint(guarantee.name, plugin, settings.max_length, cut, passing)
        return cls(top, epsilon, guarantee, promises, offered, identity)


class Calibration(NamedTuple):
    """How the method did on the groups of one stratum."""

    records: list[list[Record]]
    """For each earlier step, oldest first: its record at each later step, of which now is last."""
    moments: list[int | None]
    chances: ChanceCurve


class CalibratedRule:
    """What can be promised, for one question, to the groups of one stratum."""

    def __init__(
        self, calibration: Calibration, question: Question, target: Target, online: float | None
    ) -> None:
        self.calibration, self.question = calibration, question
        self.target, self.online = target, online
        self.rule: Rule | None = None
        self.track_record: list[TrackEntry] = []
        if question.epsilon is not None:
            self.rule, self.track_record = self._replay([question.epsilon])
        # A loss that can rise has no p-values, so those of coverage stand in.
        self._tested = COVERAGE if self.rule and not self.rule.monotone else question.guarantee
        latest = [own[-1] for own in calibration.records]
        self._curve = pooled(latest, self._tested.name).curve(self._tested)

    def p_values(self, orders: Orders, items: Rows) -> np.ndarray:
        """Beside `items.values`: the least ε at which each item is left out."""
        return self._curve.p_values(orders[self._tested.name].pairs(items))

    @property
    def groups(self) -> int:
        """How many independent groups the calibration groups are worth."""
        return self._curve.effective if self.rule is None else int(self.rule.groups.min())

    def words(self, order: Order, group: int, length: int, shown: int) -> str:
        """What is promised to one group of `order`, whose list has this length."""
        rule, target, filtered = self.rule, self.target, self.question.offered is not None
        fine_print, every = target.fine_print(filtered), "every item" + " on offer" * filtered
        if np.isnan(order.scores[group]).all():
            return f"The members have had {every}, so there is no list and no promise."
        if rule is None and not self.groups:
            return "No group could calibrate this, so every p-value is 1 and says nothing."
        if rule is None:
            return (
                f"The chance is that of being among their {target.items} unprompted. {fine_print}"
            )
        sentences, vacuous = [rule.sentence(items=target.items)], rule.is_vacuous().all()
        if vacuous and (rule.monotone or not self.groups):
            cause = "The data has too few independent groups like this one with such items"
            sentences.append(f"{cause}: {self.groups:,}.")
        elif vacuous:
            cause = f"Even the best picks for {self.groups:,} groups like this one"
            sentences.append(f"{cause} were wrong too often.")
        elif not length:
            sentences.append("No item is likely enough for this group, so its list is empty.")
        elif shown < length:
            sentences.append(f"That is for the whole list, and not for the first {shown:,} alone.")
        if vacuous or not length:
            other = self._epsilon_with_a_list(order, group)
            instead = f"ε = {other:g}" if other else "No other ε"
            sentences.append(f"{instead} would give {'a shorter' if length else 'a'} list.")
        elif self.track_record:
            sentences.insert(1, _track_record_in_words(rule.guarantee, self.track_record))
        return " ".join([*sentences, fine_print])

    def _replay(self, epsilons: list[float]) -> tuple[Rule, list[TrackEntry]]:
        """The rule for now, and how the rules of earlier dates did at the first ε."""
        guarantee, (records, moments, _) = self.question.guarantee, self.calibration
        promises = self.question.promises._replace(guarantees=[guarantee], epsilons=epsilons)
        rules, judged = replay(records, promises, self.online)
        entries = [
            TrackEntry(_date(moment), round(loss, 4), _users(record, guarantee))
            for own, record, moment in zip(rules, judged[1:], moments[1:], strict=False)
            if not np.isnan(loss := float(record.losses[guarantee.name][0]))
            and not own[guarantee.name].is_vacuous().all()
        ]
        return rules[-1][guarantee.name], entries

    @cached_property
    def _other_rules(self) -> Rule:
        return self._replay(list(_OTHER_EPSILONS))[0]

    def _epsilon_with_a_list(self, order: Order, group: int) -> float | None:
        """The nearest other ε at which a group gets a list that is neither empty nor everything."""
        rule, own = self._other_rules, order.part(slice(group, group + 1))
        thresholds = rule.thresholds.take(np.s_[:, :1])
        lengths = own.lengths(thresholds, np.array([0, own.scores.shape[1]]))[0, 0]
        too_long = np.count_nonzero(~np.isnan(own.scores)) if rule.monotone else np.inf
        useful = compress(rule.epsilons, (lengths > 0) & (lengths < too_long))
        asked = self.question.epsilon or 0
        return min(useful, key=lambda other: abs(other - asked), default=None)


def _date(moment: int | None) -> str:
    return f"{np.datetime64((moment or 0) // 10**6, 's')}Z"


def _users(record: Record, guarantee: Guarantee) -> int:
    truth = record.samples[guarantee.name].truth
    return len(np.unique(truth.members.values[truth.own.lengths > 0]))


def _track_record_in_words(guarantee: Guarantee, entries: list[TrackEntry]) -> str:
    def listed(texts: list[str]) -> str:
        return " and ".join(filter(None, [", ".join(texts[:-1]), texts[-1]]))

    dates = {1: "an earlier date", 2: "two earlier dates"}.get(len(entries), "earlier dates")
    outcome = guarantee.outcome.format(
        shares=listed([f"{1 - entry.loss:.0%}" for entry in entries]),
        losses=listed([f"{entry.loss:.2f}" for entry in entries]),
    )
    return f"At {dates}, such lists {outcome}."
