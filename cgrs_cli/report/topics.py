"""The topics of a study. Each has its verdicts, and the tables and charts that bear them out."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice
from typing import NamedTuple

from cgrs_cli.report.exhibits import loss_charts, loss_tables, metric_charts, metric_tables
from cgrs_cli.report.exhibits.chart import Chart
from cgrs_cli.report.exhibits.source import sources_of
from cgrs_cli.report.exhibits.table import Table
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.promises import PROMISES
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.verdicts import audit, guarantees, methods, paper, unpromised
from cgrs_cli.report.verdicts.verdict import Verdict
from cgrs_cli.report.wording import percent

_METHODS, _GUARANTEES, _PAPER = "Methods", "Guarantees", "The paper's claims"
_SLICES = (
    "A mean can hide a part that is badly served. Items are cut by popularity: the head is the top "
    "fifth, the middle the next 30%, and the tail the rest. Groups are cut into thirds by their "
    "members' activity, and listed groups by size. A slice has a promise only where "
    "calibration.by names its stratum."
)


@dataclass(frozen=True)
class Topic:
    title: str
    family: str
    """The heading under which its verdicts are listed at a glance."""
    introduction: str
    verdicts: list[Verdict]
    tables: list[Table]
    charts: list[Chart]


class Limits(NamedTuple):
    """How many of each a topic shows for one kind of group. None is all."""

    tables: int | None
    main_charts: int | None
    """For accuracy and for each guarantee."""
    other_charts: int | None


class _Plan(NamedTuple):
    title: str
    family: str
    introduction: str
    verdicts: Iterable[Verdict]
    tables: Callable[[View], Iterable[Table]]
    charts: Callable[[View], Iterable[Chart]] = lambda view: ()
    main: bool = False


def topics(views: Sequence[View], limits: Limits) -> Iterator[Topic]:
    """`views` are those of one study."""
    sources = sources_of(views[0].study)
    for plan in _plans(views[0].study):
        most = limits.main_charts if plan.main else limits.other_charts
        tables = (t for view in views for t in islice(plan.tables(view), limits.tables))
        charts = (c for v in views for c in islice((c for c in plan.charts(v) if c.series), most))
        topic = Topic(
            *(plan.title, plan.family, plan.introduction, list(plan.verdicts)),
            [replace(table, sources=sources) for table in tables],
            [replace(chart, sources=sources) for chart in charts],
        )
        if topic.verdicts or topic.tables or topic.charts:
            yield topic


def _plans(study: Study) -> Iterator[_Plan]:
    k, real_groups = study.focus.cutoff, study.variant.own_histories
    among = "its listed negatives" if study.variant.candidates == "listed" else "all candidates"
    yield _Plan(
        "Accuracy",
        _METHODS,
        f"NDCG@{k} is 1 for a ranking that puts a group's test items first among {among}, and 0 "
        f"for one with none of them in its top {k}.",
        methods.on_accuracy(study),
        metric_tables.accuracy_tables,
        metric_charts.accuracy_charts,
        main=True,
    )
    if real_groups:
        why = "A test item that its group also trained on is a leak: recalling it scores a hit."
        yield _Plan("Audit", _METHODS, why, audit.on_the_audit(study), metric_tables.audit_tables)
    members = f"A member has no hit if none of their own test items is in the top {k}. "
    yield _Plan(
        "Exposure of items" if real_groups else "Fairness to members and items",
        _METHODS,
        ("" if real_groups else members)
        + f"Catalogue coverage is the share of items that reach some group's top {k}.",
        () if real_groups else methods.on_fairness(study),
        metric_tables.fairness_tables,
        metric_charts.fairness_charts,
    )
    yield from (_guarantee(study, name) for name in study.guarantees)
    on_slices = [*guarantees.on_promised_slices(study), *unpromised.on_other_slices(study)]
    exhibits = loss_tables.slice_tables, loss_charts.slice_charts
    yield _Plan("Slices", _GUARANTEES, _SLICES, on_slices, *exhibits)
    if study.named("cgrs"):
        yield _Plan(
            _PAPER,
            _PAPER,
            "The paper's sets are those that cgrs makes from its p-values, with no calibration. "
            "They are valid if they miss at most ε of the relevant items.",
            paper.on_the_paper(study),
            loss_tables.paper_tables,
            loss_charts.paper_charts,
        )


def _guarantee(study: Study, name: str) -> _Plan:
    promise, epsilon = PROMISES[name], study.focus.epsilon_of(name)
    meaning = promise.meaning.format(share=percent(1 - epsilon))
    introduction = f"At ε = {epsilon:g}, on average: {meaning}"
    if study.variant.own_histories and name in ("member-coverage", "hit"):
        introduction += " Here every member's items are the group's own test items."
    if study.variant.candidates == "listed":
        introduction += " Lists are drawn from the whole catalogue, not from the listed negatives."
    sizes = methods.on_set_size(study) if name == "coverage" else ()
    return _Plan(
        f"The {name} guarantee",
        _GUARANTEES,
        introduction,
        [guarantees.on_guarantee(study, name), *unpromised.on_the_shift(study, name), *sizes],
        partial(loss_tables.guarantee_tables, guarantee=name),
        partial(loss_charts.guarantee_charts, guarantee=name),
        main=True,
    )
