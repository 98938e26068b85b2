"""Folders into studies. Results merge only where they were measured on the same groups."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import pandas as pd

from cgrs_cli.report.results.focus import Focus
from cgrs_cli.report.results.folder import CELL, Folder
from cgrs_cli.report.results.manifest import CHECKSUMS, Variant
from cgrs_cli.report.results.methods import Roster
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.wording import differing


class _Run(NamedTuple):
    folder: Folder
    variant: Variant


def merge(folders: Sequence[Folder], focus: Focus) -> list[Study]:
    """One study for each protocol and sweep point.

    A run without a sweep joins every point that has its protocol, as a baseline.
    """
    roster = Roster(folder.manifest for folder in folders)
    runs = [_Run(folder, variant) for folder in folders for variant in folder.manifest.variants]
    heads: list[Variant] = []
    for _, variant in sorted(runs, key=lambda run: not run.variant.values):
        if not any(_joins(variant, head) for head in heads):
            heads.append(variant)
    return [
        _study(
            head, _telling(head, heads), [r for r in runs if _joins(r.variant, head)], roster, focus
        )
        for head in heads
    ]


def _joins(variant: Variant, head: Variant) -> bool:
    return variant.protocol == head.protocol and variant.values in ({}, head.values)


def _telling(head: Variant, heads: list[Variant]) -> dict[str, Any]:
    """The settings that tell a study from the others on a dataset of its name."""
    namesakes = [other for other in heads if other.data.title == head.data.title]
    keys = differing([other.filters | other.protocol for other in namesakes])
    if len({other.data.checksum for other in namesakes if other.filters == head.filters}) == 1:
        keys = [key for key in keys if key != "dataset.checksum"]
    own = head.filters | head.protocol
    own |= {key: own[key][:8] for key in CHECKSUMS if own[key]}
    return {key: own[key] for key in keys if own.get(key) is not None} | head.values


def _study(
    head: Variant, telling: dict[str, Any], runs: list[_Run], roster: Roster, focus: Focus
) -> Study:
    titles = [
        {entry.label: roster.find(entry, folder.manifest).title for entry in variant.config.methods}
        for folder, variant in runs
    ]

    def stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
        parts = []
        for table, run, title_of in zip(tables, runs, titles, strict=True):
            rows = table[table["variant"] == run.variant.name].drop(columns="variant")
            parts.append(rows.assign(method=rows["method"].map(title_of)))
        return pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)

    summary = stacked([run.folder.summary for run in runs])
    validity = stacked([run.folder.validity for run in runs])
    samples = stacked([run.folder.samples for run in runs])
    present = set(summary["method"])
    return Study(
        telling=telling,
        data=head.data,
        filters=head.filters,
        protocol=head.protocol,
        point=head.values,
        focus=focus,
        methods=[method for method in roster.methods if method.title in present],
        summary=summary.drop_duplicates([*CELL, "metric"]),
        validity=validity.drop_duplicates([*CELL, "sets", "epsilon"]),
        samples=samples.drop_duplicates([*CELL, "unit"]),
        notes=_disagreements(summary),
    )


def _disagreements(summary: pd.DataFrame) -> list[str]:
    """Where folders overlap they should agree, unless other code made them."""
    first = summary.groupby([*CELL, "metric"])["mean"].transform("first")
    return [
        f"The folders give different results for {method}, with the same settings. "
        "Those of the folder named first are shown."
        for method in summary.loc[(summary["mean"] - first).abs() > 1e-6, "method"].unique()
    ]
