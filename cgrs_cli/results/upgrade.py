"""Earlier formats, brought to today's as they are read. No stored number changes.

Format 2 (release 0.2.0) lacks the manifest's `metrics` and `guarantees`, each group's `half`, and
the later columns of guarantees.csv. Format 1 (release 0.1.0) also lacks guarantees.csv, checksums,
and the settings that came with ratings, calibration and real groups.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from cgrs_cli.evaluation.names import ALL, COVERAGE, SETS
from cgrs_cli.results.schema import CELL, COLUMNS

Stored = Callable[[str], pd.DataFrame]
"""Reads a table by its name, as it was written."""

_GUARANTEES = {
    "coverage": ("the list holds at least {share} of a group's {items}", "Miss rate"),
    "member-coverage": (
        "the list holds at least {share} of the worst-served member's {items}",
        "Worst member's miss rate",
    ),
    "hit": (
        "at least {share} of the members find one of their {items} in the list",
        "Share of members with no hit",
    ),
    "precision": (
        "at least {share} of a list that is shown is among the group's {items}",
        "Share of the list that is not relevant",
    ),
}
"""As release 0.2.0 made them."""


def upgraded_manifest(manifest: dict[str, Any]) -> dict[str, Any]:
    """`format` still says how the folder was written."""
    if manifest["format"] > 2:
        return manifest
    from cgrs_cli.evaluation.metrics import METRICS

    if manifest["format"] == 1:
        variants = list(map(_variant_of_format_1, manifest["variants"]))
        manifest = {"checksums": {}, "export_depth": 0, **manifest, "variants": variants}
    config, keys = manifest["variants"][0]["config"], ("title", "topic", "better", "pooled")
    return manifest | {
        "metrics": {name: {key: getattr(m, key) for key in keys} for name, m in METRICS.items()},
        "guarantees": {
            name: {
                "promise": f"on average, {promise}",
                "loss": loss,
                "monotone": name != "precision",
                "delta": config["calibration"].get("delta") or {"precision": 0.1}.get(name),
                "epsilon": 0.3 if name == "precision" else 0.1,
            }
            for name, (promise, loss) in _GUARANTEES.items()
            if any(name in (COVERAGE, *v["config"]["guarantees"]) for v in manifest["variants"])
        },
    }


def _variant_of_format_1(variant: dict[str, Any]) -> dict[str, Any]:
    config = {"guarantees": [COVERAGE], "ratings": {}, "calibration": {}, **variant["config"]}
    split, test_file = config["split"], bool(config["dataset"].get("test"))
    one_split = split["kind"] == "global-time" or (test_file and split["validation"] is None)
    implied = {"own_histories": False, "audit": {}, "candidates": "unseen", "calibrated_by": []}
    return variant | implied | {"config": config, "test_file": test_file, "one_split": one_split}


def upgraded_table(name: str, stored: Stored, version: int) -> pd.DataFrame:
    if version > 2 or name not in ("per_group.csv", "guarantees.csv"):
        return stored(name)
    if name == "guarantees.csv":
        return _guarantees(stored, version)
    rows = stored(name)
    # Drawn groups took turns between the halves. The halves of listed ones were not kept.
    drawn = rows["group"].where(rows["kind"] != "file")
    return rows.assign(half=pd.to_numeric(drawn, errors="coerce") % 2)


def _guarantees(stored: Stored, version: int) -> pd.DataFrame:
    """Nothing counts as proved, since the groups of `overlap: none` were not exchangeable."""
    from cgrs_cli.evaluation.intervals import slopes

    sets = stored("validity.csv").rename(columns={"miss_rate": "loss"})
    sets = sets[sets["sets"] == SETS[COVERAGE]].assign(guarantee=COVERAGE, slice=ALL)
    rows = sets.rename(columns=lambda column: column.replace("set_size", "length"))
    curve = [*CELL, "guarantee", "slice"]
    if version > 1:
        intervals = rows[[*curve, "epsilon", "length_ci_low", "length_ci_high"]]
        rows = stored("guarantees.csv").merge(intervals, "left")
    rows = rows.reindex(columns=COLUMNS["guarantees.csv"]).reset_index(drop=True)
    for field in ("length", "found"):
        means, found = rows[field].to_numpy(), np.empty(len(rows))
        for places in rows.groupby(curve).indices.values():
            found[places] = slopes(means[places], rows["epsilon"].to_numpy()[places].tolist())
        rows[f"{field}_slope"] = found
    return rows.assign(basis="measured")


def miscounted(stored: Stored, manifest: dict[str, Any]) -> str | None:
    """The name of a table of format 1 whose rows the config belies. It has no checksums.

    A kind and size with no group has no rows. Every other has each metric of each method.
    """
    summary, validity = stored("summary.csv"), stored("validity.csv")
    cells = summary[["variant", "kind", "size"]].drop_duplicates().to_numpy().tolist()
    configs = {variant["name"]: variant["config"] for variant in manifest["variants"]}
    sets = {
        (name, m["label"], kind, size): len(configs[name]["epsilons"]) * (1 + (m["name"] == "cgrs"))
        for name, kind, size in cells
        if name in configs
        for m in configs[name]["methods"]
    }
    metrics = dict.fromkeys(sets, summary["metric"].nunique())
    if summary.groupby(CELL[1:]).size().to_dict() != metrics:
        return "summary.csv"
    return "validity.csv" if validity.groupby(CELL[1:]).size().to_dict() != sets else None
