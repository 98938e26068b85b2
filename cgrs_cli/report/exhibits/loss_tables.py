"""Tables of the guarantees, the slices and the paper's sets. The most useful of each come first."""

from collections.abc import Iterator

import pandas as pd

from cgrs_cli.report import quantities
from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.table import DIFFERS, EXCEEDS, UNPROMISED, Cell, Table
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.promises import PAPER, PROMISES
from cgrs_cli.report.statistics import ALPHA
from cgrs_cli.report.verdicts.paper import against_grs
from cgrs_cli.report.wording import distinct, slug

_Cells = dict[tuple[str, str], Cell]
"""By row and column."""


def guarantee_tables(view: View, guarantee: str) -> Iterator[Table]:
    promise, rows = PROMISES[guarantee], view.losses(guarantee, in_focus=True)
    if rows.empty:
        return
    at = captions.promise(view.study, guarantee)
    (first, title), *others = promise.measures.items()
    if guarantee == "coverage":
        yield _set_sizes(view, f"{title} {at}")
    else:
        yield _measure(view, promise.files[1], f"{title} {at}", guarantee, first)
    cells, notes = _loss_cells(rows, "size", "method"), captions.losses(view.study, rows)
    yield _by_size(view, promise.files[0], f"{promise.loss} {at}", notes, cells)
    for column, title in others:
        yield _measure(view, f"{guarantee} {column}", f"{title} {at}", guarantee, column)


def slice_tables(view: View) -> Iterator[Table]:
    for guarantee in view.study.guarantees:
        if len(rows := view.slices(guarantee)):
            heading = (
                f"{PROMISES[guarantee].loss} by slice {captions.promise(view.study, guarantee)}"
            )
            caption = f"{heading}: {view.setting(view.size)}. {captions.losses(view.study, rows)}"
            cells, name = _loss_cells(rows, "slice", "method"), view.name(guarantee, "by slice")
            labels = list(rows["slice"].unique())
            yield Table(name, view.heading(heading), caption, "Slice", *_grid(labels, cells))


def paper_tables(view: View) -> Iterator[Table]:
    by_method = dict(iter(view.losses(PAPER).groupby("method", sort=False)))
    names = distinct((slug("paper miss rate", method) for method in by_method), "{}-{}")
    for name, (method, rows) in zip(names, by_method.items(), strict=True):
        rows = rows.sort_values("epsilon", kind="stable")
        cells = _loss_cells(rows.assign(at=rows["epsilon"].map("ε = {:g}".format)), "size", "at")
        heading = f"Miss rate of the paper's sets, for {method}"
        yield _by_size(view, name, heading, captions.losses(view.study, rows), cells)
    yield from _against_grs(view)


def _loss_cells(rows: pd.DataFrame, down: str, across: str) -> _Cells:
    def cell(row: dict) -> Cell:
        mark = EXCEEDS if row["promised"] else UNPROMISED
        return Cell.of(row["loss"], row["margin"], ".3f", mark=mark * row["exceeds"])

    return {(row[down], row[across]): cell(row) for row in rows.to_dict("records")}


def _grid(labels: list[str], cells: _Cells) -> tuple[list[str], list[tuple[str, list[Cell]]]]:
    """A table's columns, and its rows."""
    columns = list(dict.fromkeys(column for _, column in cells))
    return columns, [(label, [cells.get((label, c), Cell()) for c in columns]) for label in labels]


def _by_size(view: View, name: str, heading: str, notes: str, cells: _Cells) -> Table:
    caption = f"{heading}: {view.setting()}. {notes}"
    return Table(view.name(name), view.heading(heading), caption, "Size", *_grid(view.sizes, cells))


def _measure(view: View, name: str, heading: str, guarantee: str, column: str) -> Table:
    cells = {
        (size, method): cell
        for size in view.sizes
        for method, cell in view.measure_cells(guarantee, column, size).items()
    }
    bold = any(cell.best for cell in cells.values())
    notes = captions.UNTESTED_MEANS if bold else "Means over all groups."
    return _by_size(view, name, heading, notes, cells)


def _set_sizes(view: View, heading: str) -> Table:
    """These have intervals and paired tests, and stand beside the paper's sets."""
    spec = quantities.number_format(quantities.SET_SIZE)
    cells = {
        (row.size, f"{row.method}, the paper's sets"): Cell.of(
            row.length, row.length_margin, spec, mark=EXCEEDS * row.exceeds
        )
        for row in view.losses(PAPER, in_focus=True).itertuples()
    }
    notes = captions.intervals(view.study)
    notes += " All sets but the paper's are calibrated." if cells else " The sets are calibrated."
    notes += captions.marks([view]).replace("best in", "smallest calibrated in")
    if any(cell.alarm for cell in cells.values()):
        notes += f" {EXCEEDS}: misses significantly more than ε."
    for size in view.sizes:
        cells |= {(size, title): c for title, c in view.cells(quantities.SET_SIZE, size).items()}
    return _by_size(view, PROMISES["coverage"].files[1], heading, notes, cells)


def _against_grs(view: View) -> Iterator[Table]:
    """The tests behind the verdict on cgrs and grs."""
    metric = view.study.focus.metric
    cases = against_grs(view.study, [metric])
    cells = {}
    for case in cases[(cases["kind"] == view.kind) & cases["paired"].eq(True)].itertuples():
        pair, mark = f"{case.method} − {case.rival}", DIFFERS * (case.p < ALPHA)
        cells[case.size, pair] = Cell.of(case.difference, case.margin, "+.4f", mark=mark)
        cells[case.size, f"p, {pair}"] = Cell("< 0.001" if case.p < 0.001 else f"{case.p:.3f}")
    if cells:
        notes = (
            f"{captions.intervals(view.study)} {DIFFERS}: p < 0.05 (paired t test, Holm's "
            "correction over kinds and sizes)."
        )
        heading = f"Paired differences in {quantities.title(metric)}"
        yield _by_size(view, "cgrs against grs", heading, notes, cells)
