"""Tables of metrics, for one study and kind of group. The most useful of each topic come first."""

from collections.abc import Iterator

from cgrs_cli.report import quantities
from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.table import Cell, Table
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.wording import upper_first


def accuracy_tables(view: View) -> Iterator[Table]:
    study = view.study
    if view.listed:
        # Among listed negatives there is one test item, so recall is HR again.
        usual = ["hr", "ndcg"] + ["capped_recall"] * (study.variant.candidates != "listed")
        names = [metric for metric in study.all_metrics if quantities.family(metric) in usual]
        yield _by_metric(view, "accuracy", "Accuracy at each cutoff", names)
    else:
        yield _by_size(view, study.focus.metric)
    at = "" if view.listed else f", size {view.size}"
    yield _by_metric(view, "metrics", f"All metrics{at}", study.metrics)
    yield from _each_by_size(view, "accuracy", study.focus.metric)


def fairness_tables(view: View) -> Iterator[Table]:
    """Fairness to the members, and then to the items."""
    first = f"zero_recall@{view.study.focus.cutoff}"
    if first in view.study.metrics:
        yield _by_size(view, first)
    yield from _each_by_size(view, "exposure", quantities.SET_SIZE)
    yield from _each_by_size(view, "fairness", first)


def audit_tables(view: View) -> Iterator[Table]:
    study, k = view.study, view.study.focus.cutoff
    names = [f"{name}@{k}" for name in ("ndcg", "clean_ndcg", "ties_ndcg", "hr", "clean_hr")]
    notes = (
        " A row is clean if its group did not train on its item. What hangs on ties is what NDCG "
        "would gain if every tie fell for the test item."
    )
    shown = [name for name in names if name in study.metrics]
    yield _by_metric(view, "leaks", "Scores, with and without leaks", shown, notes)
    if audit := study.variant.audit:
        rows = [(upper_first(what), [Cell(f"{n:,}")]) for what, n in audit.items()]
        caption = f"Audit of the groups' files: {study.title}."
        yield Table(view.name("audit"), "Audit of the files", caption, "", ["Count"], rows)


def _each_by_size(view: View, topic: str, shown: str) -> Iterator[Table]:
    """With one size, the table of all metrics has said it already."""
    for metric in view.study.metrics if view.sizes[1:] else []:
        if quantities.topic(metric) == topic and metric != shown:
            yield _by_size(view, metric)


def _by_size(view: View, metric: str) -> Table:
    heading = f"{captions.quantity(view.study, metric)} by group size{captions.direction(metric)}"
    marks = captions.marks([view]) if quantities.sign(metric) else ""
    return Table(
        view.name(metric, "by size"),
        view.heading(heading),
        f"{heading}: {view.setting()}. {captions.intervals(view.study)}{marks}"
        + captions.pooled(view.study, [metric]),
        "Size",
        view.titles,
        [(size, view.row(metric, size)) for size in view.sizes],
    )


def _by_metric(view: View, name: str, heading: str, metrics: list[str], notes: str = "") -> Table:
    study = view.study
    return Table(
        view.name(name),
        view.heading(heading),
        f"{heading.removesuffix(f', size {view.size}')}: {view.setting(view.size)}. "
        f"{captions.intervals(study)}{captions.marks([view])}"
        f"{captions.pooled(study, metrics)}{notes}",
        "Metric",
        view.titles,
        [
            (captions.quantity(study, m) + captions.direction(m), view.row(m, view.size))
            for m in metrics
        ],
    )
