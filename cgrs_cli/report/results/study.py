"""A study: all results under one protocol and sweep point, so all on the same groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cgrs_cli.report.results.focus import Focus
from cgrs_cli.report.results.manifest import Data
from cgrs_cli.report.results.methods import Method
from cgrs_cli.report.statistics import ALPHA, holm, miss_rate_tests, paired_tests
from cgrs_cli.report.wording import settings_text


@dataclass(frozen=True, eq=False)
class Study:
    """The tables are those of `Folder`, with each method under its title."""

    data: Data
    telling: dict[str, Any]
    """The settings that tell it from other studies of the dataset."""
    filters: dict[str, Any]
    protocol: dict[str, Any]
    point: dict[str, Any]
    """The swept values. Empty outside a sweep."""
    focus: Focus
    methods: list[Method]
    summary: pd.DataFrame
    validity: pd.DataFrame
    samples: pd.DataFrame
    notes: list[str]

    @property
    def repeats(self) -> int:
        return self.protocol["repeats"]

    @property
    def on_validation(self) -> bool:
        return self.protocol.get("split.validation") is not None

    @property
    def title(self) -> str:
        settings = f" ({settings_text(self.telling)})" if self.telling else ""
        return self.data.title + settings + (", on validation data" if self.on_validation else "")

    @property
    def interval(self) -> str:
        """What the intervals and tests are over."""
        return f"{self.repeats} repeats" if self.repeats > 1 else "the groups of one split"

    @cached_property
    def sizes(self) -> dict[str, list[str]]:
        """Each kind's sizes, ascending."""
        by_kind = self.summary.groupby("kind", sort=False)["size"].unique()
        return {kind: sorted(sizes, key=lambda s: (len(s), s)) for kind, sizes in by_kind.items()}

    @cached_property
    def metrics(self) -> list[str]:
        """Those at the focus cutoff, and those that have none."""
        return [metric for metric in self._by_metric if self.focus.shows(metric)]

    def named(self, name: str) -> list[Method]:
        return [method for method in self.methods if method.name == name]

    def means(self, metric: str) -> pd.DataFrame:
        return self._by_metric[metric]

    @cached_property
    def _by_metric(self) -> dict[str, pd.DataFrame]:
        return dict(iter(self.summary.groupby("metric", sort=False)))

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Paired tests of every metric in focus, for each ordered pair of methods.

        `p` is uncorrected. `differs` holds after Holm's correction over a metric's pairs and
        sizes within a kind, so that a value has the same mark in every table that shows it.
        """
        tests = paired_tests(self.samples)
        once = tests["method"] < tests["rival"]
        family = [tests["metric"], tests["kind"], once]
        return tests.assign(differs=tests["p"].groupby(family).transform(holm) < ALPHA)

    @cached_property
    def sets(self) -> pd.DataFrame:
        """`validity`, with `exceeds`: the miss rate is significantly above ε.

        In one split the halves calibrate one another, so calibrated sets go untested there.
        """
        rows = self.validity
        p = miss_rate_tests(rows).where((rows["sets"] == "paper") | (self.repeats > 1))
        return rows.assign(exceeds=p.groupby(rows["sets"]).transform(holm) < ALPHA)
