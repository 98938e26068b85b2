"""The report as one object, which every renderer reads."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

import yaml

from cgrs_cli.errors import UsageError
from cgrs_cli.report import remarks
from cgrs_cli.report.exhibits.across import datasets_table, tables_across
from cgrs_cli.report.exhibits.chart import Chart
from cgrs_cli.report.exhibits.source import Source, sources_of
from cgrs_cli.report.exhibits.sweep_exhibits import sweep_charts, sweep_tables
from cgrs_cli.report.exhibits.table import Table
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.results.focus import Focus
from cgrs_cli.report.results.manifest import Manifest, read_manifest
from cgrs_cli.report.results.measurements import read_folder
from cgrs_cli.report.results.merging import merge
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.sweeps import Sweep, find_sweeps
from cgrs_cli.report.topics import Limits, Topic, topics
from cgrs_cli.report.verdicts.verdict import Outcome, Verdict
from cgrs_cli.report.wording import distinct, settings_text, slug

# By the most pairs of study and kind that a report may have to show that much of each.
_LIMITS = {2: Limits(None, 2, 2), 4: Limits(None, 1, 1)}
_FEWEST, _ALL = Limits(2, 1, 0), Limits(None, None, None)


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    topics: list[Topic]
    remarks: list[str] = field(default_factory=list)

    @property
    def verdicts(self) -> list[Verdict]:
        return [verdict for topic in self.topics for verdict in topic.verdicts]

    @property
    def tables(self) -> list[Table]:
        return [table for topic in self.topics for table in topic.tables]

    @property
    def charts(self) -> list[Chart]:
        return [chart for topic in self.topics for chart in topic.charts]


class Recipe(NamedTuple):
    """What makes a results folder again."""

    source: Source
    config: str
    versions: str


@dataclass(frozen=True)
class Report:
    title: str
    datasets: Table
    citations: list[str]
    across: list[Section]
    sweeps: list[Section]
    studies: list[Section]
    caveats: list[str]
    notes: list[str]
    recipes: list[Recipe]

    @property
    def sections(self) -> list[Section]:
        return [*self.across, *self.sweeps, *self.studies]

    @property
    def tables(self) -> list[Table]:
        return [self.datasets, *(table for section in self.sections for table in section.tables)]

    @property
    def charts(self) -> list[Chart]:
        return [chart for section in self.sections for chart in section.charts]

    @property
    def tally(self) -> dict[str, dict[Outcome, list[tuple[Section, Verdict]]]]:
        """For each claim and outcome, the studies that came to it."""
        found: dict[str, dict[Outcome, list[tuple[Section, Verdict]]]] = {}
        for study in self.studies:
            for v in study.verdicts:
                found.setdefault(v.claim, {}).setdefault(v.outcome, []).append((study, v))
        return found


def build_report(
    paths: Sequence[Path],
    cutoff: int | None = None,
    epsilon: float | None = None,
    size: int | None = None,
    full: bool = False,
    reference: str | None = None,
) -> Report:
    manifests = {path: read_manifest(path) for path in paths}
    focus = Focus.choose(manifests.values(), cutoff, epsilon, size, reference)
    folders = [read_folder(path, manifest, focus) for path, manifest in manifests.items()]
    studies = merge(folders, focus)
    if reference is not None and not any(study.asked_for for study in studies):
        titles = ", ".join(dict.fromkeys(m.title for study in studies for m in study.methods))
        raise UsageError(f"--reference {reference} is not in these results; choose from {titles}")
    sweeps = find_sweeps(studies)
    swept = [study for sweep in sweeps for study in sweep.points]
    alone = [study for study in studies if study not in swept]
    views = _views([*alone, *swept])

    shown = sum(map(len, views.values()))
    limits = _ALL if full else next((_LIMITS[n] for n in _LIMITS if shown <= n), _FEWEST)
    of_points = limits._replace(main_charts=0) if limits == _FEWEST else limits
    notes = list(dict.fromkeys(remarks.notes(folders, studies)))
    if not full:
        fewer = "tables and figures" if limits.tables else "figures"
        notes.append(f"Only the main {fewer} are shown; --full makes them all.")
    names = distinct((slug(sweep.points[0].data.title, "sweep") for sweep in sweeps), "{}-{}")
    return Report(
        title=", ".join(dict.fromkeys(study.data.title for study in views)),
        datasets=datasets_table(list(views)),
        citations=list(dict.fromkeys(s.data.citation for s in studies if s.data.citation)),
        across=[_across([view for study in alone for view in views[study]])] if alone[1:] else [],
        sweeps=list(map(_sweep, sweeps, names)),
        studies=[_study(views[s], limits if s in alone else of_points) for s in views],
        caveats=remarks.caveats(studies),
        notes=notes,
        recipes=list(map(_recipe, manifests.values())),
    )


def _views(studies: list[Study]) -> dict[Study, list[View]]:
    names = (slug(s.data.title, settings_text(s.distinguishing)) or "data" for s in studies)
    return {
        study: [View(study, kind, prefix) for kind in study.sizes]
        for study, prefix in zip(studies, distinct(names, "{}-{}"), strict=True)
    }


def _across(views: list[View]) -> Section:
    topic = Topic("", "", "", [], [table for table in tables_across(views) if table.rows], [])
    return Section("across", "Across datasets and protocols", [topic])


def _sweep(sweep: Sweep, name: str) -> Section:
    sources = sources_of(*sweep.points)
    tables = [replace(table, sources=sources) for table in sweep_tables(sweep, name)]
    charts = [replace(c, sources=sources) for c in sweep_charts(sweep, name) if c.series]
    return Section(name, sweep.title, [Topic("", "", "", [], tables, charts)], sweep.findings)


def _study(views: list[View], limits: Limits) -> Section:
    study, found = views[0].study, list(topics(views, limits))
    return Section(f"study-{views[0].prefix}", study.title, found, [remarks.protocol(study)])


def _recipe(manifest: Manifest) -> Recipe:
    config = yaml.safe_dump(
        manifest.config, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    return Recipe(Source.of(manifest), config, versions)
