"""Folders into studies. Results merge only where they were measured on the same groups."""

from collections.abc import Iterator, Sequence
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cgrs_cli.report.results.focus import Focus
from cgrs_cli.report.results.measurements import Folder
from cgrs_cli.report.results.methods import MethodIndex
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.results.variant import CHECKSUMS, Variant
from cgrs_cli.report.wording import differing, distinct

_CELL = ["method", "kind", "size"]
# For each table of a folder, the columns that name a row.
_ROW_KEYS = {
    "summary": [*_CELL, "metric"],
    "losses": [*_CELL, "guarantee", "epsilon", "slice"],
    "samples": [*_CELL, "unit"],
}
_ROUNDING = 1e-6


class _Run(NamedTuple):
    folder: Folder
    variant: Variant

    def rows(self, table: str, index: MethodIndex) -> pd.DataFrame:
        """Its part of one of the folder's tables, with each method under its title."""
        rows, name = getattr(self.folder, table), self.variant.name
        rows = rows[rows["variant"] == name].drop(columns="variant")
        labels = (entry.label for entry in self.variant.config.methods)
        titles = {label: index.find(self.folder, name, label).title for label in labels}
        return rows.assign(method=rows["method"].map(titles))


def merge(folders: Sequence[Folder], focus: Focus) -> list[Study]:
    """One study for each protocol and sweep point.

    A run without a sweep joins every point that has its protocol, as a baseline.
    """
    runs = [_Run(folder, variant) for folder in folders for variant in folder.manifest.variants]
    heads: list[Variant] = []
    for _, variant in sorted(runs, key=lambda run: not run.variant.values):
        if not any(_joins(variant, head) for head in heads):
            heads.append(variant)
    joined = [[run for run in runs if _joins(run.variant, head)] for head in heads]

    index = MethodIndex(folders, {})
    names = distinct(folder.path.resolve().name for folder in folders)
    name_of = dict(zip((folder.path for folder in folders), names, strict=True))
    apart = {key: name_of[key[0]] for own in joined for key in _disagreeing(own, index)}
    index = MethodIndex(folders, apart) if apart else index
    return [
        _study(head, _distinguishing(head, heads), own, index, focus, apart)
        for head, own in zip(heads, joined, strict=True)
    ]


def _joins(variant: Variant, head: Variant) -> bool:
    return variant.values in ({}, head.values) and variant.protocol == head.protocol


def _distinguishing(head: Variant, heads: list[Variant]) -> dict[str, Any]:
    """The settings that tell a study from the others on a dataset of its name."""
    namesakes = [other for other in heads if other.data.title == head.data.title]
    keys = differing([other.filters | other.protocol for other in namesakes])
    if len({other.data.checksum for other in namesakes if other.filters == head.filters}) == 1:
        keys = [key for key in keys if key != "dataset.checksum"]
    if (
        len({o.data.ratings_checksum for o in namesakes if o.data.checksum == head.data.checksum})
        == 1
    ):
        keys = [key for key in keys if key != "ratings.checksum"]
    own = head.filters | head.protocol
    own |= {key: own[key][:8] for key in CHECKSUMS if own[key]}
    return {key: own[key] for key in keys if own.get(key) is not None} | head.values


def _disagreeing(runs: list[_Run], index: MethodIndex) -> Iterator[tuple[Path, str]]:
    """The folder and label of each method whose results differ from another folder's.

    That happens where other code, or other files of scores, made them.
    """
    label_of = {method.title: method.label for method in index.methods}
    for table, values in (("summary", ["mean"]), ("losses", ["loss", "length"])):
        parts = [run.rows(table, index).set_index(_ROW_KEYS[table]) for run in runs if runs[1:]]
        for pair in combinations(range(len(parts)), 2):
            gaps = (parts[pair[0]][values] - parts[pair[1]][values]).abs().max(axis=1)
            for title in gaps[gaps > _ROUNDING].index.unique("method"):
                yield from ((runs[each].folder.path, label_of[title]) for each in pair)


def _study(
    head: Variant,
    distinguishing: dict[str, Any],
    runs: list[_Run],
    index: MethodIndex,
    focus: Focus,
    apart: dict[tuple[Path, str], str],
) -> Study:
    places = {method.title: place for place, method in enumerate(index.methods)}

    def stacked(table: str) -> pd.DataFrame:
        parts = [run.rows(table, index) for run in runs]
        rows = pd.concat([part for part in parts if len(part)] or parts, ignore_index=True)
        rows = rows.drop_duplicates(_ROW_KEYS[table])
        # In the order of one run, however the work was divided.
        sizes, kinds = rows["size"].replace("all", "0").astype(int), pd.factorize(rows["kind"])[0]
        return rows.iloc[np.lexsort((sizes, kinds, rows["method"].map(places).astype(int)))]

    summary, folders = stacked("summary"), [run.folder for run in runs]
    present = set(summary["method"])
    disputed = [label for path, label in apart if any(path == folder.path for folder in folders)]
    return Study(
        variant=head,
        distinguishing=distinguishing,
        folders=folders,
        focus=focus,
        methods=[method for method in index.methods if method.title in present],
        summary=summary,
        measured_losses=stacked("losses"),
        samples=stacked("samples"),
        notes=[
            f"The folders give different results for {label} with the same settings, so each "
            "folder's are shown apart."
            for label in dict.fromkeys(disputed)
        ],
    )
