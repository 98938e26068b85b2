"""The tables that `cgrs run` prints: the work to do, and the headline results."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cgrs_cli.console import aligned
from cgrs_cli.experiment.plan import Task, distinct, gather
from cgrs_cli.results.directory import ResultsFolder

_KEYS = ("variant", "kind", "size", "method")
Cells = dict[tuple[str, ...], dict[str, str]]
"""The text of a table, by the values of `_KEYS` and then by column."""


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


def headline(folder: Path) -> str:
    """The main metrics at the cutoff nearest 10, and what each guarantee gave at one ε."""
    manifest = ResultsFolder(folder).manifest()
    config, points = manifest["config"], manifest["variants"]
    k, epsilon = _nearest(config["cutoffs"], 10), _nearest(config["epsilons"], 0.1)
    first = ["hr"] if any(point["groups_checksum"] for point in points) else []
    first += [] if all(point["own_histories"] for point in points) else ["precision"]
    metrics = [*(f"{name}@{k}" for name in (*first, "recall", "ndcg")), "auc"]
    cells: Cells = defaultdict(dict)
    for row in _read(folder / "summary.csv"):
        if row["metric"] in metrics:
            cells[_key(row)][row["metric"]] = _number(row["mean"], ".3f")
    for row in _read(folder / "validity.csv"):
        if float(row["epsilon"]) == epsilon:
            text = f"{_number(row['miss_rate'], '.3f')} / {_number(row['set_size'], ',.0f')}"
            cells[_key(row)][f"{row['sets']} set"] = text
    names = " and ".join(dict.fromkeys(point["data"]["name"] for point in points))
    parts = {"validation" if point["config"]["split"]["validation"] else "test" for point in points}
    title = f"{names}, {' and '.join(sorted(parts))} data. Sets at ε = {epsilon}: miss rate / size."
    table = _table(cells, [*metrics, "calibrated set", "paper set"])
    return "\n".join([title, table, *_other_guarantees(config, folder)])


def _other_guarantees(config: dict[str, Any], folder: Path) -> list[str]:
    """Few lists can promise a precision of 90%, so that is shown at the ε nearest 0.3."""
    shown = {
        name: _nearest(config["epsilons"], 0.3 if name == "precision" else 0.1)
        for name in config["guarantees"]
        if name != "coverage"
    }
    if not shown:
        return []
    columns = {name: f"{name}, ε = {epsilon}" for name, epsilon in shown.items()}
    cells: Cells = defaultdict(dict)
    for row in _read(folder / "guarantees.csv"):
        if row["slice"] == "all" and float(row["epsilon"]) == shown.get(row["guarantee"]):
            numbers = [_number(row["loss"], ".3f"), _number(row["length"], ",.1f")]
            if row["guarantee"] == "precision":
                numbers.append(_number(row["answered"], ".0%"))
            cells[_key(row)][columns[row["guarantee"]]] = " / ".join(numbers)
    answered = ", and for precision / groups with a list" if "precision" in shown else ""
    return [f"\nGuarantees: loss / list length{answered}.", _table(cells, list(columns.values()))]


def _table(cells: Cells, columns: list[str]) -> str:
    """With the methods of one kind and size of group together."""
    keys = [key for same in gather(cells, lambda key: key[:3]) for key in same]
    rows = [[*key, *(cells[key].get(column, "") for column in columns)] for key in keys]
    return aligned([[*_KEYS, *columns], *rows], range(len(_KEYS), len(_KEYS) + len(columns)))


def _key(row: dict[str, str]) -> tuple[str, ...]:
    return tuple(row[key] for key in _KEYS)


def _nearest(values: list[float], wanted: float) -> float:
    return min(values, key=lambda value: abs(value - wanted))


def _number(cell: str, form: str) -> str:
    return format(float(cell), form) if cell else "-"


def _read(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8", newline="") as file:
        yield from csv.DictReader(file)
