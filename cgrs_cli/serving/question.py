"""What is asked for, and the words that answer it."""

from dataclasses import dataclass, replace

from cgrs_cli.conformal.guarantees import GUARANTEES
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.errors import UsageError, suggest
from cgrs_cli.serving.aim import Aim

DEFAULT_TOP = 10
NO_CANDIDATES = "The members have had every item, so there is no list and no promise."
_PROMISES = {
    "coverage": "the list holds at least {share} of the members' {items}, where there are any",
    "member-coverage": "the list holds at least {share} of the worst-served member's {items}, "
    "counting only members who have one",
    "hit": "at least {share} of the members find in the list one of their {items}, "
    "counting only members who have one",
    "precision": "at least {share} of a list that is shown is among the members' {items}",
}
"""The guarantees in words that also say what calibration leaves out."""


@dataclass(frozen=True)
class Question:
    top: int | None
    """At most so many items are shown."""
    epsilon: float | None
    promise: str | None
    """None, as is `epsilon`, where only the best items are wanted."""

    @classmethod
    def of(cls, top: int | None, epsilon: float | None, promise: str | None) -> "Question":
        if (top is not None and top < 1) or (epsilon is not None and not 0 < epsilon < 1):
            raise UsageError("top should be at least 1, and epsilon between 0 and 1")
        if promise is not None and promise not in GUARANTEES:
            raise UsageError(f"unknown promise '{promise}'; {suggest(promise, GUARANTEES)}")
        if promise is None and epsilon is None:
            return cls(top or DEFAULT_TOP, None, None)
        usual = 0.3 if promise == "precision" else 0.1
        return cls(top, float(epsilon or usual), promise or "coverage")

    @property
    def order(self) -> str:
        """The guarantee whose order the list follows."""
        return self.promise or "coverage"


def without_a_promise(aim: Aim, groups: int) -> str:
    if not groups:
        return "No group could calibrate this, so every p-value is 1 and says nothing."
    return f"The chance is that of being among the members' {aim.items}. {aim.definition}"


def with_a_promise(
    rule: Rule, aim: Aim, length: int, shown: int, other_epsilon: float | None
) -> str:
    """The rule's own sentence, and what a reader needs beside it.

    `other_epsilon` would give a useful list, where this one is empty or is every candidate.
    """
    worded = rule.guarantee._replace(promise=f"on average, {_PROMISES[rule.guarantee.name]}")
    items = f"{aim.items} that are new to the group"
    groups = int(rule.groups.min())
    sentences = [replace(rule, guarantee=worded).sentence(items=items)]
    if is_vacuous := rule.is_vacuous().all():
        too_few = rule.guarantee.steps is not None or not groups
        sentences.append(
            f"The data has too few independent groups like this one with such items: {groups:,}."
            if too_few
            else f"Even the best picks for {groups:,} groups like this one were wrong too often."
        )
    elif not length:
        sentences.append("No item is likely enough for this group, so its list is empty.")
    elif shown < length:
        sentences.append(f"That is for the whole list, and not for the first {shown:,} alone.")
    if is_vacuous or not length:
        instead = f"ε = {other_epsilon:g}" if other_epsilon else "No other ε"
        sentences.append(f"{instead} would give {'a shorter' if length else 'a'} list.")
    return " ".join([*sentences, aim.definition])
