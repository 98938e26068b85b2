"""A sweep's tables, and its metric against its parameter."""

from collections.abc import Iterator
from typing import Any

from cgrs_cli.report import quantities
from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.chart import Chart, Series
from cgrs_cli.report.exhibits.table import Cell, Table
from cgrs_cli.report.sweeps import Sweep
from cgrs_cli.report.wording import settings_text, slug, value_text

# Positive values that span more than this factor go on a logarithmic axis.
_WIDE = 30


def _caption(sweep: Sweep, metric: str, fixed: str = "") -> str:
    first, units = sweep.points[0], dict.fromkeys(study.interval for study in sweep.points)
    intervals = f"Means with 95% intervals over {' or '.join(units)}."
    quantity = captions.quantity(first, metric) + captions.direction(metric)
    if sum(map(len, first.sizes.values())) == 1:
        return f"{sweep.title}{fixed}: {quantity}. {intervals}"
    return (
        f"{sweep.title}{fixed}: {quantity}, averaged over the kinds and sizes of group. "
        f"{intervals} The intervals are averaged too, which errs on the wide side."
    )


def sweep_tables(sweep: Sweep, prefix: str) -> Iterator[Table]:
    first, titles = sweep.points[0], [method.title for method in sweep.methods]
    for metric in (first.focus.metric, quantities.SET_SIZE):
        best = set(sweep.best.index) if metric == first.focus.metric else set()
        cells = {
            (row.point, row.method): Cell.of(
                row.mean, row.margin, quantities.number_format(metric), best=row.Index in best
            )
            for row in sweep.means(metric).itertuples()
        }
        yield Table(
            f"{prefix}-{slug(metric)}",
            captions.quantity(first, metric),
            _caption(sweep, metric) + (" Bold: a swept method's best point." if best else ""),
            ", ".join(sweep.keys),
            titles,
            [
                (
                    ", ".join(value_text(study.point[key]) for key in sweep.keys),
                    [cells.get((point, title), Cell()) for title in titles],
                )
                for point, study in enumerate(sweep.points)
            ],
        )


def sweep_charts(sweep: Sweep, prefix: str) -> Iterator[Chart]:
    """The key with the most values runs along the axis. The others' values get a chart each."""
    first = sweep.points[0]
    metric, means = first.focus.metric, sweep.means(first.focus.metric)
    key = max(sweep.keys, key=lambda key: len({repr(s.point[key]) for s in sweep.points}))
    charted: dict[str, dict[int, Any]] = {}
    for point, study in enumerate(sweep.points):
        others = {other: study.point[other] for other in sweep.keys if other != key}
        charted.setdefault(settings_text(others), {})[point] = study.point[key]
    for number, (others_text, values) in enumerate(charted.items(), 1):
        numeric = all(type(value) in (int, float) for value in values.values())
        x = values if numeric else {point: place for place, point in enumerate(values)}
        rows = means[means["point"].isin(list(x))]
        lines = [
            Series(
                method.title,
                method.look,
                own["point"].map(x).tolist(),
                own["mean"].tolist(),
                own["margin"].tolist(),
            )
            for method in sweep.methods
            if len(own := rows[rows["method"] == method.title])
        ]
        yield Chart(
            f"{prefix}-{slug(metric, str(number) if len(charted) > 1 else '')}",
            _caption(sweep, metric, f", at {others_text}" if others_text else ""),
            f"{key}, at {others_text}" if others_text else key,
            quantities.title(metric),
            lines,
            captions.stamp(first),
            {x[point]: value_text(value) for point, value in values.items()},
            named_x=not numeric,
            log_x=numeric and 0 < _WIDE * min(x.values()) < max(x.values()),
        )
