"""The tables that `cgrs run` prints: the work to do, and the headline results."""

import csv
from pathlib import Path

from cgrs_cli.config.schema import Config
from cgrs_cli.config.sweep import variants
from cgrs_cli.console import aligned
from cgrs_cli.experiment.plan import Task, distinct, gather

_KEYS = ("variant", "kind", "size", "method")


def work_list(tasks: list[Task]) -> str:
    """One line for each variant and method, and the totals."""
    work = set(distinct(tasks, lambda task: task.key))
    rows = [["variant", "method", "tasks", "shared", "groups to score"]]
    for same in gather(tasks, lambda task: (task.point, task.method.label)):
        point, own = same[0].point, len(work.intersection(same))
        counts = own, len(same) - own, own * point.group_count
        rows.append([point.variant.name, same[0].method.label, *(f"{n:,}" for n in counts)])
    splits, fits = len({t.split_key for t in work}), len({t.model_key for t in work})
    totals = f"Splits: {splits:,}. Models to fit: {fits:,}. Tasks: {len(work):,}."
    name = tasks[0].point.description.name
    title = f"{name}: a task is one method on one kind and size of group"
    return "\n".join([title, aligned(rows, (2, 3, 4)), totals])


def headline(config: Config, folder: Path) -> str:
    """The main metrics at the cutoff nearest 10, and the sets at the ε nearest 0.1."""
    k = min(config.cutoffs, key=lambda cutoff: abs(cutoff - 10))
    epsilon = min(config.epsilons, key=lambda value: abs(value - 0.1))
    metrics = [f"precision@{k}", f"recall@{k}", f"ndcg@{k}", "auc"]
    summary = _read(folder / "summary.csv")
    cells: dict[tuple[str, ...], dict[str, str]] = {}
    for row in summary:
        if row["metric"] in metrics:
            cell = cells.setdefault(tuple(row[key] for key in _KEYS), {})
            cell[row["metric"]] = row["mean"] and f"{float(row['mean']):.3f}"
    for row in _read(folder / "validity.csv"):
        if float(row["epsilon"]) == epsilon:
            text = f"{float(row['miss_rate']):.3f} / {float(row['set_size']):,.0f}"
            cells[tuple(row[key] for key in _KEYS)][f"{row['sets']} set"] = text
    columns = [*metrics, "calibrated set", "paper set"]
    keys = [key for same in gather(cells, lambda key: key[:3]) for key in same]
    rows = [
        [*_KEYS, *columns],
        *([*key, *(cells[key].get(c, "") for c in columns)] for key in keys),
    ]
    names = " and ".join(dict.fromkeys(row["dataset"] for row in summary))
    parts = {
        "validation" if point.config.split.validation else "test" for point in variants(config)
    }
    title = f"{names}, {' and '.join(sorted(parts))} data. Sets at ε = {epsilon}: miss rate / size."
    return f"{title}\n{aligned(rows, range(len(_KEYS), len(rows[0])))}"


def _read(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
