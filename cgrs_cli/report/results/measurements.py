"""What one results folder measured, as the three tables from which a report is made."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from cgrs_cli.errors import CgrsError
from cgrs_cli.report.promises import PAPER
from cgrs_cli.report.quantities import SET_SIZE, is_pooled
from cgrs_cli.report.results.csv_files import KEYS, check_format_1, read_csv
from cgrs_cli.report.results.focus import Focus
from cgrs_cli.report.results.manifest import Manifest, damaged

_LOSS_COLUMNS = [
    *(*KEYS, "guarantee", "epsilon", "slice", "loss", "margin", "n"),
    *("length", "length_margin", "found", "answered", "candidates"),
]


@dataclass(frozen=True)
class Folder:
    """Each table starts with variant, method, kind and size, all text.

    A `margin` is half the width of a 95% interval, and `n` counts the groups or repeats under it.
    """

    path: Path
    manifest: Manifest
    summary: pd.DataFrame
    """metric, mean, margin, n, groups. The calibrated sets' size counts as a metric."""
    losses: pd.DataFrame
    """guarantee, epsilon, slice, loss, margin, n, length, length_margin, found, answered,
    candidates. The paper's sets count as a guarantee. Slices are kept at the ε in focus alone."""
    samples: pd.DataFrame
    """unit, and the metrics that are tested: a row a group or a row a repeat, as
    `Variant.by_repeat` says. Empty without per_group.csv."""


def read_folder(path: Path, manifest: Manifest, focus: Focus) -> Folder:
    summary, validity = (read_csv(path, manifest, n) for n in ("summary.csv", "validity.csv"))
    if manifest.format == 1:
        check_format_1(path, manifest, summary, validity)
    summary = _with_margin(summary)
    repeats = summary["variant"].map({v.name: v.config.repeats for v in manifest.variants})
    summary["n"] = summary["groups"].mask(repeats > 1, repeats.astype(float))
    cells = summary.loc[summary["metric"] == focus.metric, [*KEYS, "groups", "n"]]
    same_cases = [v.name for v in manifest.variants if v.config.repeats > 1 and not v.by_repeat]
    summary.loc[summary["variant"].isin(same_cases), "n"] = summary["groups"] // repeats
    for variant in manifest.variants:
        if not (cells["variant"] == variant.name).any():
            at = f" at {variant.name}" if variant.name else ""
            cause = "no group had a relevant item, or it is cut"
            raise CgrsError(f"{path / 'summary.csv'} has no rows{at}: {cause}")

    losses = _losses(path, manifest, validity, focus).merge(cells, on=KEYS)
    # A loss of `precision` comes only from the groups, or the repeats, that have a list. There are
    # at least this many of those.
    with_a_list = np.ceil((losses["answered"] * losses["n"]).round(6)).clip(lower=2)
    losses["n"] = losses["n"].mask(losses["guarantee"] == "precision", with_a_list)

    # Listed groups have one size, so their tables have room for every cutoff.
    listed = any(variant.listed for variant in manifest.variants)
    tested = [name for name in summary["metric"].unique() if listed or focus.shows(name)]
    sets = losses.query("guarantee == 'coverage' and slice == 'all' and epsilon == @focus.epsilon")
    sets = sets.assign(metric=SET_SIZE, mean=sets["length"], margin=sets["length_margin"])
    summary = pd.concat([summary, sets], ignore_index=True)
    summary = summary[[*KEYS, "metric", "mean", "margin", "n", "groups"]]

    size_column, of_sets = f"calibrated_set_size@{focus.epsilon}", _set_columns(losses)
    more = of_sets[losses["variant"].isin(same_cases)].stack().dropna().tolist()
    samples = _samples(path, manifest, cells, list(dict.fromkeys([*tested, size_column, *more])))
    samples[SET_SIZE] = samples[size_column]
    if same_cases:
        summary = _over_groups(summary, summary["metric"], samples, same_cases)
        losses = _over_groups(losses, of_sets["loss"], samples, same_cases)
        sized = _over_groups(losses, of_sets["length"], samples, same_cases)
        losses["length_margin"] = sized["margin"].where(of_sets["length"].notna())
    samples = samples[[*KEYS, "unit", *tested, SET_SIZE]]
    return Folder(path, manifest, summary, losses[_LOSS_COLUMNS], samples)


