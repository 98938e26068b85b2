"""The paper's experiment: seven metrics against group size, and the sets that p-values make."""

from collections.abc import Iterator
from dataclasses import replace

from cgrs_cli.evaluation.intervals import ALPHA
from cgrs_cli.evaluation.names import COVERAGE, PAPER
from cgrs_cli.report.exhibits import DIFFERS, Cell, Chart, Grid, Panel, Series, Table, Topic
from cgrs_cli.report.measures import PAPER_METRICS, Measure
from cgrs_cli.report.methods import ShownMethod
from cgrs_cli.report.runs import CANDIDATES
from cgrs_cli.report.samples import holm
from cgrs_cli.report.topics.guarantees import kept
from cgrs_cli.report.view import INTERVALS, Spot, View
from cgrs_cli.report.wording import amount, distinct, listing, slug

_INTRODUCTION = (
    "This is our reconstruction of the Conformal Group Recommender System, and no figure here is "
    "the paper's. The paper's sets are those that cgrs makes from its p-values, with no "
    "calibration. The paper claims that they miss at most ε of a group's relevant items, which is "
    "measured here, not proved."
)


def paper_topic(view: View) -> Topic:
    charts = 2 + 2 * len(view.study.named("cgrs"))
    return Topic(
        "The paper's experiment",
        _INTRODUCTION,
        _findings(view),
        _tables(view),
        _charts(view),
        charts,
    )


def paper_metrics(view: View) -> list[Measure]:
    by_family = {measure.family: measure for measure in view.metrics()}
    return [by_family[family] for family in PAPER_METRICS if family in by_family]


def _pairs(view: View) -> Iterator[tuple[ShownMethod, ShownMethod]]:
    """Each cgrs, with the grs whose options are most like its own."""

    def unlike(method: ShownMethod, rival: ShownMethod) -> int:
        own = method.entry.model_extra or {}
        return sum(own.get(key) != value for key, value in (rival.entry.model_extra or {}).items())

    if rivals := view.study.named("grs"):
        for method in view.study.named("cgrs"):
            yield method, min(rivals, key=lambda rival: unlike(method, rival))


def _findings(view: View) -> Iterator[str]:
    yield from (view.contest(view.focus.headline, *pair) for pair in _pairs(view))
    loss, length = (view.focus.of(PAPER, part) for part in ("loss", "length"))
    for method in view.study.named("cgrs"):
        parts = []
        for size in dict.fromkeys([view.sizes[0], view.sizes[-1]]):
            found = [view.values(Spot(m, size)).get(method) for m in (loss, length, CANDIDATES)]
            if all(found):
                missed, held, candidates = filter(None, found)
                parts.append(
                    f"for {view.groups(size)} they hold {amount(*held[:2], ',.0f')} of "
                    f"{candidates.mean:,.0f} candidates and miss {amount(*missed[:2], '.3f')}"
                )
        if parts:
            subject = f"The paper's sets of {method.title} at ε = {loss.at:g} (measured)"
            yield f"{subject}: {'; '.join(parts)}."
    yield kept(view, PAPER)


def _names(view: View, subject: str) -> dict[ShownMethod, str]:
    methods = view.study.named("cgrs")
    names = distinct((slug("paper", subject, method.title) for method in methods), "{}-{}")
    return dict(zip(methods, names, strict=True))


def _tables(view: View) -> Iterator[Table]:
    yield _metrics_table(view)
    for part in ("loss", "length"):
        measures = view.levels(view.focus.of(PAPER, part))
        spots = {(size, m): Spot(m, size) for size in view.sizes for m in measures}
        for method, name in _names(view, measures[0].title).items():
            rows: Grid = {(size,): {} for size in view.sizes}
            for (size, measure), spot in spots.items():
                rows[size,][f"ε = {measure.at:g}"] = view.cells(spot, [method]).get(method, Cell())
            heading = f"{measures[0].title} of the paper's sets, for {method.title}"
            caption = view.caption(heading, spots.values(), marks="")
            yield Table(view.name(name), heading, caption, ("Size",), rows, view.study.sources)
    yield _against_grs(view)


