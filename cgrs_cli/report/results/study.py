"""A study: all results under one protocol and sweep point, so all on the same groups."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cgrs_cli.errors import UsageError
from cgrs_cli.report import quantities
from cgrs_cli.report.promises import DELTA, PAPER, PROMISES, stratum
from cgrs_cli.report.results.focus import Focus
from cgrs_cli.report.results.measurements import Folder
from cgrs_cli.report.results.methods import Method
from cgrs_cli.report.results.variant import Data, Variant
from cgrs_cli.report.statistics import ALPHA, excess_tests, holm, paired_tests, unpaired_tests
from cgrs_cli.report.wording import settings_text


@dataclass(frozen=True, eq=False)
class Study:
    """The tables are those of `Folder`, with each method under its title."""

    variant: Variant
    """Of its first folder. The others have the same data and protocol."""
    distinguishing: dict[str, Any]
    """The settings that tell it from other studies of the dataset."""
    folders: list[Folder]
    focus: Focus
    methods: list[Method]
    summary: pd.DataFrame
    measured_losses: pd.DataFrame
    samples: pd.DataFrame
    notes: list[str]

    @property
    def data(self) -> Data:
        return self.variant.data

    @property
    def protocol(self) -> dict[str, Any]:
        return self.variant.protocol

    @property
    def point(self) -> dict[str, Any]:
        """The swept values. Empty outside a sweep."""
        return self.variant.values

    @property
    def repeats(self) -> int:
        return self.variant.config.repeats

    @property
    def provisional(self) -> bool:
        return self.repeats == 1 or self.variant.one_split

    @property
    def on_validation(self) -> bool:
        return self.protocol["split.validation"] is not None

    @property
    def title(self) -> str:
        settings = f" ({settings_text(self.distinguishing)})" if self.distinguishing else ""
        return self.data.title + settings + (", on validation data" if self.on_validation else "")

    @property
    def cases(self) -> str:
        """What is ranked: with listed negatives, each test row is ranked alone."""
        return "test rows" if self.variant.candidates == "listed" else "groups"

    @property
    def interval(self) -> str:
        """What the intervals and tests are over."""
        if self.repeats > 1 and not self.variant.by_repeat:
            return f"the {self.cases} of one split, each averaged over {self.repeats} repeats"
        return self.loss_interval

    @property
    def loss_interval(self) -> str:
        """The same for calibrated losses, which every repeat tests anew."""
        if self.repeats == 1:
            return f"the {self.cases} of one split"
        return f"{self.repeats} repeats" + " of one split" * self.variant.one_split

    @cached_property
    def sizes(self) -> dict[str, list[str]]:
        """Each kind's sizes, ascending."""
        by_kind = self.summary.groupby("kind", sort=False)["size"].unique()
        return {kind: sorted(sizes, key=lambda s: (len(s), s)) for kind, sizes in by_kind.items()}

    @cached_property
    def all_metrics(self) -> list[str]:
        """Where members share their group's test items, fairness would only repeat accuracy."""
        left_out = "fairness" if self.variant.own_histories else None
        return [metric for metric in self._by_metric if quantities.topic(metric) != left_out]

    @cached_property
    def metrics(self) -> list[str]:
        """Those at the focus cutoff, and those that have none."""
        return [metric for metric in self.all_metrics if self.focus.shows(metric)]

    def named(self, name: str) -> list[Method]:
        return [method for method in self.methods if method.name == name]

    @cached_property
    def asked_for(self) -> Method | None:
        """The method that `--reference` names, if it is in this study."""
        asked = (self.focus.reference or "").casefold()
        found = [method for method in self.methods if method.title.casefold() == asked]
        found = found or [method for method in self.methods if method.label.casefold() == asked]
        if found[1:]:
            titles = ", ".join(repr(method.title) for method in found)
            raise UsageError(f"--reference {found[0].label} fits several methods: {titles}")
        return found[0] if found else None

    @cached_property
    def reference(self) -> Method:
        """The method at the centre of the verdicts. Its results play no part in the choice."""
        personal = [method for method in self.methods if method.name not in ("popular", "random")]
        usual = self.named("cgrs") or self.named("blend") or personal or self.methods
        return self.asked_for or usual[0]

    def means(self, metric: str) -> pd.DataFrame:
        return self._by_metric.get(metric, self.summary[:0])

    @cached_property
    def _by_metric(self) -> dict[str, pd.DataFrame]:
        return dict(iter(self.summary[self.summary["groups"] > 0].groupby("metric", sort=False)))

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """Tests of every metric, for each ordered pair of methods: `paired` where `samples` allows.

        `p` is uncorrected. `differs` holds after Holm's correction over a metric's pairs and
        sizes within a kind, so that a value has the same mark in every table that shows it.
        """
        tests = paired_tests(self.samples).assign(paired=True)
        if set(self.samples["method"]) != set(self.summary["method"]):
            weaker = unpaired_tests(self.summary).assign(paired=False)
            tests = pd.concat([tests, weaker] if len(tests) else [weaker], ignore_index=True)
            tests = tests.drop_duplicates(["kind", "size", "metric", "method", "rival"])
        once = tests["method"] < tests["rival"]
        family = [tests["metric"], tests["kind"], tests["paired"], once]
        return tests.assign(differs=tests["p"].groupby(family).transform(holm) < ALPHA)

    @cached_property
    def guarantees(self) -> list[str]:
        return [name for name in PROMISES if (self.losses["guarantee"] == name).any()]

    @cached_property
    def losses(self) -> pd.DataFrame:
        """`measured_losses`, with what was `promised`, and what significantly `exceeds` ε.

        Nothing is promised for a slice whose stratum was not calibrated apart, or for `shifted`
        groups, of another kind than those that calibrated. In one split the halves calibrate one
        another, so what calibration promised goes untested there. So does `precision` where lists
        are `rare`.
        """
        rows = self.measured_losses
        if self.variant.own_histories:
            rows = rows[rows["slice"] != "member=worst"]
        paper, calibrated_on = rows["guarantee"] == PAPER, self.protocol["calibration.kind"]
        alike = rows["kind"] == (calibrated_on or rows["kind"])
        covered = rows["slice"].map(stratum).isin(["all", *self.variant.calibrated_by])
        promised = paper | (alike & covered)
        # A share δ of calibrations may go wrong, and they may be the only ones that give a list.
        rare = (rows["guarantee"] == "precision") & (rows["answered"] <= self.delta("precision"))
        p = excess_tests(rows).where((paper | ~promised | (self.repeats > 1)) & ~rare)
        family = [rows["guarantee"], rows["slice"] == "all", promised]
        exceeds = p.groupby(family).transform(holm) < ALPHA
        return rows.assign(promised=promised, shifted=~alike & ~paper, rare=rare, exceeds=exceeds)

    def delta(self, guarantee: str) -> float:
        """The chance that a calibration breaks the promise. 0 where it bounds the expected loss."""
        return self.variant.config.calibration.delta or DELTA * (guarantee == "precision")

    def losses_of(self, guarantee: str, in_focus: bool = False) -> pd.DataFrame:
        """The rows for whole groups: at every ε, or at the one in focus."""
        rows = self.losses
        kept = (rows["guarantee"] == guarantee) & (rows["slice"] == "all")
        return rows[
            kept & (rows["epsilon"] == self.focus.epsilon_of(guarantee)) if in_focus else kept
        ]
