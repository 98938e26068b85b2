"""Sweeps: studies that differ only in their swept values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from cgrs_cli.evaluation.intervals import ALPHA
from cgrs_cli.evaluation.names import ALL, COVERAGE
from cgrs_cli.report.exhibits import Cell, Chart, Grid, Panel, Series, Table, Topic
from cgrs_cli.report.measures import Measure
from cgrs_cli.report.methods import ShownMethod, swept_option
from cgrs_cli.report.runs import Value
from cgrs_cli.report.samples import GroupValues, Tested
from cgrs_cli.report.study import Place, Study, sources_of
from cgrs_cli.report.topics.guarantees import file_name
from cgrs_cli.report.view import View
from cgrs_cli.report.wording import amount, differing, settings_text, slug, value_text

_OTHER_PROTOCOLS = "The points differ in protocol, so their scores rank no value above another."
_ON_TEST_DATA = (
    "These scores are on test data, so no best value is named. To pick one, run the sweep with "
    "--set split.validation=0.2, then run the value that it names once on the test data."
)


@dataclass(frozen=True)
class Sweep:
    points: list[Study]
    prefix: str

    @property
    def keys(self) -> list[str]:
        return list(self.points[0].variant.values)

    @property
    def title(self) -> str:
        first = self.points[0]
        fixed = {key: value for key, value in first.distinguishing.items() if key not in self.keys}
        data = first.variant.data.title + (f" ({settings_text(fixed)})" if fixed else "")
        return (
            f"Sweep of {' and '.join(self.keys)} on {data}"
            + ", on validation data" * first.on_validation
        )

    @property
    def methods(self) -> list[ShownMethod]:
        return list(dict.fromkeys(method for study in self.points for method in study.methods))

    @cached_property
    def _changes_protocol(self) -> bool:
        protocols = [study.variant.protocol for study in self.points]
        return bool(differing(protocols)) or any(key.startswith("groups") for key in self.keys)

    def topic(self) -> Topic:
        if self._changes_protocol or not self.points[0].on_validation:
            why = _OTHER_PROTOCOLS if self._changes_protocol else _ON_TEST_DATA
            return Topic("", "", [why], self._tables(set()), self._charts())
        choices = {method: self._choose(method) for method in self.methods if method.swept}
        findings = [finding for finding, _ in choices.values()]
        best = {(method, study) for method, (_, own) in choices.items() for study in own}
        return Topic("", "", findings, self._tables(best), self._charts())

    def _places(self, method: ShownMethod) -> dict[Study, list[Place]]:
        """At each of a method's points, its kinds and sizes: those that all share, if any."""
        own = {
            s: [(method, kind, size) for kind in s.kinds for size in View(s, kind).sizes]
            for s in self.points
        }
        own = {s: [p for p in own[s] if p in s.values] for s in own if method in s.methods}
        shared = [
            p for p in next(iter(own.values())) if all(p in places for places in own.values())
        ]
        return {study: shared or places for study, places in own.items()}

    def _means(self, measure: Measure, method: ShownMethod) -> dict[Study, Value]:
        """Over the kinds and sizes. The mean of their margins is no less than their mean's."""
        found = {
            study: [value[:2] for p in places if (value := study.values[p].get((measure, ALL)))]
            for study, places in self._places(method).items()
        }
        return {study: Value(*np.mean(pairs, axis=0)) for study, pairs in found.items() if pairs}

    def _choose(self, method: ShownMethod) -> tuple[str, list[Study]]:
        """A sentence, and the points of a value that leads every other by more than the noise."""
        measure, places = self.points[0].headline, self._places(method)
        means, points = self._means(measure, method), dict[str, list[Study]]()
        for study in sorted(means, key=lambda study: -means[study].mean):
            values = study.variant.values.items()
            own = {key: value for key, value in values if swept_option(key) in method.swept}
            points.setdefault(settings_text(own), []).append(study)
        (best, (top, *_)), *others = points.items()

        def lead(other: Study) -> Tested:
            untested = Tested(means[top].mean - means[other].mean)
            if not all(place in s.samples for s in (top, other) for place in places[top]):
                return untested
            pair = [GroupValues.joined([s.samples[p] for p in places[top]]) for s in (top, other)]
            return pair[0].test([measure], pair[1]).get(measure, untested)

        if not (leads := {text: lead(studies[0]) for text, studies in others}):
            return f"{method.title} has no two values to compare.", []
        close = [text for text, gap in leads.items() if not (gap.p < ALPHA and gap.mean > 0)]
        rival, score = (close or list(leads))[0], f"{best} ({measure.title} {means[top].mean:.3f})"
        gap = f"leads {rival} by {amount(*leads[rival][:2], measure.spec)}"
        if not close:
            return f"Best for {method.title} on validation data: {score}. It {gap}.", points[best]
        why = "untested" if np.isnan(leads[rival].p) else "within the noise"
        return f"No best value for {method.title}: {score} {gap}, which is {why}.", []

    def _caption(self, measure: Measure, fixed: str = "") -> str:
        basis = ""
        if measure.part:
            loss = self.points[0].focus.of(COVERAGE, "loss"), ALL
            values = (v[loss] for s in self.points for v in s.values.values() if loss in v)
            basis = f" The promise is {'proved' if all(v.proved for v in values) else 'measured'}."
        return (
            f"{self.title}{fixed}: {measure.heading}. Means and 95% intervals are averaged over "
            f"the kinds and sizes of group, which errs on the wide side.{basis}"
        )

    def _tables(self, best: set[tuple[ShownMethod, Study]]) -> Iterator[Table]:
        first = self.points[0]
        others = View(first, first.kinds[0]).metrics("own", "predicted", "served")
        sets = [first.focus.merit(COVERAGE)] if first.variant.config.calibrates else []
        labels = {
            s: (", ".join(value_text(s.variant.values[k]) for k in self.keys),) for s in self.points
        }
        for measure in dict.fromkeys([first.headline, *sets, *others]):
            rows: Grid = {label: {} for label in labels.values()}
            for method in self.methods:
                for study, value in self._means(measure, method).items():
                    is_best = measure == first.headline and (method, study) in best
                    rows[labels[study]][method.title] = Cell.of(*value[:2], measure.spec, is_best)
            bold = any(cell.best for row in rows.values() for cell in row.values())
            caption = self._caption(measure) + " Bold: a swept method's best value." * bold
            name = f"{self.prefix}-{slug(file_name(measure) if measure.part else measure.name)}"
            yield Table(
                name,
                measure.heading,
                caption,
                (", ".join(self.keys),),
                rows,
                sources_of(self.points),
            )

    def _charts(self) -> Iterator[Chart]:
        """The key with the most values runs along the axis. The others' values get a chart each."""
        first, measure = self.points[0], self.points[0].headline
        key = max(
            self.keys, key=lambda key: len({repr(s.variant.values[key]) for s in self.points})
        )
        charted: dict[str, dict[Study, Any]] = {}
        for study in self.points:
            others = {other: value for other, value in study.variant.values.items() if other != key}
            charted.setdefault(settings_text(others), {})[study] = study.variant.values[key]
        for number, (others_text, values) in enumerate(charted.items(), 1):
            numeric = all(type(value) in (int, float) for value in values.values())
            x = values if numeric else {study: place for place, study in enumerate(values)}
            series = []
            for method in self.methods:
                if means := {x[s]: v for s, v in self._means(measure, method).items() if s in x}:
                    y, margins = ([value[field] for value in means.values()] for field in (0, 1))
                    series.append(Series(method.title, method.look, list(means), y, margins))
            fixed = f", at {others_text}" if others_text else ""
            ticks = {x[study]: value_text(value) for study, value in values.items()}
            panel = Panel(key + fixed, measure.title, series, ticks, not numeric, log_x=numeric)
            name = f"{self.prefix}-{slug(measure.name, str(number) * (len(charted) > 1))}"
            yield Chart(
                name, self._caption(measure, fixed), [panel], first.stamp, sources_of(self.points)
            )


