"""Charts of the guarantees, the slices and the paper's sets. The most useful of each come first.

Calibration brings every method's loss to ε, so the curves would hide one another. A loss is
therefore drawn as its distance from ε.
"""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.chart import Chart, Series
from cgrs_cli.report.exhibits.lines import method_lines
from cgrs_cli.report.exhibits.size_charts import (
    measure_by_epsilon,
    measure_by_size,
    size_by_coverage,
)
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.promises import PAPER, PROMISES
from cgrs_cli.report.wording import distinct, slug


def guarantee_charts(view: View, guarantee: str) -> Iterator[Chart]:
    promise, rows = PROMISES[guarantee], view.losses(guarantee)
    if rows.empty:
        return
    by_size = [] if view.listed else [measure_by_size(view, guarantee)]
    first, *others = [*by_size, measure_by_epsilon(view, guarantee)]
    yield first
    # At the size in focus or, if the promise is broken anywhere, where it is broken most.
    broken = rows[rows["exceeds"]]
    size = broken["size"][(broken["loss"] - broken["epsilon"]).idxmax()] if len(broken) else None
    rows = rows[rows["size"] == (size or view.size)]
    subject = f"{promise.loss} minus ε ({guarantee} guarantee): {view.setting(size or view.size)}"
    series = method_lines(view, _excess(rows), "epsilon")
    yield _excess_chart(view, f"{promise.files[0]} by epsilon", subject, promise.loss, rows, series)
    yield from others


def slice_charts(view: View) -> Iterator[Chart]:
    for guarantee in view.study.guarantees:
        if len(rows := view.slices(guarantee)):
            loss = PROMISES[guarantee].loss
            subject = f"{loss} minus ε by slice {captions.promise(view.study, guarantee)}"
            places, labels = pd.factorize(rows["slice"])
            series = method_lines(view, _excess(rows).assign(place=places), "place")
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
            for line in method_lines(view, rows[rows["size"] == size], "epsilon")
        ]
        subject = f"Miss rate minus ε of the paper's sets, for {method.title}: {view.setting()}"
        yield replace(_excess_chart(view, name, subject, "Miss rate", rows, series), dodged=False)
        if number == 0:
            yield size_by_coverage(view)


def _excess(rows: pd.DataFrame) -> pd.DataFrame:
    broken = rows["exceeds"] & rows["promised"]
    return rows.assign(y=rows["loss"] - rows["epsilon"], y_margin=rows["margin"], ringed=broken)


def _excess_chart(
    view: View, name: str, subject: str, loss: str, rows: pd.DataFrame, series: list[Series]
) -> Chart:
    caption = f"{subject}. The line at 0 is ε. {captions.losses(view.study, rows, 'Ringed')}"
    stamp = captions.stamp(view.study)
    return Chart(view.name(name), caption, "ε", f"{loss} − ε", series, stamp, level=0, dodged=True)
