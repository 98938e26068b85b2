"""Picking things out of a report."""

from cgrs_cli.report.contents import build_report
from cgrs_cli.report.results.focus import Focus
from cgrs_cli.report.results.manifest import read_manifest
from cgrs_cli.report.results.measurements import read_folder
from cgrs_cli.report.results.merging import merge


def study(*folders, **options):
    """The one study's section of the report."""
    (only,) = build_report(folders, **options).studies
    return only


def study_of(path):
    manifest = read_manifest(path)
    focus = Focus.choose([manifest])
    (study,) = merge([read_folder(path, manifest, focus)], focus)
    return study


def verdict(section, words):
    (only,) = [each for each in section.verdicts if words in each.claim]
    return only


def named(exhibits, ending):
    return next(each for each in exhibits if each.name.endswith(f"-{ending}"))


def texts(table):
    return {label: [cell.text + cell.mark for cell in cells] for label, cells in table.rows}
