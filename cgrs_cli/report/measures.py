"""What can be shown, under the titles that the folders give, and which of it is in focus."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from cgrs_cli.errors import CgrsError, UsageError, suggest
from cgrs_cli.evaluation.names import COVERAGE, PAPER, group_column
from cgrs_cli.report.manifest import GuaranteeEntry, Manifest

Number = TypeVar("Number", int, float)

PAPER_METRICS = ("precision", "recall", "f1", "ndcg", "rr", "ap", "auc")
HEADLINE = "ndcg"
FIELDS = ("length", "found", "loss")
"""What per_group.csv holds of each guarantee."""
_SIGNS = {"higher": 1, "lower": -1, "neither": 0}
_PAPER_SETS = "the paper's sets hold at least {share} of a group's {items}"


class ReportOptions(NamedTuple):
    """The options of `cgrs report`."""

    cutoff: int | None = None
    epsilon: float | None = None
    size: int | None = None
    reference: str | None = None
    metrics: Sequence[str] = ()
    methods: Sequence[str] = ()
    full: bool = False


@dataclass(frozen=True)
class Measure:
    """A metric at a cutoff, such as `ndcg@10`, or a field of a guarantee at an ε."""

    name: str
    title: str = field(compare=False)
    sign: int = field(compare=False)
    """1 if higher is better, −1 if lower is, and 0 if neither is."""
    topic: str = field(compare=False)
    """Of a metric. A guarantee's own name stands here for its fields."""
    pooled: bool = field(default=False, compare=False)
    """It is of all groups together, so it has no paired test."""
    part: str = field(default="", compare=False)
    """Which field of its guarantee it is. Empty for a metric."""

    @property
    def family(self) -> str:
        return self.name.rpartition("@")[0] or self.name

    @property
    def at(self) -> float:
        """Its cutoff or its ε, and 0 for a metric of the whole ranking."""
        return float(self.name.removeprefix(self.family)[1:] or 0)

    @property
    def column(self) -> str:
        return group_column(self.topic, self.part, self.at) if self.part else self.name

    @property
    def spec(self) -> str:
        return {"length": ",.1f", "found": ",.1f", "answered": ".0%"}.get(self.part, ",.3f")

    @property
    def heading(self) -> str:
        """Its title, with all that is needed to read it alone."""
        details = [f"{self.topic}, ε = {self.at:g}"] if self.part else []
        details += ["lower is better"] * (self.sign < 0 and not self.part)
        return self.title + "".join(f" ({detail})" for detail in details)


class Focus:
    """The cutoff and the ε that a report shows where it cannot show them all."""

    def __init__(self, manifests: Sequence[Manifest], options: ReportOptions) -> None:
        self.options = options
        self.metrics = {name: entry for m in manifests for name, entry in m.metrics.items()}
        self.guarantees = {name: entry for m in manifests for name, entry in m.guarantees.items()}
        self.guarantees[PAPER] = GuaranteeEntry(
            promise=_PAPER_SETS, loss="Miss rate", monotone=True, delta=None, epsilon=0.1
        )
        configs = [variant.config for manifest in manifests for variant in manifest.variants]
        self.cutoff = _shared("cutoff", [c.cutoffs for c in configs], options.cutoff, 10)
        self.epsilons = {
            name: _shared("epsilon", [c.epsilons for c in configs], options.epsilon, entry.epsilon)
            for name, entry in self.guarantees.items()
        }
        self.headline = self.metric(f"{HEADLINE}@{self.cutoff}")

    def metric(self, name: str) -> Measure:
        family = name.partition("@")[0]
        if (entry := self.metrics.get(family)) is None:
            return Measure(name, name, 0, "own")
        title = entry.title + name.removeprefix(family)
        return Measure(name, title, _SIGNS[entry.better], entry.topic, entry.pooled)

    def of(self, guarantee: str, part: str, epsilon: float | None = None) -> Measure:
        """Where a longer list can only lower the loss, short is good. Otherwise, finding is."""
        entry = self.guarantees[guarantee]
        title, sign = {
            "loss": (entry.loss, 0),
            "length": (
                "Set size" if guarantee in (PAPER, COVERAGE) else "List length",
                -entry.monotone,
            ),
            "found": ("Relevant items found", 1 - entry.monotone),
            "answered": ("Share of groups with a list", 1),
        }[part]
        name = f"{guarantee}.{part}@{epsilon or self.epsilons[guarantee]}"
        return Measure(name, title, sign, guarantee, part == "answered", part)

    def merit(self, guarantee: str, epsilon: float | None = None) -> Measure:
        """That by which the lists of a guarantee are compared."""
        part = "length" if self.guarantees[guarantee].monotone else "found"
        return self.of(guarantee, part, epsilon)

    def shows(self, measure: Measure) -> bool:
        return measure.at in ((self.epsilons[measure.topic],) if measure.part else (0, self.cutoff))

    def is_asked_for(self, measure: Measure) -> bool:
        return any(self._names(name, measure) for name in self.options.metrics)

    def find(self, name: str, measures: Sequence[Measure]) -> Measure:
        """What `--metric` names. Without its `@`, it is at the cutoff or the ε in focus."""
        offered = [measure for measure in measures if measure.part in ("", *FIELDS)]
        for measure in offered:
            if self._names(name, measure):
                return measure
        family = name.partition("@")[0]
        names = [m.name for m in offered if m.family == family] or [m.family for m in offered]
        if family.rpartition(".")[0] in self.guarantees and any(
            m.family == family for m in offered
        ):
            own = ", ".join(f"{m.at:g}" for m in offered if m.family == family)
            raise UsageError(
                f"--metric {name} has values only at ε = {own}; a loss has none where no group got "
                "a list"
            )
        hint = suggest(name, dict.fromkeys(names))
        raise UsageError(f"--metric {name} is not in these results; {hint}")

    def _names(self, name: str, measure: Measure) -> bool:
        own = [measure.name, *[measure.family] * self.shows(measure)]
        return name.casefold() in map(str.casefold, own)


def _shared(noun: str, lists: list[list[Number]], asked: Number | None, usual: Number) -> Number:
    shared = sorted(set(lists[0]).intersection(*lists))
    if not shared:
        raise CgrsError(f"these results have no {noun} in common; report them one at a time")
    if asked is not None and asked not in shared:
        choices = ", ".join(map(str, shared))
        raise UsageError(f"--{noun} {asked} is not in these results; choose from {choices}")
    return min(shared, key=lambda value: abs(value - (asked or usual)))
