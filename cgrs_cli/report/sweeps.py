"""Sweeps: studies that differ only in their swept values."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cgrs_cli.report import quantities
from cgrs_cli.report.results.methods import Method
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.wording import differing, settings_text


@dataclass(frozen=True)
class Sweep:
    points: list[Study]

    @property
    def keys(self) -> list[str]:
        return list(self.points[0].point)

    @property
    def title(self) -> str:
        first = self.points[0]
        fixed = {key: value for key, value in first.distinguishing.items() if key not in self.keys}
        on = ", on validation data" if first.on_validation else ""
        setting = f" ({settings_text(fixed)})" if fixed else ""
        return f"Sweep of {' and '.join(self.keys)} on {first.data.title}{setting}{on}"

    @property
    def methods(self) -> list[Method]:
        return list({m.title: m for study in self.points for m in study.methods}.values())

    @property
    def changes_protocol(self) -> bool:
        return self._changes_groups or bool(differing([s.protocol for s in self.points]))

    @property
    def _changes_groups(self) -> bool:
        return any(key.startswith("groups") for key in self.keys)

    def means(self, metric: str) -> pd.DataFrame:
        """Each method's `mean` at each `point`, over the kinds and sizes that it has at them all.

        The `margin` is the mean of theirs, which is no less than that of their mean.
        """
        rows = pd.concat(s.means(metric).assign(point=i) for i, s in enumerate(self.points))
        if not self._changes_groups:
            has = rows.groupby(["method", "kind", "size"])["point"].transform("size")
            rows = rows[has == rows.groupby("method")["point"].transform("nunique")]
        return rows.groupby(["method", "point"])[["mean", "margin"]].mean().reset_index()

    @cached_property
    def best(self) -> pd.DataFrame:
        """The row of `means` with each swept method's best point, if one may be picked."""
        rows = self.means(self.points[0].focus.metric)
        may_pick = self.points[0].on_validation and not self.changes_protocol
        swept = [method.title for method in self.methods if method.swept and may_pick]
        rows = rows[rows["method"].isin(swept)]
        return rows.loc[rows.groupby("method")["mean"].idxmax()]

    @property
    def findings(self) -> list[str]:
        if self.changes_protocol:
            return ["The points differ in protocol, so their scores rank no value above another."]
        if not self.points[0].on_validation:
            return [
                "These scores are on test data, so no best value is named. To pick one, run the "
                "sweep with --set split.validation=0.2, then run the value that it names once on "
                "the test data."
            ]
        title = quantities.title(self.points[0].focus.metric)
        swept = {method.title: method.swept for method in self.methods}
        findings = []
        for row in self.best.itertuples():
            point = self.points[row.point].point
            own = {key: point[key] for key in point if key.rpartition(".")[2] in swept[row.method]}
            findings.append(
                f"Best for {row.method} on validation data: {settings_text(own)} "
                f"({title} {row.mean:.3f})."
            )
        return findings


def find_sweeps(studies: Sequence[Study]) -> list[Sweep]:
    grouped: dict[str, list[Study]] = {}
    for study in studies:
        if study.point:
            grouped.setdefault(repr(_unswept(study)), []).append(study)
    return [Sweep(_in_order(points)) for points in grouped.values() if len(points) > 1]


def _unswept(study: Study) -> tuple[list[str], dict[str, Any]]:
    settings = study.variant.filters | study.protocol
    settings["ratings.checksum"] = None  # It comes and goes with a swept `ratings.like`.
    if any(key.startswith("dataset.") for key in study.point):
        settings["dataset.checksum"] = study.data.source_sha256
    swept = tuple(f"{key}." for key in study.point)
    return sorted(study.point), {k: v for k, v in settings.items() if not f"{k}.".startswith(swept)}


def _in_order(points: list[Study]) -> list[Study]:
    """Numbers ascend, whichever folders they came from. Other values follow, as they came."""

    def rank(key: str, value: Any) -> tuple[bool, float]:
        if isinstance(value, int | float):
            return False, value
        return True, [study.point[key] for study in points].index(value)

    return sorted(
        points, key=lambda study: [rank(key, study.point[key]) for key in points[0].point]
    )
