"""One kind of group in one study: its numbers as cells, tables, charts and phrases."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, groupby
from typing import Any, NamedTuple

from cgrs_cli.evaluation.intervals import ALPHA
from cgrs_cli.evaluation.names import ALL, PAPER
from cgrs_cli.report.exhibits import (
    DIFFERS,
    EXCEEDS,
    UNPROMISED,
    Cell,
    Chart,
    Grid,
    Panel,
    Series,
    Table,
)
from cgrs_cli.report.measures import Focus, Measure
from cgrs_cli.report.methods import ShownMethod
from cgrs_cli.report.runs import Value, is_tested
from cgrs_cli.report.samples import Tested, holm
from cgrs_cli.report.study import Study
from cgrs_cli.report.wording import amount, listing, lower_first, slug

INTERVALS = "Means with 95% intervals, which allow for the members that groups share."
_RINGED = "In a red ring, if any"
_VERBS = {1: ("leads", "trails"), -1: ("trails", "leads"), 0: ("is above", "is below")}
"""For a higher value and for a lower one, by the sign of what is better."""
_STORED_INTERVALS = "Means with 95% intervals as an earlier release stored them."
BEST = (
    f"Bold: best of the methods. {DIFFERS}: differs from the best (paired test, p < 0.05 after "
    "Holm's correction over the pairs of methods and the group sizes)."
)
_FEWEST_DRAWN = 10


class Spot(NamedTuple):
    """Where each method has one value."""

    measure: Measure
    size: str
    slice: str = ALL


@dataclass(frozen=True)
class View:
    study: Study
    kind: str
    _gaps: dict[tuple[str, ShownMethod, ShownMethod], dict[Measure, Tested]] = field(
        default_factory=dict
    )
    _corrected: dict[tuple[Measure, bool], dict[Any, float]] = field(default_factory=dict)

    @property
    def focus(self) -> Focus:
        return self.study.focus

    @cached_property
    def metric_sizes(self) -> list[str]:
        """The sizes with metrics of their own, ascending."""
        sizes = {size for _, kind, size in self.study.values if kind == self.kind}
        return sorted(sizes - {ALL}, key=int)

    @property
    def sizes(self) -> list[str]:
        """Those with guarantees too. Listed groups are pooled."""
        return [ALL] if self.study.variant.listed else self.metric_sizes

    @property
    def size(self) -> str:
        """The one to show where only one fits."""
        asked = str(self.focus.options.size)
        return asked if asked in self.sizes else self.sizes[(len(self.sizes) - 1) // 2]

    @property
    def some_sizes(self) -> list[str]:
        return list(dict.fromkeys([self.sizes[0], self.size, self.sizes[-1]]))

    def metrics(self, *topics: str) -> list[Measure]:
        """Those in focus, of some topics or of all."""
        shown = [m for m in self.study.measures if not m.part and self.focus.shows(m)]
        return [measure for measure in shown if measure.topic in topics or not topics]

    def levels(self, measure: Measure) -> list[Measure]:
        """The same metric at each cutoff, or the same field at each ε."""
        found = [each for each in self.study.measures if each.family == measure.family]
        return sorted(found, key=lambda each: each.at)

    def values(self, spot: Spot) -> dict[ShownMethod, Value]:
        held = self.study.values
        cells = ((m, held.get((m, self.kind, spot.size), {})) for m in self.study.methods)
        return {m: own[key] for m, own in cells if (key := (spot.measure, spot.slice)) in own}

    # Tests

    def gap(self, spot: Spot, method: ShownMethod, rival: ShownMethod) -> Tested:
        """By how much the method's value exceeds the rival's. Untested without per_group.csv."""
        if (spot.size, rival, method) in self._gaps and rival is not method:
            back = self.gap(spot, rival, method)
            return back._replace(mean=-back.mean)
        if (key := (spot.size, method, rival)) not in self._gaps:
            own, other = (self.study.samples.get((m, self.kind, spot.size)) for m in key[1:])
            self._gaps[key] = own.test(self._tested, other) if own and other else {}
        if (found := self._gaps[key].get(spot.measure)) is not None:
            return found
        values = self.values(spot)
        return Tested(values[method].mean - values[rival].mean)

    @cached_property
    def _tested(self) -> list[Measure]:
        return [m for m in self.study.measures if is_tested(m, self.study.variant, self.focus)]

    def differs(self, spot: Spot, method: ShownMethod, rival: ShownMethod) -> bool:
        """The family is the same for every table, so that a value has the same mark in each."""
        if (key := (spot.measure, spot.size == ALL)) not in self._corrected:
            tests = {
                (size, frozenset(pair)): self.gap(spot._replace(size=size), *pair).p
                for size in ([ALL] if spot.size == ALL else self.metric_sizes)
                for pair in combinations(self.values(spot._replace(size=size)), 2)
            }
            self._corrected[key] = dict(zip(tests, holm(list(tests.values())), strict=True))
        return self._corrected[key].get((spot.size, frozenset([method, rival])), 1) < ALPHA

    def is_promised(self, spot: Spot) -> bool:
        """Not for a slice that was not calibrated apart, nor for thresholds from another kind."""
        variant = self.study.variant
        covered = spot.slice.partition("=")[0] in (ALL, *variant.calibrated_by)
        return spot.measure.topic == PAPER or (covered and variant.calibrates_on(self.kind))

    def exceeds(self, spot: Spot, method: ShownMethod) -> bool:
        """Whether a loss's whole interval lies above ε."""
        loss = self.values(spot)[method]
        return loss.mean - loss.margin > spot.measure.at and self.is_judged(spot, method)

    def is_judged(self, spot: Spot, method: ShownMethod) -> bool:
        """Where a loss can rise, a share δ of calibrations may fail, and they may be the only ones
        that give a list. So lists that are as rare as that are not judged."""
        entry, answered = self.focus.guarantees[spot.measure.topic], self.beside(spot, "answered")
        return entry.monotone or self.values(answered)[method].mean > (entry.delta or 0)

    def beside(self, spot: Spot, part: str) -> Spot:
        """Another field of the same lists."""
        return spot._replace(measure=self.focus.of(spot.measure.topic, part, spot.measure.at))

    def alarm(self, spot: Spot, method: ShownMethod) -> str:
        """The mark of a loss above ε."""
        if spot.measure.part != "loss" or not self.exceeds(spot, method):
            return ""
        return EXCEEDS if self.is_promised(spot) else UNPROMISED

    # Tables and charts

    def cells(
        self, spot: Spot, among: Sequence[ShownMethod] | None = None
    ) -> dict[ShownMethod, Cell]:
        measure, values = spot.measure, self.values(spot)
        values = {method: values[method] for method in among or values if method in values}
        merits = {method: measure.sign * value.mean for method, value in values.items()}
        best = max(merits, key=merits.__getitem__) if len(set(merits.values())) > 1 else None
        cells = {}
        for method, (mean, margin, *_) in values.items():
            is_best = best is not None and merits[method] == merits[best]
            mark = (
                DIFFERS if best and self.differs(spot, method, best) else self.alarm(spot, method)
            )
            cells[method] = Cell.of(mean, margin, measure.spec, is_best, mark)
        return cells

    def row(self, spot: Spot) -> dict[str, Cell]:
        return {method.title: cell for method, cell in self.cells(spot).items()}

    def table(self, name: str, heading: str, corner: str, spots: Mapping[str, Spot]) -> Table:
        """A row for each spot, by its label, and a column for each method."""
        rows: Grid = {(label,): row for label, spot in spots.items() if (row := self.row(spot))}
        caption = self.caption(heading, spots.values())
        return Table(self.name(name), heading, caption, (corner,), rows, self.study.sources)

    def by_size(self, measure: Measure) -> dict[str, Spot]:
        sizes = self.sizes if measure.part else self.metric_sizes
        return {size: Spot(measure, size) for size in sizes}

    def series(self, spots: Mapping[float, Spot], less_epsilon: bool = False) -> list[Series]:
        """A line for each method, through the spot that each x stands for."""
        values, lines = {x: self.values(spot) for x, spot in spots.items()}, []
        for method in self.study.methods:
            if own := {x: spots[x] for x in spots if method in values[x]}:
                y = [values[x][method].mean - less_epsilon * own[x].measure.at for x in own]
                margins = [values[x][method].margin for x in own]
                ringed = [self.alarm(spot, method) == EXCEEDS for spot in own.values()]
                lines.append(Series(method.title, method.look, list(own), y, margins, 0, ringed))
        return lines

    def size_panel(self, measure: Measure) -> Panel:
        """Sizes of which only a few groups are listed would drown the rest in their intervals."""
        variant, spots = self.study.variant, {}
        fewest = _FEWEST_DRAWN * variant.config.repeats if variant.listed else 0
        for size, spot in self.by_size(measure).items():
            if size != ALL and any(value.groups >= fewest for value in self.values(spot).values()):
                spots[float(size)] = spot
        ticks = {x: spot.size for x, spot in spots.items()}
        return Panel("Group size", measure.title, self.series(spots), ticks)

    def chart(self, name: str, subject: str, spots: Iterable[Spot], *panels: Panel) -> Chart:
        caption = self.caption(subject, spots, marks="", in_table=False)
        return Chart(self.name(name), caption, list(panels), self.study.stamp, self.study.sources)

    # Words

    def name(self, name: str) -> str:
        return f"{self.study.prefix}-{slug(self.kind * (len(self.study.kinds) > 1), name)}"

    def groups(self, size: str | None = None) -> str:
        """Such as `pairs`. The kind is left to the caller."""
        named = {None: "groups", ALL: "listed groups", "1": "single users", "2": "pairs"}
        return named.get(size, f"groups of {size}")

    def of_kind(self, size: str | None = None) -> str:
        kind = "listed" if self.study.variant.listed else self.kind
        return f"{kind} {self.groups(None if size == ALL else size)}"

    def setting(self, spots: Iterable[Spot]) -> str:
        sizes = {spot.size for spot in spots}
        return f"{self.study.title}; {self.of_kind(sizes.pop() if len(sizes) == 1 else None)}"

    def basis(self, spots: Iterable[Spot]) -> str:
        """Whether the promise behind these values is proved, or only measured."""
        losses = [self.beside(s, "loss") for s in spots if s.measure.part and self.is_promised(s)]
        proved = {value.proved for loss in losses for value in self.values(loss).values()}
        if len(proved) > 1:
            return "partly proved and partly measured"
        return "proved" if any(proved) else "measured"

    def notes(self, spots: Iterable[Spot], marks: str = BEST, in_table: bool = True) -> list[str]:
        """What a caption says of the intervals, the marks and the promise."""
        spots = list(spots)
        promised = {self.is_promised(spot) for spot in spots if spot.measure.part == "loss"}
        pooled = dict.fromkeys(spot.measure.title for spot in spots if spot.measure.pooled)
        ranked = marks and self.study.methods[1:] and any(spot.measure.sign for spot in spots)
        stale = any(v.margin >= 0 and not v.settled for s in spots for v in self.values(s).values())
        notes = {
            _STORED_INTERVALS if stale else INTERVALS: True,
            "They allow for the differences between cuts too.": self.study.timeline,
            marks if self.study.samples else "Bold: best of the methods, with no test.": ranked,
            f"{', '.join(pooled)}: of all groups together, with no test.": pooled,
            f"The promise is {self.basis(spots)}.": any(s.measure.part for s in spots),
            f"{EXCEEDS if in_table else _RINGED}: the interval lies above ε.": True in promised,
            f"{UNPROMISED}: above ε, where nothing is promised.": in_table and False in promised,
        }
        return [note for note, applies in notes.items() if applies]

    def caption(
        self, subject: str, spots: Iterable[Spot], marks: str = BEST, in_table: bool = True
    ) -> str:
        spots = list(spots)
        return " ".join([f"{subject}: {self.setting(spots)}.", *self.notes(spots, marks, in_table)])

    def contest(self, measure: Measure, method: ShownMethod, rival: ShownMethod) -> str:
        """A sentence such as `In NDCG@10, cgrs leads grs by 0.042 ± 0.012 for random pairs.`"""
        above, below = _VERBS[measure.sign]
        spots = [Spot(measure, size) for size in self.some_sizes]
        gaps = {
            s.size: self.gap(s, method, rival)
            for s in spots
            if {method, rival} <= self.values(s).keys()
        }

        def verb(size: str) -> str:
            gap = gaps[size]
            is_level = gap.p >= ALPHA or gap.mean == 0
            return "" if is_level else above if gap.mean > 0 else below

        def size_text(size: str) -> str:
            (mean, margin, p), groups = gaps[size], self.groups(size)
            if not verb(size):
                return f"{groups} ({amount(mean, margin, measure.spec, signed=True)})"
            untested = " (untested)" * math.isnan(p)
            return f"{amount(abs(mean), margin, measure.spec)}{untested} for {groups}"

        clauses = []
        for word, sizes in groupby(gaps, verb):
            start = f"{method.title} {word} {rival.title} by"
            level = f"the gap between {method.title} and {rival.title} is within the noise for"
            clauses.append(f"{start if word else level} {listing(map(size_text, sizes))}")
        promise = f" at ε = {measure.at:g} ({self.basis(spots)})" if measure.part else ""
        of = f" under the {measure.topic} guarantee" if measure.part else ""
        subject = lower_first(measure.title) + of + promise
        return f"In {subject}, {'; '.join(clauses)}." if clauses else ""

    def standings(self, measure: Measure) -> Iterable[str]:
        """The best method's value, and the reference against the best of the others."""
        spot, reference = Spot(measure, self.size), self.study.reference(self.study.methods)
        values = self.values(spot)
        ranked = sorted(values, key=lambda method: -measure.sign * values[method].mean)
        shown = [method for method in ranked if method in (*ranked[:3], reference)]
        if shown:
            promise = f" at ε = {measure.at:g} ({self.basis([spot])})" if measure.part else ""
            numbers = (f"{amount(*values[m][:2], measure.spec)} with {m.title}" for m in shown)
            yield f"{measure.title}{promise}, for {self.groups(self.size)}: {listing(numbers)}."
        for rival in [method for method in ranked if method is not reference][:1]:
            yield self.contest(measure, reference, rival)
