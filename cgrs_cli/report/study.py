"""A study: all results under one protocol and sweep point, so all on the same groups."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from cgrs_cli.evaluation.names import ALL
from cgrs_cli.report.manifest import CHECKSUMS, Manifest, VariantEntry
from cgrs_cli.report.measures import Focus, Measure
from cgrs_cli.report.methods import ShownMethod, find_method, identify
from cgrs_cli.report.runs import CellKey, Run, Values
from cgrs_cli.report.samples import GroupValues
from cgrs_cli.report.wording import differing, distinct, settings_text, slug

Held = TypeVar("Held")
Place = tuple[ShownMethod, str, str]
"""A method, a kind of group and a size."""
_ROUNDING = 1e-6
_CUT = ["guarantee", "epsilon", "cut"]


@dataclass(frozen=True, eq=False)
class Study:
    variant: VariantEntry
    """Of its first run. The others have the same data and protocol."""
    distinguishing: dict[str, Any]
    """The settings that tell it from other studies of the dataset."""
    prefix: str
    """Starts the names of its files."""
    runs: list[Run]
    focus: Focus
    method_of: dict[tuple[Run, str], ShownMethod]
    disputed: list[str]
    """The labels under which its folders give different results."""
    keeps: Callable[[ShownMethod, Measure], bool] = lambda method, measure: True
    """Which of its runs' values are its own."""

    @cached_property
    def values(self) -> dict[Place, Values]:
        merged: dict[Place, Values] = {}
        for run in self.runs:
            for place, values in self._placed(run, run.values).items():
                if own := {key: v for key, v in values.items() if self.keeps(place[0], key[0])}:
                    merged[place] = own | merged.get(place, {})
        return merged

    @cached_property
    def samples(self) -> dict[Place, GroupValues]:
        merged: dict[Place, GroupValues] = {}
        for run in self.runs:
            for place, sample in self._placed(run, run.samples).items():
                merged[place] = merged[place].widened(sample) if place in merged else sample
        return merged

    @cached_property
    def timeline(self) -> dict[Place, pd.DataFrame]:
        parts = [self._placed(run, run.timeline) for run in self.runs]
        return {
            place: pd.concat([p.get(place) for p in parts], ignore_index=True).drop_duplicates(_CUT)
            for place in dict.fromkeys(place for part in parts for place in part)
        }

    def _placed(self, run: Run, held: dict[CellKey, Held]) -> dict[Place, Held]:
        return {(self.method_of[run, m], kind, size): v for (m, kind, size), v in held.items()}

    @cached_property
    def methods(self) -> list[ShownMethod]:
        present = {method for method, _, _ in self.values}
        return [method for method in dict.fromkeys(self.method_of.values()) if method in present]

    @cached_property
    def kinds(self) -> list[str]:
        return list(dict.fromkeys(kind for _, kind, _ in self.values))

    @cached_property
    def measures(self) -> list[Measure]:
        """Where members share their group's test items, fairness would only repeat accuracy."""
        found = dict.fromkeys(measure for values in self.values.values() for measure, _ in values)
        left_out = ("", "fairness") if self.variant.own_histories else ("",)
        return [measure for measure in found if measure.part or measure.topic not in left_out]

    @property
    def headline(self) -> Measure:
        names = ("f_score", "rounds_served", f"predicted_ndcg@{self.focus.cutoff}")
        own = (measure for measure in map(self.focus.metric, names) if measure in self.measures)
        return next(own, self.focus.headline)

    @cached_property
    def models(self) -> dict[ShownMethod, str]:
        """The model behind each method that is judged by its own scores."""
        judged = {
            method
            for (method, _, _), values in self.values.items()
            if any(measure.topic == "predicted" for measure, _ in values)
        }
        return {
            method: settings_text(entry.model)
            for run in self.runs
            for entry in run.variant.config.methods
            if (method := self.method_of[run, entry.label]) in judged
        }

    @property
    def sources(self) -> list[Manifest]:
        return sources_of([self])

    @property
    def on_validation(self) -> bool:
        return "split.validation" in self.variant.protocol

    @property
    def title(self) -> str:
        settings = f" ({settings_text(self.distinguishing)})" if self.distinguishing else ""
        return self.variant.data.title + settings + ", on validation data" * self.on_validation

    @property
    def stamp(self) -> str:
        """What must stay with a figure wherever it is pasted."""
        marks = {"synthetic": self.variant.data.synthetic, "validation": self.on_validation}
        return ", ".join(f"{mark} data" for mark, applies in marks.items() if applies)

    def named(self, name: str) -> list[ShownMethod]:
        return [method for method in self.methods if method.entry.name == name]

    @cached_property
    def asked_for(self) -> ShownMethod | None:
        """The method that `--reference` names, if it is in this study."""
        return find_method(self.focus.options.reference or "", self.methods, "--reference")

    def reference(self, among: Sequence[ShownMethod]) -> ShownMethod:
        """The method that the others are tested against. Its results play no part in the choice."""
        order = {"cgrs": -2, "blend": -1, "popular": 1, "random": 1}
        return self.asked_for or min(among, key=lambda method: order.get(method.entry.name, 0))


