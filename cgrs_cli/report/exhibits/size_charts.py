"""Charts of what a guarantee's lists cost, or find.

Methods' sizes differ far less than sizes do from one ε to the next, so each is drawn as a ratio to
that of one method.
"""

from dataclasses import replace

import numpy as np
import pandas as pd

from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.chart import Chart, Series
from cgrs_cli.report.exhibits.lines import method_lines
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.promises import PAPER, PROMISES

# Ratios that span more than this factor go on a logarithmic axis.
_WIDE = 6


def _baseline(view: View, rows: pd.DataFrame) -> str:
    """The method by whose sizes the others' are divided. It must have them all."""
    counts = rows["method"].value_counts(sort=False)
    usual = [method.title for method in (*view.study.named("popular"), view.study.reference)]
    return max(counts.index, key=lambda m: (counts[m], m in usual[:1], m in usual))


def _without_random(view: View, rows: pd.DataFrame) -> tuple[pd.DataFrame, str]:
    """Random lists are so long that they would flatten the other lines. With a caption's note."""
    random = rows["method"].isin([method.title for method in view.study.named("random")])
    if not random.any() or rows.loc[~random, "method"].nunique() < 2:
        return rows, ""
    return rows[~random], " The method random is left out."


def _are_wide(series: list[Series]) -> bool:
    ratios = [y for line in series for y in line.y]
    return 0 < _WIDE * min(ratios, default=0) < max(ratios, default=0)


def measure_by_size(view: View, guarantee: str) -> Chart:
    rows = view.losses(guarantee, in_focus=True)
    at = f"{captions.promise(view.study, guarantee)}: {view.setting()}"
    chart = _measure(view, guarantee, rows.assign(x=rows["size"].astype(float)), "size", at)
    return replace(chart, x_label="Group size", ticks={float(size): size for size in view.sizes})


def measure_by_epsilon(view: View, guarantee: str) -> Chart:
    rows = view.losses(guarantee)
    rows = rows[rows["size"] == view.size].assign(x=lambda own: own["epsilon"])
    setting = f"against ε ({guarantee} guarantee): {view.setting(view.size)}"
    return _measure(view, guarantee, rows, "epsilon", setting)


def _measure(view: View, guarantee: str, rows: pd.DataFrame, by: str, setting: str) -> Chart:
    """What the lists cost or, under `precision`, what they find."""
    promise, study = PROMISES[guarantee], view.study
    column, title = next(iter(promise.measures.items()))
    as_ratio = column == "length" and rows["method"].nunique() > 1
    rows, left_out = _without_random(view, rows) if as_ratio else (rows, "")
    scale, notes = pd.Series(1.0, rows.index), "Means over all groups."
    if rows["length_margin"].notna().any():
        notes = captions.intervals(study)
    if as_ratio:
        baseline = _baseline(view, rows)
        scale = rows["x"].map(rows[rows["method"] == baseline].set_index("x")[column])
        title, scale = f"{title} / that of {baseline}", scale.where(scale > 0)
        notes += f" Each is divided by the mean of {baseline}, and lower is better.{left_out}"
    rows = rows.assign(y=rows[column] / scale, y_margin=rows["length_margin"] / scale)
    series = method_lines(view, rows, "x")
    return Chart(
        view.name(promise.files[1], f"by {by}"),
        f"{promise.measures[column]} {setting}. {notes}",
        "ε",
        title,
        series,
        captions.stamp(study),
        level=1 if as_ratio else None,
        log_y=as_ratio and _are_wide(series),
    )


def size_by_coverage(view: View) -> Chart:
    """The paper's sets miss more or less than ε, so sizes are compared at equal coverage."""
    paper, calibrated = (
        rows[rows["size"] == view.size].assign(x=lambda own: 1 - own["loss"])
        for rows in (view.losses(PAPER), view.losses("coverage"))
    )
    calibrated, left_out = _without_random(view, calibrated)
    baseline = _baseline(view, calibrated)
    curve = calibrated[calibrated["method"] == baseline].sort_values("x")

    def lines(rows: pd.DataFrame) -> list[Series]:
        scale = np.interp(rows["x"], curve["x"], curve["length"], left=np.nan, right=np.nan)
        scale[scale == 0] = np.nan
        ratios = rows.assign(y=rows["length"] / scale, y_margin=rows["length_margin"] / scale)
        return method_lines(view, ratios, "x")

    papers = [replace(s, label=f"{s.label}, the paper's sets", shade=1) for s in lines(paper)]
    series = papers + lines(calibrated)
    return Chart(
        view.name("set size by coverage"),
        f"Set size against measured coverage, a point for each ε: {view.setting(view.size)}. The "
        "dotted line with open markers is the paper's sets, and the others are calibrated. Each "
        f"size is divided by that of {baseline} at the same coverage, interpolated, and lower is "
        f"better.{left_out} {captions.intervals(view.study)}",
        "Measured coverage (1 − miss rate)",
        f"Set size / that of {baseline}",
        series,
        captions.stamp(view.study),
        level=1,
        log_y=_are_wide(series),
    )
