"""Charts of the guarantees, the slices and the paper's sets. The most useful of each come first.

Calibration brings every method's loss to ε, so the curves would hide one another. A loss is
therefore drawn as its distance from ε, and a size as a ratio to that of one method.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.chart import Chart, Series
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.promises import PAPER, PROMISES
from cgrs_cli.report.wording import distinct, slug

# Ratios that span more than this factor go on a logarithmic axis.
_WIDE = 6


def guarantee_charts(view: View, guarantee: str) -> Iterator[Chart]:
    promise, rows = PROMISES[guarantee], view.losses(guarantee)
    if rows.empty:
        return
    by_size = [] if view.listed else [_measure_by_size(view, guarantee)]
    first, *others = [*by_size, _measure_by_epsilon(view, guarantee)]
    yield first
    # At the size in focus or, if the promise is broken anywhere, where it is broken most.
    broken = rows[rows["exceeds"]]
    size = broken["size"][(broken["loss"] - broken["epsilon"]).idxmax()] if len(broken) else None
    rows = rows[rows["size"] == (size or view.size)]
    subject = f"{promise.loss} minus ε ({guarantee} guarantee): {view.setting(size or view.size)}"
    series = _series(view, _excess(rows), "epsilon")
    yield _excess_chart(view, f"{promise.files[0]} by epsilon", subject, promise.loss, rows, series)
    yield from others


def slice_charts(view: View) -> Iterator[Chart]:
    for guarantee in view.study.guarantees:
        if len(rows := view.slices(guarantee)):
            loss = PROMISES[guarantee].loss
            subject = f"{loss} minus ε by slice {captions.promise(view.study, guarantee)}"
            places, labels = pd.factorize(rows["slice"])
            series = _series(view, _excess(rows).assign(place=places), "place")
            name, subject = f"{guarantee} by slice", f"{subject}: {view.setting(view.size)}"
            chart = _excess_chart(view, name, subject, loss, rows, series)
            ticks = {float(place): label for place, label in enumerate(labels)}
            yield replace(chart, x_label="Slice", ticks=ticks, named_x=True, joined=False)


def paper_charts(view: View) -> Iterator[Chart]:
    methods, sets = view.study.named("cgrs"), view.losses(PAPER)
    names = distinct((slug("paper miss rate", method.title) for method in methods), "{}-{}")
    sizes = dict.fromkeys([view.sizes[0], view.size, view.sizes[-1]])
    for number, (name, method) in enumerate(zip(names, methods, strict=True)):
        rows = _excess(sets[sets["method"] == method.title])
        series = [
            replace(line, label=line.label if view.listed else f"size {size}", shade=shade)
            for shade, size in enumerate(sizes, 1)
            for line in _series(view, rows[rows["size"] == size], "epsilon")
        ]
        subject = f"Miss rate minus ε of the paper's sets, for {method.title}: {view.setting()}"
        yield replace(_excess_chart(view, name, subject, "Miss rate", rows, series), dodged=False)
        if number == 0:
            yield _size_by_coverage(view)


def _series(view: View, rows: pd.DataFrame, x: str) -> list[Series]:
    """A line a method, through the columns `x` and `y`. `y_margin` and `ringed` may be absent."""
    rows = rows.reindex(columns=["method", x, "y", "y_margin", "ringed"]).dropna(subset="y")
    by_method = dict(iter(rows.sort_values(x).groupby("method")))
    return [
        Series(
            method.title,
            method.look,
            own[x].astype(float).tolist(),
            own["y"].tolist(),
            own["y_margin"].tolist(),
            alarms=own["ringed"].eq(True).tolist(),
        )
        for method in view.study.methods
        if (own := by_method.get(method.title)) is not None
    ]


def _excess(rows: pd.DataFrame) -> pd.DataFrame:
    broken = rows["exceeds"] & rows["promised"]
    return rows.assign(y=rows["loss"] - rows["epsilon"], y_margin=rows["margin"], ringed=broken)


def _excess_chart(
    view: View, name: str, subject: str, loss: str, rows: pd.DataFrame, series: list[Series]
) -> Chart:
    caption = f"{subject}. The line at 0 is ε. {captions.losses(view.study, rows, 'Ringed')}"
    stamp = captions.stamp(view.study)
    return Chart(view.name(name), caption, "ε", f"{loss} − ε", series, stamp, level=0, dodged=True)


def _baseline(view: View, rows: pd.DataFrame) -> str:
    """The method by whose sizes the others' are divided. It must have them all."""
    counts = rows["method"].value_counts(sort=False)
    usual = [method.title for method in (*view.study.named("popular"), view.study.reference)]
    return max(counts.index, key=lambda m: (counts[m], m in usual[:1], m in usual))