def sources_of(studies: Sequence[Study]) -> list[Manifest]:
    return list({run.manifest.id: run.manifest for study in studies for run in study.runs}.values())


def merge(runs: Sequence[Run], focus: Focus) -> list[Study]:
    """One study for each protocol and sweep point.

    A run without a sweep joins every point that has its protocol, as a baseline.
    """
    heads: list[VariantEntry] = []
    for run in sorted(runs, key=lambda run: not run.variant.values):
        if not any(_joins(run.variant, head) for head in heads):
            heads.append(run.variant)
    joined = [[run for run in runs if _joins(run.variant, head)] for head in heads]

    paths, method_of = list(dict.fromkeys(run.path for run in runs)), identify(runs, {})
    name_of = dict(zip(paths, distinct(path.resolve().name for path in paths), strict=True))
    disputes = [list(_disagreeing(own, method_of)) for own in joined]
    method_of = identify(runs, {key: name_of[key[0]] for keys in disputes for key in keys})
    settings = [_distinguishing(head, heads) for head in heads]
    names = map(lambda h, s: slug(h.data.title, settings_text(s)) or "data", heads, settings)
    prefixes = distinct(names, "{}-{}")
    labels = [list(dict.fromkeys(label for _, label in keys)) for keys in disputes]
    studies = (
        Study(head, settings[n], prefixes[n], joined[n], focus, method_of, labels[n])
        for n, head in enumerate(heads)
    )
    return [part for study in studies for part in _by_model(study)]


def _by_model(study: Study) -> Iterator[Study]:
    """Predicted measures compare no two models, so each model gets a study of its own.

    One more holds what all methods have on held-out items.
    """
    models = {model: method.entry.name for method, model in study.models.items()}
    if len(models) < 2:
        yield study
        return

    def part(model: str, name: str) -> Study:
        return replace(
            study,
            distinguishing=study.distinguishing | {"model": name},
            prefix=f"{study.prefix}-{name}",
            keeps=lambda method, _: study.models.get(method) == model,
        )

    yield from map(
        part, models, distinct((slug(name) or "model" for name in models.values()), "{}-{}")
    )
    if any(measure.topic == "served" for measure in study.measures):
        yield replace(study, keeps=lambda _, measure: measure.topic != "predicted")


def _joins(variant: VariantEntry, head: VariantEntry) -> bool:
    return variant.values in ({}, head.values) and variant.protocol == head.protocol


def _distinguishing(head: VariantEntry, heads: list[VariantEntry]) -> dict[str, Any]:
    """The settings that tell a study from the others on a dataset of its name.

    A checksum is named only where no setting accounts for it.
    """
    namesakes = [other for other in heads if other.data.title == head.data.title]
    keys = set(differing([other.filters | other.protocol for other in namesakes]))
    if len({other.data.checksum for other in namesakes if other.filters == head.filters}) == 1:
        keys.discard("dataset.checksum")
    twins = [other for other in namesakes if other.data.checksum == head.data.checksum]
    if len({other.data.ratings_checksum for other in twins}) == 1:
        keys.discard("ratings.checksum")
    own = {k: v for k, v in (head.filters | head.protocol).items() if k in keys and v is not None}
    return {
        key: value[:8] if key in CHECKSUMS else value for key, value in own.items()
    } | head.values


def _disagreeing(
    runs: list[Run], method_of: dict[tuple[Run, str], ShownMethod]
) -> Iterator[tuple[Path, str]]:
    """The folder and label of each method whose results differ from another folder's.

    That happens where other code, or other files of scores, made them.
    """
    for first, second in combinations(runs, 2):
        for cell in first.values.keys() & second.values.keys():
            own, other, label = first.values[cell], second.values[cell], cell[0]
            gaps = [
                own[key].mean - other[key].mean for key in own if key in other and key[1] == ALL
            ]
            if (
                method_of[first, label] is method_of[second, label]
                and max(np.abs(gaps)) > _ROUNDING
            ):
                yield from ((run.path, label) for run in (first, second))