def _metrics_table(view: View) -> Table:
    """Seven intervals would not fit across a page, so the caption gives the widest."""
    rows: Grid = {}
    spots = [Spot(measure, size) for size in view.sizes for measure in paper_metrics(view)]
    for spot in spots:
        for method, cell in view.cells(spot).items():
            rows.setdefault((spot.size, method.title), {})[spot.measure.title] = cell._replace(
                margin=""
            )
    margins = [v.margin for spot in spots for v in view.values(spot).values() if v.margin >= 0]
    means = f"Means; the widest 95% interval is ± {max(margins):.3f}." if margins else "Means."
    heading = "The paper's metrics by group size"
    caption = view.caption(heading, spots).replace(INTERVALS, means)
    corner = ("Size", "Method")
    return Table(view.name("paper metrics"), heading, caption, corner, rows, view.study.sources)


def _against_grs(view: View) -> Table:
    spots = [Spot(view.focus.headline, size) for size in view.sizes]
    gaps = {
        (spot.size, f"{method.title} − {rival.title}"): gap
        for spot in spots
        for method, rival in _pairs(view)
        if {method, rival} <= view.values(spot).keys()
        and (gap := view.gap(spot, method, rival)).p >= 0
    }
    rows: Grid = {}
    for ((size, pair), gap), p in zip(
        gaps.items(), holm([g.p for g in gaps.values()]), strict=True
    ):
        row = rows.setdefault((size,), {})
        row[pair] = Cell.of(gap.mean, gap.margin, "+.4f", mark=DIFFERS * (p < ALPHA))
        row[f"p, {pair}"] = Cell("< 0.001" if p < 0.001 else f"{p:.3f}")
    heading = f"Paired differences in {view.focus.headline.title}"
    caption = (
        f"{heading}: {view.setting(spots)}. {INTERVALS} {DIFFERS}: p < 0.05, after Holm's "
        "correction over this table."
    )
    return Table(
        view.name("cgrs against grs"), heading, caption, ("Size",), rows, view.study.sources
    )


def _charts(view: View) -> Iterator[Chart]:
    metrics = paper_metrics(view)
    subject = f"{listing(measure.title for measure in metrics)} against group size"
    spots = view.by_size(metrics[0]).values()
    yield view.chart("paper metrics", subject, spots, *map(view.size_panel, metrics))
    for method in view.study.named("cgrs"):
        yield from (_against_epsilon(view, method, part) for part in ("loss", "length"))
    yield _against_coverage(view)


def _against_epsilon(view: View, method: ShownMethod, part: str) -> Chart:
    """A line for each of three sizes."""
    measures = view.levels(view.focus.of(PAPER, part))
    spots = {size: {each.at: Spot(each, size) for each in measures} for size in view.some_sizes}
    series = [
        replace(line, label=view.groups(size), shade=shade)
        for shade, size in enumerate(spots, 1)
        for line in view.series(spots[size])
        if line.label == method.title
    ]
    title, is_loss = measures[0].title, part == "loss"
    panel = Panel(
        "ε", title + ", in items" * (not is_loss), series, guide=(0, 1) if is_loss else None
    )
    subject = f"{title} of the paper's sets against ε, for {method.title}"
    subject += " (the diagonal is ε)" * is_loss
    every = [spot for own in spots.values() for spot in own.values()]
    return view.chart(_names(view, title)[method], subject, every, panel)


def _against_coverage(view: View) -> Chart:
    """The paper's sets miss more or less than ε, so their sizes are compared at equal coverage."""
    series: list[Series] = []
    for sets, shade, suffix in ((PAPER, 1, ", the paper's sets"), (COVERAGE, 0, "")):
        losses, lengths = (
            view.series({m.at: Spot(m, view.size) for m in view.levels(view.focus.of(sets, part))})
            for part in ("loss", "length")
        )
        series += [
            replace(line, label=line.label + suffix, x=[1 - y for y in loss.y], shade=shade)
            for loss, line in zip(losses, lengths, strict=True)
        ]
    panel = Panel("Measured coverage (1 − miss rate)", "Set size, in items", series, log_y=True)
    subject = (
        "Set size against coverage, with a point for each ε (all but the paper's are calibrated)"
    )
    spots = [Spot(view.focus.of(sets, "length"), view.size) for sets in (PAPER, COVERAGE)]
    return view.chart("set size by coverage", subject, spots, panel)