def _measure_by_size(view: View, guarantee: str) -> Chart:
    rows = view.losses(guarantee, in_focus=True)
    at = f"{captions.promise(view.study, guarantee)}: {view.setting()}"
    chart = _measure(view, guarantee, rows.assign(x=rows["size"].astype(float)), "size", at)
    return replace(chart, x_label="Group size", ticks={float(size): size for size in view.sizes})


def _measure_by_epsilon(view: View, guarantee: str) -> Chart:
    rows = view.losses(guarantee)
    rows = rows[rows["size"] == view.size].assign(x=lambda own: own["epsilon"])
    setting = f"against ε ({guarantee} guarantee): {view.setting(view.size)}"
    return _measure(view, guarantee, rows, "epsilon", setting)


def _measure(view: View, guarantee: str, rows: pd.DataFrame, by: str, setting: str) -> Chart:
    """What the lists cost or, under `precision`, what they find."""
    promise, study = PROMISES[guarantee], view.study
    column, title = next(iter(promise.measures.items()))
    as_ratio = column == "length" and rows["method"].nunique() > 1
    scale, notes = pd.Series(1.0, rows.index), "Means over all groups."
    if rows["length_margin"].notna().any():
        notes = captions.intervals(study)
    if as_ratio:
        baseline = _baseline(view, rows)
        scale = rows["x"].map(rows[rows["method"] == baseline].set_index("x")[column])
        title, scale = f"{title} / that of {baseline}", scale.where(scale > 0)
        notes += f" Each is divided by the mean of {baseline}, and lower is better."
    rows = rows.assign(y=rows[column] / scale, y_margin=rows["length_margin"] / scale)
    return Chart(
        view.name(promise.files[1], f"by {by}"),
        f"{promise.measures[column]} {setting}. {notes}",
        "ε",
        title,
        _series(view, rows, "x"),
        captions.stamp(study),
        level=1 if as_ratio else None,
        log_y=as_ratio and 0 < _WIDE * rows["y"].min() < rows["y"].max(),
    )


def _size_by_coverage(view: View) -> Chart:
    """The paper's sets miss more or less than ε, so sizes are compared at equal coverage."""
    paper, calibrated = (
        rows[rows["size"] == view.size].assign(x=lambda own: 1 - own["loss"])
        for rows in (view.losses(PAPER), view.losses("coverage"))
    )
    baseline = _baseline(view, calibrated)
    curve = calibrated[calibrated["method"] == baseline].sort_values("x")

    def lines(rows: pd.DataFrame) -> list[Series]:
        scale = np.interp(rows["x"], curve["x"], curve["length"], left=np.nan, right=np.nan)
        scale[scale == 0] = np.nan
        ratios = rows.assign(y=rows["length"] / scale, y_margin=rows["length_margin"] / scale)
        return _series(view, ratios, "x")

    papers = [replace(s, label=f"{s.label}, the paper's sets", shade=1) for s in lines(paper)]
    return Chart(
        view.name("set size by coverage"),
        f"Set size against measured coverage, a point for each ε: {view.setting(view.size)}. The "
        "dotted line with open markers is the paper's sets, and the others are calibrated. Each "
        f"size is divided by that of {baseline} at the same coverage, interpolated, and lower is "
        f"better. {captions.intervals(view.study)}",
        "Measured coverage (1 − miss rate)",
        f"Set size / that of {baseline}",
        papers + lines(calibrated),
        captions.stamp(view.study),
        level=1,
    )
