"""The report as one object, which every renderer reads."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import yaml

from cgrs_cli.report.exhibits.across import datasets_table, tables_across
from cgrs_cli.report.exhibits.chart import Chart
from cgrs_cli.report.exhibits.study_charts import further_charts, main_charts
from cgrs_cli.report.exhibits.study_tables import further_tables, main_tables
from cgrs_cli.report.exhibits.sweep_exhibits import sweep_charts, sweep_tables
from cgrs_cli.report.exhibits.table import Table
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.results.focus import Focus
from cgrs_cli.report.results.folder import Folder, read_folder
from cgrs_cli.report.results.manifest import CHECKSUMS, read_manifest
from cgrs_cli.report.results.merging import merge
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.sweeps import Sweep, find_sweeps
from cgrs_cli.report.verdicts import accuracy, sets
from cgrs_cli.report.verdicts.verdict import Verdict
from cgrs_cli.report.wording import distinct, settings_text, slug

CLAIMS = [
    accuracy.beats_grs,
    sets.own_sets_are_valid,
    sets.own_sets_are_small,
    accuracy.size_matters,
    sets.calibrated_sets_are_valid,
    accuracy.one_method_leads,
]
# With more pairs of study and kind than these, each gets only its main tables, or its main charts.
MOST_FOR_ALL_TABLES, MOST_FOR_ALL_CHARTS = 4, 2


@dataclass(frozen=True)
class Section:
    anchor: str
    title: str
    remarks: list[str] = field(default_factory=list)
    verdicts: list[Verdict] = field(default_factory=list)
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)


@dataclass(frozen=True)
class Source:
    """What makes a results folder again."""

    name: str
    command: str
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
    notes: list[str]
    sources: list[Source]

    @property
    def sections(self) -> list[Section]:
        return [*self.across, *self.sweeps, *self.studies]

    @property
    def tables(self) -> list[Table]:
        return [self.datasets, *(table for section in self.sections for table in section.tables)]

    @property
    def charts(self) -> list[Chart]:
        return [chart for section in self.sections for chart in section.charts]


def build_report(
    paths: Sequence[Path],
    cutoff: int | None = None,
    epsilon: float | None = None,
    size: int | None = None,
    full: bool = False,
) -> Report:
    manifests = {path: read_manifest(path) for path in paths}
    focus = Focus.choose(manifests.values(), cutoff, epsilon, size)
    folders = [read_folder(path, manifest, focus) for path, manifest in manifests.items()]
    studies = merge(folders, focus)
    sweeps = find_sweeps(studies)
    swept = [study for sweep in sweeps for study in sweep.points]
    alone = [study for study in studies if study not in swept]
    views = _views([*alone, *swept])
    shown = sum(map(len, views.values()))
    all_tables, all_charts = (
        full or shown <= n for n in (MOST_FOR_ALL_TABLES, MOST_FOR_ALL_CHARTS)
    )
    tables = [main_tables, further_tables] if all_tables else [main_tables]
    charts = [main_charts, further_charts] if all_charts else [main_charts]

    notes = [note for study in studies for note in study.notes]
    for folder in folders:
        origin = f"{_name(folder)}: " if len(folders) > 1 else ""
        notes += [origin + note for note in folder.manifest.notes]
    if not all_charts:
        fewer = "figures" if all_tables else "tables and figures"
        notes.append(f"Only the main {fewer} are shown; --full makes them all.")
    return Report(
        title=", ".join(dict.fromkeys(study.data.title for study in views)),
        datasets=datasets_table(list(views)),
        citations=list(dict.fromkeys(s.data.citation for s in studies if s.data.citation)),
        across=[_across([view for study in alone for view in views[study]])] if alone[1:] else [],
        sweeps=[_sweep(sweep, n if sweeps[1:] else None) for n, sweep in enumerate(sweeps, 1)],
        studies=[
            _study(views[s], tables, charts if all_tables or s in alone else []) for s in views
        ],
        notes=list(dict.fromkeys(notes)),
        sources=[_source(folder) for folder in folders],
    )


def _views(studies: list[Study]) -> dict[Study, list[View]]:
    names = (slug(study.data.title, settings_text(study.telling)) or "data" for study in studies)
    prefixes = distinct(names, "{}-{}") if len(studies) > 1 else [""]
    return {
        study: [View(study, kind, prefix) for kind in study.sizes]
        for study, prefix in zip(studies, prefixes, strict=True)
    }


def _across(views: list[View]) -> Section:
    return Section("across", "Across datasets and protocols", tables=list(tables_across(views)))


def _sweep(sweep: Sweep, number: int | None) -> Section:
    name = f"sweep-{number}" if number else "sweep"
    charts = [chart for chart in sweep_charts(sweep, name) if chart.series]
    return Section(name, sweep.title, sweep.findings, [], list(sweep_tables(sweep, name)), charts)


def _study(
    views: list[View],
    tables: Sequence[Callable[[View], Iterable[Table]]],
    charts: Sequence[Callable[[View], Iterable[Chart]]],
) -> Section:
    study = views[0].study
    shown = {key: value for key, value in study.protocol.items() if value is not None}
    return Section(
        anchor=f"study-{views[0].prefix}".rstrip("-"),
        title=study.title,
        remarks=[settings_text({key: shown[key] for key in shown if key not in CHECKSUMS})],
        verdicts=[claim(study) for claim in CLAIMS],
        tables=[table for make in tables for view in views for table in make(view)],
        charts=[c for make in charts for view in views for c in make(view) if c.series],
    )


def _name(folder: Folder) -> str:
    return str(folder.manifest.config.get("name", ""))


def _source(folder: Folder) -> Source:
    manifest = folder.manifest
    config = yaml.safe_dump(
        manifest.config, sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    versions = ", ".join(f"{name} {version}" for name, version in manifest.versions.items())
    return Source(_name(folder), manifest.command, config, versions)
