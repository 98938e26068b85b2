"""Tables that set studies side by side. Each keeps its own row: none is averaged with another."""

from collections.abc import Iterator, Sequence

from cgrs_cli.report import quantities
from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.source import sources_of
from cgrs_cli.report.exhibits.table import Cell, Table
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.promises import PROMISES
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.wording import groups_phrase, slug


def datasets_table(studies: Sequence[Study]) -> Table:
    first_with = {(s.data.title, s.data.checksum): s.data for s in studies}
    names = [name for name, _ in first_with]
    rows = [
        (
            f"{name} ({checksum[:8]})" if names.count(name) > 1 else name,
            [
                *(Cell(f"{count:,}") for count in (data.users, data.items, data.ratings)),
                Cell(f"{data.density:.2%}"),
            ],
        )
        for (name, checksum), data in first_with.items()
    ]
    columns = ["Users", "Items", "Ratings", "Density"]
    name = slug(names[0] if len(set(names)) == 1 else "", "datasets")
    caption, sources = "Datasets, after preprocessing.", sources_of(*studies)
    return Table(name, "Datasets", caption, "Dataset", columns, rows, sources)


def tables_across(views: Sequence[View]) -> Iterator[Table]:
    """Datasets by methods: the headline metric, each guarantee's lists, then the other metrics."""
    studies = [view.study for view in views]
    names = [studies[0].focus.metric, *(metric for study in studies for metric in study.metrics)]
    first, *others = dict.fromkeys(names)
    yield _of_metric(views, first)
    for name, promise in PROMISES.items():
        # The sets of `coverage` count as a metric.
        if name != "coverage" and any(name in study.guarantees for study in studies):
            column, title = next(iter(promise.measures.items()))
            cells = [view.measure_cells(name, column, view.size) for view in views]
            heading = f"{title} by dataset {captions.promise(studies[0], name)}"
            yield _table(views, promise.files[1], heading, captions.UNTESTED_MEANS, cells)
    yield from (_of_metric(views, metric) for metric in others)


def _of_metric(views: Sequence[View], metric: str) -> Table:
    studies = [view.study for view in views]
    heading = f"{captions.quantity(studies[0], metric)} by dataset{captions.direction(metric)}"
    notes = captions.intervals(*studies) + captions.marks(views) * abs(quantities.sign(metric))
    return _table(views, metric, heading, notes, [view.cells(metric, view.size) for view in views])


def _table(
    views: Sequence[View], name: str, heading: str, notes: str, cells: list[dict[str, Cell]]
) -> Table:
    """`cells` has, for each view, a cell under each method's title."""
    titles = list(dict.fromkeys(title for row in cells for title in row))
    same_groups = len({(view.kind, view.size) for view in views}) == 1
    groups = f": {groups_phrase(views[0].kind, views[0].size)}" if same_groups else ""
    rows = [
        (view.study.title if same_groups else view.setting(view.size), row)
        for view, row in zip(views, cells, strict=True)
        if row
    ]
    return Table(
        slug(name, "by dataset"),
        heading,
        f"{heading}{groups}. {notes}",
        "Dataset",
        titles,
        [(label, [row.get(title, Cell()) for title in titles]) for label, row in rows],
        sources_of(*(view.study for view in views)),
    )
