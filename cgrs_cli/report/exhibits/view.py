"""One kind of group in one study: what a table or chart shows, and the words for it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pandas as pd

from cgrs_cli.report import quantities
from cgrs_cli.report.exhibits.table import DIFFERS, Cell
from cgrs_cli.report.promises import SIGNS
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.wording import groups_phrase, slug


@dataclass(frozen=True)
class View:
    study: Study
    kind: str
    prefix: str
    """Starts the names of the study's files, and tells its dataset."""

    @property
    def sizes(self) -> list[str]:
        return self.study.sizes[self.kind]

    @property
    def size(self) -> str:
        return self.study.focus.size_among(self.sizes)

    @property
    def listed(self) -> bool:
        """Listed groups are pooled, so there is nothing to show against size."""
        return self.study.variant.listed

    @property
    def titles(self) -> list[str]:
        return [method.title for method in self.study.methods]

    def name(self, *parts: str) -> str:
        kind = self.kind if len(self.study.sizes) > 1 else ""
        return f"{self.prefix}-{slug(kind, *parts)}"

    def heading(self, text: str) -> str:
        return f"{text}, {groups_phrase(self.kind)}" if len(self.study.sizes) > 1 else text

    def setting(self, size: str | None = None) -> str:
        return f"{self.study.title}; {groups_phrase(self.kind, size)}"

    def losses(self, guarantee: str, in_focus: bool = False) -> pd.DataFrame:
        rows = self.study.losses_of(guarantee, in_focus)
        return rows[rows["kind"] == self.kind]

    def slices(self, guarantee: str) -> pd.DataFrame:
        """Whole groups and then each slice, at the size and ε in focus. Empty without slices."""
        rows = self.study.losses
        kept = (rows["guarantee"] == guarantee) & (rows["kind"] == self.kind)
        epsilon = self.study.focus.epsilon_of(guarantee)
        rows = rows[kept & (rows["size"] == self.size) & (rows["epsilon"] == epsilon)]
        return rows if (rows["slice"] != "all").any() else rows[:0]

    def estimates(self, metric: str, size: str) -> dict[str, tuple[float, float]]:
        """Each method's mean and margin."""
        return self._estimates.get((metric, size), {})

    def cells(self, metric: str, size: str) -> dict[str, Cell]:
        """Each method's value, with the best in bold and marks on those that differ from it."""
        found, sign = self.estimates(metric, size), quantities.sign(metric)
        best = None
        if sign and len(found) > 1:
            best = max(found, key=lambda method: sign * found[method][0])
        return {
            method: Cell.of(
                mean,
                margin,
                quantities.number_format(metric),
                best=best is not None and mean == found[best][0],
                mark=DIFFERS if (metric, size, best, method) in self._differing else "",
            )
            for method, (mean, margin) in found.items()
        }

    def measure_cells(self, guarantee: str, column: str, size: str) -> dict[str, Cell]:
        """The same for a column of guarantees.csv that has no interval, at the ε in focus."""
        rows = self.losses(guarantee, in_focus=True)
        values = rows[rows["size"] == size].set_index("method")[column]
        # A long list is no worse under `precision`, which is judged by what it finds.
        merits = values * SIGNS[column] * ((guarantee, column) != ("precision", "length"))
        best = (merits == merits.max()) & (merits > merits.min())
        spec = ".0%" if column == "answered" else ",.1f"
        return {m: Cell(format(value, spec), best=bool(best[m])) for m, value in values.items()}

    def row(self, metric: str, size: str) -> list[Cell]:
        cells = self.cells(metric, size)
        return [cells.get(title, Cell()) for title in self.titles]

    @cached_property
    def untested(self) -> list[str]:
        """The methods that lack a paired test, at some size, against a method that has it too."""
        metric, tests = self.study.focus.metric, self._paired_tests
        tests = tests[tests["metric"] == metric]
        tested = set(zip(tests["size"], tests["method"], strict=True))
        shared = [size for size in self.sizes if len(self.estimates(metric, size)) > 1]
        return [
            title
            for title in self.titles
            if any(title in self.estimates(metric, s) and (s, title) not in tested for s in shared)
        ]

    @cached_property
    def _estimates(self) -> dict[tuple[str, str], dict[str, tuple[float, float]]]:
        rows = self.study.summary[self.study.summary["kind"] == self.kind].dropna(subset="mean")
        found: dict[tuple[str, str], dict[str, tuple[float, float]]] = {}
        columns = ["metric", "size", "method", "mean", "margin"]
        for metric, size, method, mean, margin in rows[columns].to_numpy().tolist():
            found.setdefault((metric, size), {})[method] = mean, margin
        return found

    @cached_property
    def _paired_tests(self) -> pd.DataFrame:
        tests = self.study.comparisons
        return tests[(tests["kind"] == self.kind) & tests["paired"]]

    @cached_property
    def _differing(self) -> set[tuple[Any, ...]]:
        tests = self._paired_tests[self._paired_tests["differs"]]
        return set(map(tuple, tests[["metric", "size", "method", "rival"]].to_numpy().tolist()))
