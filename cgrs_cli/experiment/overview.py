"""The tables that `cgrs run` prints: the work to do, and the headline results."""

import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cgrs_cli.console import aligned
from cgrs_cli.evaluation.names import ALL, COVERAGE
from cgrs_cli.experiment.plan import Task, distinct, gather
from cgrs_cli.experiment.preparation import count_work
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
    if more := count_work(tasks)[0] - len(work):
        totals += f" Tuning adds {more:,} tasks."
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
    # Members who share their group's test items all fare alike.
    fairness = [] if all(point["own_histories"] for point in points) else ["zero_recall"]
    own = [name for name, metric in manifest["metrics"].items() if metric["topic"] == "own"]
    metrics += [f"{name}@{k}" for name in (*fairness, *own)]
    if not manifest["guarantees"]:  # Rounds and predicted truth have only a few metrics.
        metrics = [
            name if points[0]["config"]["rounds"] else f"{name}@{k}" for name in manifest["metrics"]
        ]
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
    data = f"{names}, {' and '.join(sorted(parts))} data."
    if not manifest["guarantees"]:
        caution = "Predicted measures compare only the aggregations of one model."
        return f"{data} {caution}\n{_table(cells, metrics)}"
    guarantees = [row for row in _read(folder / "guarantees.csv") if row["slice"] == ALL]
    basis = _basis(guarantees, COVERAGE, epsilon)
    title = (
        f"{data} Sets at ε = {epsilon}: miss rate / size. The calibrated sets' promise is {basis}."
    )
    table = _table(cells, [*metrics, "calibrated set", "paper set"])
    return "\n".join([title, table, *_other_guarantees(manifest, guarantees)])


def _other_guarantees(manifest: dict[str, Any], rows: list[dict[str, str]]) -> list[str]:
    """Where a loss can rise, a group may get no list, so the share that got one is shown too."""
    entries = {name: entry for name, entry in manifest["guarantees"].items() if name != COVERAGE}
    epsilons = manifest["config"]["epsilons"]
    shown = {name: _nearest(epsilons, entry["epsilon"]) for name, entry in entries.items()}
    columns = {name: f"{name}, ε = {e} ({_basis(rows, name, e)})" for name, e in shown.items()}
    cells: Cells = defaultdict(dict)
    for row in rows:
        if float(row["epsilon"]) == shown.get(row["guarantee"]):
            numbers = [_number(row["loss"], ".3f"), _number(row["length"], ",.1f")]
            if not entries[row["guarantee"]]["monotone"]:
                numbers.append(_number(row["answered"], ".0%"))
            cells[_key(row)][columns[row["guarantee"]]] = " / ".join(numbers)
    rising = " and ".join(name for name, entry in entries.items() if not entry["monotone"])
    answered = f", and for {rising} / groups with a list" if rising else ""
    title = f"\nGuarantees: loss / list length{answered}."
    return [title, _table(cells, list(columns.values()))] if shown else []


def _basis(rows: list[dict[str, str]], guarantee: str, epsilon: float) -> str:
    own = [row for row in rows if (row["guarantee"], float(row["epsilon"])) == (guarantee, epsilon)]
    return "proved" if own and all(row["basis"] == "proved" for row in own) else "measured"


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
