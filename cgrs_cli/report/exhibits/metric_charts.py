"""Charts of metrics, for one study and kind of group. The most useful of each topic come first."""

from collections.abc import Iterator

from cgrs_cli.report import quantities
from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.chart import Chart, Series
from cgrs_cli.report.exhibits.view import View


def accuracy_charts(view: View) -> Iterator[Chart]:
    study = view.study
    if not view.listed:
        yield _by_size(view, study.focus.metric)
    metrics = [metric for metric in study.metrics if quantities.topic(metric) == "accuracy"]
    families = ["ndcg", "hr", *(quantities.family(m) for m in metrics if "@" in m)]
    yield from (_by_cutoff(view, family) for family in dict.fromkeys(families))
    if not view.listed:
        yield from (_by_size(view, metric) for metric in metrics if metric != study.focus.metric)


def fairness_charts(view: View) -> Iterator[Chart]:
    """Fairness to the members, and to the items."""
    study, k = view.study, view.study.focus.cutoff
    if not view.listed:
        yield _by_size(view, f"zero_recall@{k}")
    yield _by_accuracy(view, "Catalogue coverage", f"catalogue_coverage@{k}")
    if not study.variant.own_histories:
        yield _by_accuracy(view, "Fairness", f"minmax_ndcg@{k}")
    for metric in [] if view.listed else study.metrics:
        shown = metric in (f"zero_recall@{k}", quantities.SET_SIZE)
        if quantities.topic(metric) in ("fairness", "exposure") and not shown:
            yield _by_size(view, metric)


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
    ticks = {float(size): size for size in view.sizes}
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
    study, quantity = view.study, quantities.title(f"{family}@k")
    names = [name for name in study.all_metrics if quantities.family(name) == family]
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


def _by_accuracy(view: View, subject: str, metric: str) -> Chart:
    study = view.study
    across, up = (view.estimates(name, view.size) for name in (study.focus.metric, metric))
    points = [
        Series(m.title, m.look, [x[0]], [y[0]], [y[1]], x_margins=[x[1]])
        for m in study.methods
        if (x := across.get(m.title)) and (y := up.get(m.title))
    ]
    return Chart(
        view.name(subject, "by accuracy"),
        f"{subject} against accuracy: {view.setting(view.size)}. {captions.intervals(study)}",
        quantities.title(study.focus.metric),
        quantities.title(metric),
        points,
        captions.stamp(study),
    )
