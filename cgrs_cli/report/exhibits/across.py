"""Tables that set studies side by side. Each keeps its own row: none is averaged with another."""

from collections.abc import Iterator, Sequence

from cgrs_cli.report.exhibits import captions
from cgrs_cli.report.exhibits.source import sources_of
from cgrs_cli.report.exhibits.table import Cell, Table
from cgrs_cli.report.exhibits.view import View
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
    """Datasets by methods, one table a metric, with the headline metric first."""
    studies = [view.study for view in views]
    sources = sources_of(*studies)
    titles = list(dict.fromkeys(title for view in views for title in view.titles))
    same_groups = len({(view.kind, view.size) for view in views}) == 1
    same_intervals = len({study.interval for study in studies}) == 1
    groups = f": {groups_phrase(views[0].kind, views[0].size)}" if same_groups else ""

    def label(view: View) -> str:
        interval = "" if same_intervals else f"; {view.study.interval}"
        return (view.study.title if same_groups else view.setting(view.size)) + interval

    names = [studies[0].focus.metric, *(metric for study in studies for metric in study.metrics)]
    for metric in dict.fromkeys(names):
        heading = f"{captions.quantity(studies[0], metric)} by dataset{captions.direction(metric)}"
        cells = [view.cells(metric, view.size) for view in views]
        yield Table(
            slug(metric, "by dataset"),
            heading,
            f"{heading}{groups}. {captions.intervals(*studies)}{captions.marks(views)}",
            "Dataset",
            titles,
            [
                (label(view), [row.get(title, Cell()) for title in titles])
                for view, row in zip(views, cells, strict=True)
            ],
            sources,
        )
