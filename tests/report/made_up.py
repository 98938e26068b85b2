"""Results folders with numbers chosen by the test, in the layout of docs/results.md."""

import json
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from cgrs_cli.files import digest
from cgrs_cli.results.schema import COLUMNS

EPSILONS = [0.1, 0.2]
METRICS = ["ndcg@10", "auc", "zero_recall@10"]
CANDIDATES = 1000


def method(name, score=0.5, miss=0.5, label=None, **options):
    """`score` is the mean of each metric, and `miss` the miss rate as a share of ε. Either may be
    a function of the columns that it names, as in `lambda size, **_: ...`."""
    entry = {"name": name, "label": label or name, **options}
    return {"entry": entry, "score": score, "miss": miss}


def write(folder, methods, sizes=(2, 3), repeats=1, data="toy", values=None, **options):
    """`options` may hold `losses`, as for `_guarantees`; `config` and `variant`, with entries that
    replace the manifest's; and settings of the split."""
    losses, changed, facts = (options.pop(key, {}) for key in ("losses", "config", "variant"))
    variant = ",".join(f"{key}={value}" for key, value in (values or {}).items())
    rows = pd.concat(
        _groups(each, size, repeat)
        for each, size, repeat in product(methods, sizes, range(repeats))
    ).assign(variant=variant, kind="random")
    summary, validity, guarantees = [], [], []
    for (label, size), cell in rows.groupby(["method", "size"], sort=False):
        keys = {"variant": variant, "method": label, "kind": "random", "size": size}
        units = cell.groupby("repeat" if repeats > 1 else "group").mean(numeric_only=True)
        summary += [
            keys | {"metric": m, "groups": len(cell)} | _estimate(units[m], "mean") for m in METRICS
        ]
        validity += [
            keys
            | {"sets": sets, "epsilon": e, "candidates": CANDIDATES}
            | _estimate(units[f"{sets}_miss_rate@{e}"], "miss_rate")
            | _estimate(units[f"{sets}_set_size@{e}"], "set_size", "set_size_")
            for sets, e in product(["paper", "calibrated"], EPSILONS)
            if cell.get(f"{sets}_miss_rate@{e}", pd.Series()).notna().any()
        ]
        guarantees += [keys | row for row in _guarantees(losses)]
    config = {
        "name": folder.name,
        "seed": 0,
        "dataset": {"name": data},
        "split": {"kind": "random", "train": 0.6, "validation": None} | options,
        "relevance": "any",
        "repeats": repeats,
        "groups": {"kinds": ["random"], "sizes": list(sizes), "count": 50},
        "methods": [each["entry"] for each in methods],
        "cutoffs": [10],
        "epsilons": EPSILONS,
    } | changed
    folder.mkdir()
    rows.to_csv(folder / "per_group.csv", index=False)
    tables = {"summary.csv": summary, "validity.csv": validity, "guarantees.csv": guarantees}
    for name, table in tables.items():
        pd.DataFrame(table, columns=COLUMNS[name]).to_csv(folder / name, index=False)
    counts = {"users": 100, "items": 1200, "ratings": 6000, "density": 0.05}
    described = {"name": data, "synthetic": False, "checksum": data * 8, **counts}
    entry = {"name": variant, "values": values or {}, "config": config, "data": described}
    manifest = {
        "format": 2,
        "command": "cgrs run toy",
        "fingerprint": digest(folder / "summary.csv"),
        "config": config,
        "variants": [entry | {"one_split": False} | facts],
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def _guarantees(losses):
    """`losses` has, under a guarantee and a slice, the loss as a share of ε, or a pair of that and
    the share of groups with a list."""
    for (name, part), e in product(losses, EPSILONS):
        given = losses[name, part]
        share, answered = given if isinstance(given, tuple) else (given, 1)
        loss = share * e if answered else np.nan
        yield {
            **{"guarantee": name, "slice": part, "epsilon": e, "answered": answered},
            **{"loss": loss, "ci_low": loss - 0.0005, "ci_high": loss + 0.0005},
            **{"length": 12 * answered, "found": 9 * answered},
        }


def _groups(method, size, repeat):
    entry = method["entry"]
    rng = np.random.default_rng([size, repeat, *entry["label"].encode()])
    score, miss = (
        given(size=size, repeat=repeat) if callable(given) else given
        for given in (method["score"], method["miss"])
    )

    def around(mean, spread):
        noise = rng.normal(0, spread, 50)
        return mean + noise - noise.mean() + rng.normal(0, spread / 1000)

    # Groups differ far more than methods do, so only a paired test can tell methods apart.
    ease = np.linspace(-0.3, 0.3, 50)
    columns = {metric: ease + around(score, 0.01) for metric in METRICS}
    for sets, e in product(["calibrated", "paper"][: 1 + (entry["name"] == "cgrs")], EPSILONS):
        columns[f"{sets}_miss_rate@{e}"] = around(miss * e, 0.02)
        columns[f"{sets}_set_size@{e}"] = around(entry.get("items", 500), 10)
    keys = {"repeat": repeat, "method": entry["label"], "size": size, "group": range(50)}
    return pd.DataFrame(keys | columns)


def _estimate(values, name, prefix=""):
    low, high = stats.t.interval(0.95, len(values) - 1, values.mean(), stats.sem(values))
    return {name: values.mean(), f"{prefix}ci_low": low, f"{prefix}ci_high": high}
