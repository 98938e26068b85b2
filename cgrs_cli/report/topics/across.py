"""Tables that set studies side by side. Each keeps its own row: none is averaged with another."""

from collections.abc import Iterator, Sequence

from cgrs_cli.evaluation.names import PAPER
from cgrs_cli.report.exhibits import Cell, Grid, Table
from cgrs_cli.report.study import Study, sources_of
from cgrs_cli.report.topics.guarantees import file_name
from cgrs_cli.report.view import Spot, View
from cgrs_cli.report.wording import slug


def datasets_table(studies: Sequence[Study]) -> Table:
    datasets = {(s.variant.data.title, s.variant.data.checksum): s.variant.data for s in studies}
    names = [name for name, _ in datasets]
    rows: Grid = {}
    for (name, checksum), data in datasets.items():
        counts = {"Users": data.users, "Items": data.items, "Ratings": data.ratings}
        row = {column: Cell(f"{count:,}") for column, count in counts.items()}
        label = f"{name} ({checksum[:8]})" if names.count(name) > 1 else name
        rows[label,] = row | {"Density": Cell(f"{data.density:.2%}")}
    name, caption = (
        slug(names[0] * (len(set(names)) == 1), "datasets"),
        "Datasets, after preprocessing.",
    )
    return Table(name, "Datasets", caption, ("Dataset",), rows, sources_of(studies))


def tables_across(views: Sequence[View]) -> Iterator[Table]:
    """Datasets by methods: the headline metric, each guarantee's lists, then the other metrics."""
    focus, sources = views[0].focus, sources_of([view.study for view in views])
    merits = [focus.merit(name) for name in focus.guarantees if name != PAPER]
    if len({model for view in views for model in view.study.models.values()}) > 1:
        views = [view for view in views if not view.study.models]
    if len({view.study for view in views}) < 2:
        return
    same_groups = len({view.of_kind(view.size) for view in views}) == 1
    for measure in dict.fromkeys(
        [focus.headline, *merits, *(m for v in views for m in v.metrics())]
    ):
        spots = [(view, Spot(measure, view.size)) for view in views]
        rows: Grid = {
            (view.study.title if same_groups else view.setting([spot]),): row
            for view, spot in spots
            if (row := view.row(spot))
        }
        heading = f"{measure.heading} by dataset"
        groups = f": {views[0].of_kind(views[0].size)}" * same_groups
        notes = " ".join(dict.fromkeys(n for view, spot in spots for n in view.notes([spot])))
        name = slug(file_name(measure) if measure.part else measure.name, "by dataset")
        yield Table(name, heading, f"{heading}{groups}. {notes}", ("Dataset",), rows, sources)
