"""The tables of one study and kind of group."""

from collections.abc import Iterator

import pandas as pd

from cgrs_cli.report import metrics
from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.table import DIFFERS, EXCEEDS, Cell, Table
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.statistics import ALPHA
from cgrs_cli.report.verdicts.accuracy import against_grs
from cgrs_cli.report.wording import distinct, slug


def main_tables(view: View) -> Iterator[Table]:
    yield _by_size(view, view.study.focus.metric)
    yield _overview(view)
    yield _miss_rates(view)
    yield _set_sizes(view)


def further_tables(view: View) -> Iterator[Table]:
    study = view.study
    yield from _against_grs(view)
    yield from _own_miss_rates(view)
    if len(view.sizes) > 1:
        shown = (study.focus.metric, metrics.SET_SIZE)
        yield from (_by_size(view, metric) for metric in study.metrics if metric not in shown)


def _row(view: View, metric: str, size: str) -> list[Cell]:
    cells = view.cells(metric, size)
    return [cells.get(title, Cell()) for title in view.titles]


def _by_size(view: View, metric: str) -> Table:
    heading = f"{captions.quantity(view.study, metric)} by group size{captions.direction(metric)}"
    return Table(
        view.name(metric, "by size"),
        view.heading(heading),
        f"{heading}: {view.setting()}. {captions.intervals(view.study)}{captions.marks([view])}",
        "Size",
        view.titles,
        [(size, _row(view, metric, size)) for size in view.sizes],
    )


def _overview(view: View) -> Table:
    study = view.study
    rows = [
        (captions.quantity(study, m) + captions.direction(m), _row(view, m, view.size))
        for m in study.metrics
    ]
    return Table(
        view.name("metrics"),
        view.heading(f"All metrics, size {view.size}"),
        f"All metrics: {view.setting(view.size)}. "
        f"{captions.intervals(study)}{captions.marks([view])}",
        "Metric",
        view.titles,
        rows,
    )


def _at_focus(view: View, which: str) -> pd.DataFrame:
    rows = view.sets(which)
    rows = rows[rows["epsilon"] == view.study.focus.epsilon]
    return rows.assign(column=rows["method"] + (", own sets" if which == "paper" else ""))


def _miss_rate_cells(rows: pd.DataFrame) -> dict[tuple[str, str], Cell]:
    return {
        (row.size, row.column): Cell.of(
            row.miss_rate, row.margin, ".3f", mark=EXCEEDS * row.exceeds
        )
        for row in rows.itertuples()
    }


def _grid(
    view: View, name: str, heading: str, notes: str, cells: dict[tuple[str, str], Cell]
) -> Table:
    """A table with a row a size, from cells keyed by size and column."""
    columns = list(dict.fromkeys(column for _, column in cells))
    return Table(
        view.name(name),
        view.heading(heading),
        f"{heading}: {view.setting()}. {captions.intervals(view.study)}{notes}",
        "Size",
        columns,
        [(size, [cells.get((size, c), Cell()) for c in columns]) for size in view.sizes],
    )


def _kinds_of_set(view: View) -> str:
    own = " Own sets come from the p-values of cgrs; the others are calibrated."
    return own if view.study.named("cgrs") else " The sets are calibrated."


def _miss_rates(view: View) -> Table:
    rows = pd.concat([_at_focus(view, "paper"), _at_focus(view, "calibrated")])
    notes = _kinds_of_set(view) + captions.excess() + captions.calibration(view.study)
    heading = f"Miss rate at ε = {view.study.focus.epsilon:g}"
    return _grid(view, "miss rate", heading, notes, _miss_rate_cells(rows))


def _set_sizes(view: View) -> Table:
    spec = metrics.number_format(metrics.SET_SIZE)
    cells = {
        (row.size, row.column): Cell.of(
            row.set_size, row.set_size_margin, spec, mark=EXCEEDS * row.exceeds
        )
        for row in _at_focus(view, "paper").itertuples()
    }
    notes = _kinds_of_set(view) + captions.marks([view]).replace(
        "best in", "smallest calibrated in"
    )
    if any(cell.alarm for cell in cells.values()):
        notes += f" {EXCEEDS}: misses significantly more than ε."
    for size in view.sizes:
        cells |= {(size, title): c for title, c in view.cells(metrics.SET_SIZE, size).items()}
    return _grid(view, "set size", f"Set size at ε = {view.study.focus.epsilon:g}", notes, cells)


def _own_miss_rates(view: View) -> Iterator[Table]:
    by_method = dict(iter(view.sets("paper").groupby("method", sort=False)))
    names = distinct((slug("own miss rate", method) for method in by_method), "{}-{}")
    for name, (method, rows) in zip(names, by_method.items(), strict=True):
        rows = rows.sort_values("epsilon", kind="stable")
        cells = _miss_rate_cells(rows.assign(column=rows["epsilon"].map("ε = {:g}".format)))
        yield _grid(view, name, f"Miss rate of the own sets of {method}", captions.excess(), cells)


def _against_grs(view: View) -> Iterator[Table]:
    """The tests behind the first verdict."""
    metric = view.study.focus.metric
    cases = against_grs(view.study, [metric])
    cells = {}
    for case in cases[(cases["kind"] == view.kind) & cases["p"].notna()].itertuples():
        pair, mark = f"{case.method} − {case.rival}", DIFFERS * (case.p < ALPHA)
        cells[case.size, pair] = Cell.of(case.difference, case.margin, "+.4f", mark=mark)
        cells[case.size, f"p, {pair}"] = Cell("< 0.001" if case.p < 0.001 else f"{case.p:.3f}")
    if cells:
        notes = f" {DIFFERS}: p < 0.05 (paired t test, Holm's correction over kinds and sizes)."
        heading = f"Paired differences in {metrics.title(metric)}"
        yield _grid(view, "cgrs against grs", heading, notes, cells)
