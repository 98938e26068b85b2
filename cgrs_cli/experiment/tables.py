"""The four CSV files of a results folder, written piece by piece from the checkpoints."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cgrs_cli.csv_text import csv_cell, csv_lines
from cgrs_cli.evaluation.intervals import estimate
from cgrs_cli.evaluation.metrics import metric_names
from cgrs_cli.evaluation.panel import SETS, column_names
from cgrs_cli.experiment.checkpoints import Checkpoints
from cgrs_cli.experiment.plan import Task, distinct, gather

_CELL = ["dataset", "variant", "method", "kind", "size"]
_INTERVAL = ["ci_low", "ci_high", "interval"]


def summary(tasks: list[Task], saved: Checkpoints) -> Iterator[str]:
    yield csv_lines([[*_CELL, "metric", "mean", *_INTERVAL, "groups"]])
    for cell, repeats in _cells(tasks):
        found = estimate([saved.result(task, "table") for task in repeats])
        yield csv_lines(
            [*cell, name, found.mean[c], found.low[c], found.high[c], found.over, found.groups[c]]
            for c, name in enumerate(metric_names(repeats[0].point.config.cutoffs))
        )


def validity(tasks: list[Task], saved: Checkpoints) -> Iterator[str]:
    more = ["miss_rate_half_0", "miss_rate_half_1", "set_size_ci_low", "set_size_ci_high"]
    yield csv_lines(
        [[*_CELL, "sets", "epsilon", "miss_rate", *_INTERVAL, "set_size", *more, "candidates"]]
    )
    for cell, repeats in _cells(tasks):
        yield csv_lines([*cell, *row] for row in _validity_rows(repeats, saved))


def _validity_rows(repeats: list[Task], saved: Checkpoints) -> Iterator[list[Any]]:
    config = repeats[0].point.config
    column = column_names(config.cutoffs, config.epsilons).index
    tables = [saved.result(task, "table") for task in repeats]
    halves = [saved.panel(task).halves for task in repeats]
    mean, low, high, groups, over = estimate(tables)
    by_half = [
        estimate([t[h == half] for t, h in zip(tables, halves, strict=True)]).mean
        for half in (0, 1)
    ]
    for sets in SETS:
        for epsilon in config.epsilons:
            miss, size = column(f"{sets}_miss_rate@{epsilon}"), column(f"{sets}_set_size@{epsilon}")
            if groups[miss]:
                yield [
                    *(sets, epsilon, mean[miss], low[miss], high[miss], over, mean[size]),
                    *(by_half[0][miss], by_half[1][miss], low[size], high[size]),
                    mean[column("candidates")],
                ]


def per_group(tasks: list[Task], saved: Checkpoints) -> Iterator[str]:
    config = tasks[0].point.config
    names = column_names(config.cutoffs, config.epsilons)
    yield csv_lines([["variant", "repeat", "method", "kind", "size", "group", *names]])
    for task in tasks:
        start = csv_lines([[task.point.variant.name, task.repeat, task.method.label, task.kind]])[
            :-1
        ]
        panel, numbers = saved.panel(task), _number_lines(saved.result(task, "table"))
        rows = zip(panel.groups.sizes.tolist(), _ids(panel.ids), numbers, strict=True)
        yield "".join(f"{start},{size},{group},{values}\n" for size, group, values in rows)


def groups(tasks: list[Task], saved: Checkpoints) -> Iterator[str]:
    yield csv_lines([["variant", "repeat", "kind", "size", "group", "user"]])
    for task in distinct(tasks, lambda task: (task.point, task.repeat, task.kind, task.size)):
        start = csv_lines([[task.point.variant.name, task.repeat, task.kind]])[:-1]
        panel, user_ids = saved.panel(task), task.point.data.user_ids
        yield "".join(
            f"{start},{len(members)},{group},{user}\n"
            for group, members in zip(_ids(panel.ids), panel.groups, strict=True)
            for user in _ids(user_ids[member] for member in members.tolist())
        )


TABLES: dict[str, Callable[[list[Task], Checkpoints], Iterator[str]]] = {
    "per_group.csv": per_group,
    "summary.csv": summary,
    "validity.csv": validity,
    "groups.csv": groups,
}


def _cells(tasks: list[Task]) -> Iterator[tuple[list[Any], list[Task]]]:
    """The leading columns of each summarised row, with the tasks of its repeats."""
    for repeats in gather(
        tasks, lambda task: (task.point, task.method.label, task.kind, task.size)
    ):
        task = repeats[0]
        dataset, variant = task.point.data.description.name, task.point.variant.name
        yield [dataset, variant, task.method.label, task.kind, task.size], repeats


def _ids(ids: Iterable[str]) -> list[str]:
    return [text if text.isalnum() else csv_cell(text) for text in ids]


def _number_lines(table: np.ndarray) -> list[str]:
    """Each row as CSV, in the shortest digits that read back exactly.

    Arrow formats floats several times faster than Python. Its arrays are built from buffers because
    `pa.array` would import pandas.
    """
    columns = np.ascontiguousarray(table.T)
    known = np.packbits(~np.isnan(columns), axis=1, bitorder="little")
    arrays = [
        pa.Array.from_buffers(pa.float64(), len(table), [pa.py_buffer(mask), pa.py_buffer(values)])
        for mask, values in zip(known, columns, strict=True)
    ]
    text = pa.BufferOutputStream()
    batch = pa.RecordBatch.from_arrays(arrays, names=[""] * len(arrays))
    pyarrow.csv.write_csv(batch, text, pyarrow.csv.WriteOptions(include_header=False))
    return text.getvalue().to_pybytes().decode().splitlines()
