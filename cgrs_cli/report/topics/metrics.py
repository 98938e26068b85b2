"""The topics of the metrics: accuracy, fairness, the reader's own, and the audit of real groups."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from cgrs_cli.evaluation.names import COVERAGE
from cgrs_cli.report.exhibits import Cell, Chart, Grid, Panel, Table, Topic
from cgrs_cli.report.measures import Measure
from cgrs_cli.report.study import Study
from cgrs_cli.report.view import Spot, View
from cgrs_cli.report.wording import amount, settings_text, upper_first


def metric_topics(view: View) -> Iterator[Topic]:
    variant, headline = view.study.variant, view.focus.headline
    accuracy = list(dict.fromkeys([headline, *view.metrics("accuracy")]))
    among = "its listed negatives" if variant.candidates == "listed" else "all candidates"
    yield Topic(
        "Accuracy",
        f"{headline.title} is 1 for a ranking that puts a group's test items first among {among}, "
        f"and 0 for one with none of them in its top {view.focus.cutoff}.",
        [*view.standings(headline), *winners(view.study)],
        _accuracy_tables(view, accuracy),
        _accuracy_charts(view, accuracy),
    )
    if own := view.metrics("own"):
        findings = (finding for measure in own for finding in view.standings(measure))
        charts = (chart(view, measure) for chart in (size_chart, _cutoff_chart) for measure in own)
        yield Topic("Your metrics", "", findings, size_tables(view, own), charts, len(own))
    if variant.own_histories:
        why = "A test item that its group also trained on is a leak: recalling it scores a hit."
        yield Topic("Audit", why, _audit(view), _audit_tables(view))
    # The share of members who are failed says most about fairness, and is the one to lower.
    fairness = sorted(view.metrics("fairness"), key=lambda measure: measure.sign)
    exposure = view.metrics("exposure")
    if first := [*fairness[:1], *exposure[:1]]:
        yield Topic(
            "Fairness to members and items" if fairness else "Exposure of items",
            "",
            view.standings(first[0]),
            size_tables(view, [*fairness[:1], *exposure, *fairness[1:]]),
            _fairness_charts(view, fairness, exposure),
            main=False,
        )


def winners(study: Study) -> Iterator[str]:
    """The options that tuning chose for each method, with the repeats in which they won."""
    for run in study.runs:
        for entry in run.variant.config.methods:
            tuned, wins = getattr(entry, "tune", None) or {}, dict[str, set[int]]()
            for row in run.manifest.chosen:
                if tuned and (row["variant"], row["method"]) == (run.variant.name, entry.label):
                    options = settings_text({key: row[key] for key in row if key in tuned})
                    wins.setdefault(options, set()).add(row["repeat"])
            if wins and study.method_of[run, entry.label] in study.methods:
                repeats = run.variant.config.repeats
                share = {text: f" in {len(own)} of {repeats} repeats" for text, own in wins.items()}
                winners = "; ".join(text + share[text] * (repeats > 1) for text in wins)
                title = study.method_of[run, entry.label].title
                yield f"Tuned on its training data, {title} chose {winners}."


def size_tables(view: View, measures: Iterable[Measure]) -> Iterator[Table]:
    for measure in measures:
        spots = {size: Spot(measure, size) for size in view.sizes} | view.by_size(measure)
        yield view.table(
            f"{measure.name} by size", f"{measure.heading} by group size", "Size", spots
        )


def _metrics_table(view: View, name: str, heading: str, measures: Iterable[Measure]) -> Table:
    return view.table(name, heading, "Metric", {m.heading: Spot(m, view.size) for m in measures})


def _accuracy_tables(view: View, accuracy: list[Measure]) -> Iterator[Table]:
    if view.study.variant.listed:
        measures = [each for measure in accuracy if measure.at for each in view.levels(measure)]
        yield _metrics_table(view, "accuracy", "Accuracy at each cutoff", measures)
    yield from size_tables(view, accuracy[:1])
    every = [*view.metrics(), view.focus.merit(COVERAGE)]
    yield _metrics_table(view, "metrics", "All metrics", every)
    yield from size_tables(view, accuracy[1:] if view.metric_sizes[1:] else [])


def _accuracy_charts(view: View, accuracy: list[Measure]) -> Iterator[Chart]:
    for measure in accuracy:
        yield size_chart(view, measure)
        if measure.at:
            yield _cutoff_chart(view, measure)


def _fairness_charts(
    view: View, fairness: list[Measure], exposure: list[Measure]
) -> Iterator[Chart]:
    yield from (size_chart(view, measure) for measure in fairness[:1])
    yield from (_trade_off(view, measure.family, measure) for measure in exposure[:1])
    yield from (_trade_off(view, "fairness", measure) for measure in fairness[:1])
    yield from (size_chart(view, measure) for measure in [*fairness[1:], *exposure])


def size_chart(view: View, measure: Measure) -> Chart:
    subject, spots = f"{measure.heading} against group size", view.by_size(measure).values()
    return view.chart(f"{measure.name} by size", subject, spots, view.size_panel(measure))


def _cutoff_chart(view: View, measure: Measure) -> Chart:
    spots = {each.at: Spot(each, view.size) for each in view.levels(measure)}
    title = f"{measure.title.rpartition('@')[0]}@k"
    panel = Panel("Cutoff k", title, view.series(spots), {k: f"{k:g}" for k in spots})
    return view.chart(f"{measure.family} by k", f"{title} against k", spots.values(), panel)


def _trade_off(view: View, name: str, measure: Measure) -> Chart:
    """A point for each method."""
    spot, headline = Spot(measure, view.size), view.focus.headline
    across = {m.title: v.mean for m, v in view.values(Spot(headline, view.size)).items()}
    points = [replace(point, x=[across[point.label]]) for point in view.series({0: spot})]
    panel = Panel(headline.title, measure.title, points)
    return view.chart(f"{name} by accuracy", f"{measure.heading} against accuracy", [spot], panel)


def _audit(view: View) -> Iterator[str]:
    study, cases = (
        view.study,
        "test rows" if view.study.variant.candidates == "listed" else "groups",
    )
    reference = study.reference(study.methods)
    for measure in (view.focus.headline, *view.metrics("audit")):
        if value := view.values(Spot(measure, view.size)).get(reference):
            count = value.groups / study.variant.config.repeats
            number = amount(*value[:2], measure.spec)
            yield f"{measure.title} of {reference.title}: {number}, over {count:,.0f} {cases}."


def _audit_tables(view: View) -> Iterator[Table]:
    measures = [view.focus.headline, *view.metrics("audit")]
    table = _metrics_table(view, "leaks", "Scores, with and without leaks", measures)
    notes = (
        "A row is clean if its group did not train on its item. What hangs on ties is what would "
        "be gained if every tie fell for the test item."
    )
    yield replace(table, caption=f"{table.caption} {notes}")
    counts = view.study.variant.audit.items()
    rows: Grid = {(upper_first(what),): {"Count": Cell(f"{count:,}")} for what, count in counts}
    caption = f"Audit of the groups' files: {view.study.title}."
    yield Table(view.name("audit"), "Audit of the files", caption, ("",), rows, view.study.sources)