def find_sweeps(studies: Sequence[Study]) -> list[list[Study]]:
    grouped: dict[str, list[Study]] = {}
    for study in studies:
        if study.variant.values:
            grouped.setdefault(repr(_unswept(study)), []).append(study)
    return [_in_order(points) for points in grouped.values() if len(points) > 1]


def _unswept(study: Study) -> tuple[list[str], list[tuple[str, Any]]]:
    point, settings = study.variant.values, study.variant.filters | study.variant.protocol
    settings.pop("ratings.checksum", None)  # It comes and goes with a swept `ratings.like`.
    if any(key.startswith("dataset.") for key in point):
        settings["dataset.checksum"] = study.variant.data.source_sha256
    # Predicted measures compare no two models, so points that differ in theirs are no sweep.
    settings["models"] = sorted(set(study.models.values()))
    swept = tuple(f"{key}." for key in point)
    return sorted(point), sorted(
        item for item in settings.items() if not f"{item[0]}.".startswith(swept)
    )


def _in_order(points: list[Study]) -> list[Study]:
    """Numbers ascend, whichever folders they came from. Other values follow, as they came."""

    def rank(key: str, value: Any) -> tuple[bool, float]:
        if isinstance(value, int | float):
            return False, value
        return True, [study.variant.values[key] for study in points].index(value)

    keys = points[0].variant.values
    return sorted(points, key=lambda study: [rank(key, study.variant.values[key]) for key in keys])
