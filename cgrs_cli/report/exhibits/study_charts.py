"""The charts of one study and kind of group."""

from collections.abc import Iterator

import pandas as pd

from cgrs_cli.report import metrics
from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.chart import Chart, Series
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.results.methods import Method
from cgrs_cli.report.wording import distinct, slug


def main_charts(view: View) -> Iterator[Chart]:
    yield _by_size(view, view.study.focus.metric)
    yield _miss_rates(view)
    yield _size_by_coverage(view)


def further_charts(view: View) -> Iterator[Chart]:
    study = view.study
    yield from _own_miss_rates(view)
    yield _size_by_epsilon(view)
    yield _fairness(view)
    yield from (_by_size(view, metric) for metric in study.metrics if metric != study.focus.metric)
    yield from (_by_cutoff(view, family) for family in metrics.AT_CUTOFFS)


def _lines(view: View, points: dict[float, tuple[str, str]]) -> list[Series]:
    """A line a method, through the metric and size that each x stands for."""
    lines = []
    for method in view.study.methods:
        estimates = {x: view.estimates(*at).get(method.title) for x, at in points.items()}
        if found := {x: estimate for x, estimate in estimates.items() if estimate}:
            means, margins = map(list, zip(*found.values(), strict=True))
            lines.append(Series(method.title, method.look, list(found), means, margins))
    return lines


def _by_size(view: View, metric: str) -> Chart:
    study, quantity = view.study, captions.quantity(view.study, metric)
    ticks = {float(size) if size != "all" else 0.0: size for size in view.sizes}
    return Chart(
        view.name(metric, "by size"),
        f"{quantity} against group size{captions.direction(metric)}: {view.setting()}. "
        f"{captions.intervals(study)}",
        "Group size",
        quantity,
        _lines(view, {x: (metric, size) for x, size in ticks.items()}),
        captions.stamp(study),
        ticks,
    )


def _by_cutoff(view: View, family: str) -> Chart:
    study, quantity = view.study, metrics.title(f"{family}@k")
    names = [name for name in study.summary["metric"].unique() if metrics.family(name) == family]
    cutoffs = sorted(int(name.partition("@")[2]) for name in names)
    return Chart(
        view.name(family, "by k"),
        f"{quantity} against k: {view.setting(view.size)}. {captions.intervals(study)}",
        "Cutoff k",
        quantity,
        _lines(view, {k: (f"{family}@{k}", view.size) for k in cutoffs}),
        captions.stamp(study),
        {k: str(k) for k in cutoffs},
    )


def _fairness(view: View) -> Chart:
    study = view.study
    accuracy, fairness = study.focus.metric, f"minmax_ndcg@{study.focus.cutoff}"
    across = view.estimates(accuracy, view.size)
    points = [
        Series(
            m.title, m.look, [across[m.title][0]], [y[0]], [y[1]], x_margins=[across[m.title][1]]
        )
        for m in study.methods
        if (y := view.estimates(fairness, view.size).get(m.title))
    ]
    return Chart(
        view.name("fairness by accuracy"),
        f"Fairness against accuracy: {view.setting(view.size)}. {captions.intervals(study)}",
        metrics.title(accuracy),
        metrics.title(fairness),
        points,
        captions.stamp(study),
    )


def _set_line(label: str, method: Method, shade: int, rows: pd.DataFrame, x: str, y: str) -> Series:
    rows = rows.sort_values("epsilon").assign(coverage=1 - rows["miss_rate"])
    margins = rows["margin" if y == "miss_rate" else "set_size_margin"]
    alarms = rows["exceeds"].tolist() if y == "miss_rate" else []
    return Series(
        label, method.look, rows[x].tolist(), rows[y].tolist(), margins.tolist(), shade, alarms
    )


def _set_lines(view: View, size: str, x: str, y: str) -> list[Series]:
    lines = []
    for which, suffix, shade in (("paper", ", own sets", 1), ("calibrated", "", 0)):
        sets = view.sets(which)
        for method in view.study.methods:
            rows = sets[(sets["method"] == method.title) & (sets["size"] == size)]
            if len(rows):
                lines.append(_set_line(method.title + suffix, method, shade, rows, x, y))
    return lines


def _sets_caption(view: View, size: str, subject: str) -> str:
    unless = ", but for the own sets of cgrs" if view.study.named("cgrs") else ""
    return (
        f"{subject}: {view.setting(size)}. The sets are calibrated{unless}. "
        f"{captions.intervals(view.study)}"
    )


def _miss_rates(view: View) -> Chart:
    """At the size in focus or, if sets fail anywhere, at the size where they fail most."""
    failures = view.study.sets.query("exceeds")
    failures = failures[failures["kind"] == view.kind]
    excess = failures["miss_rate"] - failures["epsilon"]
    size = failures["size"][excess.idxmax()] if len(failures) else view.size
    return Chart(
        view.name("miss rate by epsilon"),
        _sets_caption(view, size, "Miss rate against ε")
        + " Valid sets stay on or under the diagonal."
        + captions.excess("Ringed")
        + captions.calibration(view.study),
        "ε",
        "Miss rate",
        _set_lines(view, size, "epsilon", "miss_rate"),
        captions.stamp(view.study),
        diagonal=True,
    )


def _own_miss_rates(view: View) -> Iterator[Chart]:
    methods = view.study.named("cgrs") if len(view.sizes) > 1 else []
    sizes = dict.fromkeys([view.sizes[0], view.size, view.sizes[-1]])
    sets = view.sets("paper")
    names = distinct((slug("own miss rate", method.title) for method in methods), "{}-{}")
    for name, method in zip(names, methods, strict=True):
        own = sets[sets["method"] == method.title]
        yield Chart(
            view.name(name),
            f"Miss rate of the own sets of {method.title} against ε: {view.setting()}. "
            f"{captions.intervals(view.study)}{captions.excess('Ringed')}",
            "ε",
            "Miss rate",
            [
                _set_line(f"size {size}", method, shade, rows, "epsilon", "miss_rate")
                for shade, size in enumerate(sizes, 1)
                if len(rows := own[own["size"] == size])
            ],
            captions.stamp(view.study),
            diagonal=True,
        )


def _size_by_epsilon(view: View) -> Chart:
    return Chart(
        view.name("set size by epsilon"),
        _sets_caption(view, view.size, "Set size against ε"),
        "ε",
        "Set size (items)",
        _set_lines(view, view.size, "epsilon", "set_size"),
        captions.stamp(view.study),
    )


def _size_by_coverage(view: View) -> Chart:
    return Chart(
        view.name("set size by coverage"),
        _sets_caption(view, view.size, "Set size against measured coverage, a point for each ε"),
        "Measured coverage (1 − miss rate)",
        "Set size (items)",
        _set_lines(view, view.size, "coverage", "set_size"),
        captions.stamp(view.study),
    )
