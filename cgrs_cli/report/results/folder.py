"""One results folder, as checked tables."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from cgrs_cli.errors import CgrsError
from cgrs_cli.report.metrics import SET_SIZE
from cgrs_cli.report.results.focus import Focus
from cgrs_cli.report.results.manifest import Manifest, damaged

CELL = ["method", "kind", "size"]
_KEYS = ["variant", *CELL]


@dataclass(frozen=True)
class Folder:
    """Each table starts with variant, method, kind and size, all text.

    A `margin` is half the width of a 95% interval, and `n` counts the groups or repeats under it.
    """

    path: Path
    manifest: Manifest
    summary: pd.DataFrame
    """metric, mean, margin, n. The calibrated sets' size at the focus ε counts as a metric."""
    validity: pd.DataFrame
    """sets, epsilon, miss_rate, margin, n, set_size, set_size_margin, candidates."""
    samples: pd.DataFrame
    """unit, and the metrics in focus: a row a group or, with repeats, a row a repeat. Empty
    without per_group.csv."""


def read_folder(path: Path, manifest: Manifest, focus: Focus) -> Folder:
    repeats = {variant.name: variant.config.repeats for variant in manifest.variants}
    summary = _read(path / "summary.csv", ["metric"], ["mean", "ci_low", "ci_high", "groups"])
    _check_summary(path / "summary.csv", summary, manifest, focus)
    summary = summary[summary["groups"] > 0].copy()
    drawn = summary["variant"].map(repeats)
    summary["n"] = drawn.where(drawn > 1, summary["groups"])
    summary["margin"] = (summary["ci_high"] - summary["ci_low"]) / 2
    cells = summary.loc[summary["metric"] == focus.metric, [*_KEYS, "groups", "n"]]

    validity = _read_validity(path / "validity.csv", cells, manifest)
    sets = validity[(validity["sets"] == "calibrated") & (validity["epsilon"] == focus.epsilon)]
    sets = sets.assign(metric=SET_SIZE, mean=sets["set_size"], margin=sets["set_size_margin"])
    metrics = [name for name in summary["metric"].unique() if focus.shows(name)]
    summary = pd.concat([summary, sets])[[*_KEYS, "metric", "mean", "margin", "n"]]

    samples = pd.DataFrame(columns=[*_KEYS, "unit"])
    if (per_group := path / "per_group.csv").exists():
        samples = _read_samples(per_group, cells, metrics, focus.epsilon, repeats)
    return Folder(path, manifest, summary, validity, samples)


def _read(path: Path, texts: list[str], numbers: list[str]) -> pd.DataFrame:
    types = dict.fromkeys([*_KEYS, *texts], pa.string()) | dict.fromkeys(numbers, pa.float64())
    options = csv.ConvertOptions(column_types=types, include_columns=list(types))
    if not path.exists():
        raise damaged(path.parent, f"it has no {path.name}")
    try:
        with csv.open_csv(path, convert_options=options) as batches:
            return batches.read_pandas()
    except (pa.ArrowInvalid, pa.ArrowKeyError) as error:
        raise damaged(path, error) from error


def _check_summary(path: Path, summary: pd.DataFrame, manifest: Manifest, focus: Focus) -> None:
    """A kind and size with no group has no rows. Every other has each metric of each method."""
    cells = summary.loc[summary["metric"] == focus.metric, ["variant", "kind", "size"]]
    metrics = summary["metric"].unique()
    expected = {
        (variant.name, method.label, kind, size, metric)
        for variant in manifest.variants
        for _, kind, size in set(cells[cells["variant"] == variant.name].itertuples(index=False))
        for method in variant.config.methods
        for metric in metrics
    }
    found = list(map(tuple, summary[[*_KEYS, "metric"]].to_numpy().tolist()))
    if len(found) != len(expected) or set(found) != expected:
        raise damaged(path, "its rows are not those that manifest.json describes")
    for variant in manifest.variants:
        if not (cells["variant"] == variant.name).any():
            at = f" at {variant.name}" if variant.name else ""
            raise CgrsError(f"{path} has no rows{at}: no group had a relevant item, or it is cut")


def _read_validity(path: Path, cells: pd.DataFrame, manifest: Manifest) -> pd.DataFrame:
    means = ["epsilon", "miss_rate", "set_size", "candidates"]
    rows = _read(path, ["sets"], [*means, "ci_low", "ci_high", "set_size_ci_low"])
    rows_a_cell = {
        (variant.name, method.label): len(variant.config.epsilons) * (1 + (method.name == "cgrs"))
        for variant in manifest.variants
        for method in variant.config.methods
    }
    expected = sum(rows_a_cell[key] for key in zip(cells["variant"], cells["method"], strict=True))
    if len(rows) != expected:
        raise damaged(path, f"it has {len(rows):,} rows, and summary.csv calls for {expected:,}")
    rows = rows.merge(cells, on=_KEYS)
    return rows[[*_KEYS, "sets", *means, "n"]].assign(
        margin=(rows["ci_high"] - rows["ci_low"]) / 2,
        set_size_margin=rows["set_size"] - rows["set_size_ci_low"],
    )


def _read_samples(
    path: Path, cells: pd.DataFrame, metrics: list[str], epsilon: float, repeats: dict[str, int]
) -> pd.DataFrame:
    set_size = f"calibrated_set_size@{epsilon}"
    rows = _read(path, ["repeat", "group"], [*metrics, set_size])
    rows = rows.rename(columns={set_size: SET_SIZE})
    rows["size"] = rows["size"].mask(rows["kind"] == "file", "all")
    if rows.groupby(_KEYS).size().to_dict() != cells.set_index(_KEYS)["groups"].to_dict():
        raise damaged(path, "it does not hold the groups that summary.csv counts")
    # The groups of one split are not independent, so each repeat counts once, by its mean.
    rows["unit"] = rows["repeat"].where(rows["variant"].map(repeats) > 1, rows["group"])
    return rows.groupby([*_KEYS, "unit"], sort=False)[[*metrics, SET_SIZE]].mean().reset_index()