def _with_margin(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(margin=(rows["ci_high"] - rows["ci_low"]) / 2)


def _losses(path: Path, manifest: Manifest, validity: pd.DataFrame, focus: Focus) -> pd.DataFrame:
    """Whole-group coverage comes from validity.csv, which both formats have."""
    rows = validity.rename(columns={"miss_rate": "loss", "set_size": "length"}).assign(
        guarantee=validity["sets"].map({"calibrated": "coverage", "paper": PAPER}),
        slice="all",
        length_margin=validity["set_size"] - validity["set_size_ci_low"],
        found=np.nan,
        answered=np.nan,
    )
    if manifest.format > 1:
        more = read_csv(path, manifest, "guarantees.csv")
        in_focus = more["epsilon"] == more["guarantee"].map(focus.epsilon_of)
        kept = np.where(more["slice"] == "all", more["guarantee"] != "coverage", in_focus)
        candidates = validity[[*KEYS, "candidates"]].drop_duplicates(KEYS)
        rows = pd.concat([rows, more[kept].merge(candidates, on=KEYS)], ignore_index=True)
    return _with_margin(rows)


def _set_columns(losses: pd.DataFrame) -> pd.DataFrame:
    """For each row, the columns of per_group.csv that hold its `loss` and its `length`, if any.

    A calibrated loss has none: the halves that each repeat redraws are what tests it.
    """
    sets = losses["guarantee"].map({"coverage": "calibrated", PAPER: "paper"})
    sets, at = sets.where(losses["slice"] == "all"), losses["epsilon"].map("@{}".format)
    loss = (sets + "_miss_rate" + at).where(sets == "paper")
    return pd.DataFrame({"loss": loss, "length": sets + "_set_size" + at})


def _samples(path: Path, manifest: Manifest, cells: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    if not (path / "per_group.csv").exists():
        return pd.DataFrame(columns=[*KEYS, "unit", *names]).astype(dict.fromkeys(names, float))
    rows = read_csv(path, manifest, "per_group.csv", names)
    rows["size"] = rows["size"].mask(rows["kind"] == "file", "all")
    if rows.groupby(KEYS).size().to_dict() != cells.set_index(KEYS)["groups"].to_dict():
        raise damaged(path / "per_group.csv", "it does not hold the groups that summary.csv counts")
    # The groups of one split are not independent, so a repeat counts once, by its mean.
    by_repeat = rows["variant"].isin([v.name for v in manifest.variants if v.by_repeat])
    rows.loc[~by_repeat, list(filter(is_pooled, names))] = np.nan
    units = [*(rows[key] for key in KEYS), rows["repeat"].where(by_repeat, rows["group"])]
    means = rows[names].groupby(units, sort=False).mean().rename_axis([*KEYS, "unit"])
    return means.copy().reset_index()


def _over_groups(
    rows: pd.DataFrame, columns: pd.Series, samples: pd.DataFrame, variants: list[str]
) -> pd.DataFrame:
    """`rows`, with the intervals of these variants taken over the groups in `samples`.

    `columns` names the column of `samples` for each row. A row with none keeps its interval.
    """
    long = samples.drop(columns="unit").melt(KEYS, var_name="column")
    moments = long.groupby([*KEYS, "column"])["value"].agg(["sem", "count"])
    found = moments.reindex(pd.MultiIndex.from_frame(rows[KEYS].assign(column=columns)))
    found = found.set_axis(rows.index)
    changed = rows["variant"].isin(variants) & columns.notna()
    return rows.assign(
        margin=rows["margin"].mask(changed, found["sem"] * stdtrit(found["count"] - 1, 0.975)),
        n=rows["n"].mask(changed, found["count"]),
    )
