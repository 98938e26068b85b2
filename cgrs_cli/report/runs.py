"""Reading what each variant of a results folder measured."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cgrs_cli.compute.rows import Rows
from cgrs_cli.errors import CgrsError
from cgrs_cli.evaluation.names import ALL, PAPER, SETS, group_column
from cgrs_cli.report.manifest import Manifest, VariantEntry
from cgrs_cli.report.measures import Focus, Measure
from cgrs_cli.report.samples import GroupValues, Membership
from cgrs_cli.results.reader import Results, damaged
from cgrs_cli.results.schema import BY_MEMBERS

CANDIDATES = Measure("candidates", "Candidates", 0, "")

CellKey = tuple[str, str, str]
"""A method, a kind of group and a size. The size of listed groups is ALL, or one of theirs."""


class Value(NamedTuple):
    mean: float
    margin: float = np.nan
    """Half the width of its 95% interval."""
    groups: int = 0
    """Behind a metric, over all repeats."""
    proved: bool = False
    slope: float = np.nan
    settled: bool = True
    """If not, its interval is lacking or of an older kind, and is worked out where it can be."""


Values = dict[tuple[Measure, str], Value]
"""By measure and slice."""


@dataclass(eq=False)
class Run:
    """One variant of one folder. Its methods go by their labels."""

    path: Path
    manifest: Manifest
    variant: VariantEntry
    values: dict[CellKey, Values] = field(default_factory=dict)
    samples: dict[CellKey, GroupValues] = field(default_factory=dict)
    """Empty where the folder lacks per_group.csv or groups.csv."""
    timeline: dict[CellKey, pd.DataFrame] = field(default_factory=dict)


def read_runs(results: Results, manifest: Manifest, focus: Focus) -> list[Run]:
    path = results.path
    runs = {v.name: Run(path, manifest, v) for v in manifest.variants}
    labels = {m.label for v in manifest.variants for m in v.config.methods}

    def locate(variant: str, method: str, kind: str, size: object) -> tuple[Run, CellKey]:
        if variant not in runs or method not in labels:
            raise damaged(path / "manifest.json", f"it does not describe {method} {variant}")
        return runs[variant], (method, kind, str(size))

    for row, measure, part, value in _values(results, focus):
        run, cell = locate(row.variant, row.method, row.kind, row.size)
        if not np.isnan(value.mean):
            run.values.setdefault(cell, {})[measure, part] = value
    for run in runs.values():
        if not run.values:
            at = f" at {run.variant.name}" if run.variant.name else ""
            cause = "no group had a relevant item, or it is cut"
            raise CgrsError(f"{path / 'summary.csv'} has no rows{at}: {cause}")
    for keys, rows in results.timeline.groupby(["variant", "method", "kind", "size"]):
        run, cell = locate(*keys)
        run.timeline[cell] = rows
    if all((path / name).exists() for name in ("per_group.csv", "groups.csv")):
        _add_samples(results, runs, focus)
    return list(runs.values())


def round_slice(number: int) -> str:
    return f"round={number}"


def _values(results: Results, focus: Focus) -> Iterator[tuple[Any, Measure, str, Value]]:
    """Each number of the summaries, with its row and its slice."""
    metric, of = cache(focus.metric), cache(focus.of)
    for row in chain(results.summary.itertuples(), results.by_size.itertuples()):
        measure = metric(row.metric)
        value = _value(row, row.mean, row.ci_high, measure.pooled)
        yield row, measure, ALL, value._replace(groups=row.groups)
    for row in results.rounds.itertuples():
        yield (
            row,
            metric(row.metric),
            round_slice(row.round),
            Value(row.mean, row.ci_high - row.mean),
        )
    for row in results.validity.itertuples():
        yield row, CANDIDATES, ALL, Value(row.candidates)
        if row.sets == SETS[PAPER]:
            loss, length = (of(PAPER, part, row.epsilon) for part in ("loss", "length"))
            yield row, loss, ALL, _value(row, row.miss_rate, row.ci_high)
            yield row, length, ALL, _value(row, row.set_size, row.set_size_ci_high)
    for row in results.guarantees.itertuples():
        if row.slice == ALL or row.epsilon == focus.epsilons[row.guarantee]:
            parts = {
                "loss": _value(row, row.loss, row.ci_high)._replace(proved=row.basis == "proved"),
                "length": _value(row, row.length, row.length_ci_high)._replace(
                    slope=row.length_slope
                ),
                "found": Value(row.found, slope=row.found_slope, settled=False),
                "answered": Value(row.answered),
            }
            for part, value in parts.items():
                yield row, of(row.guarantee, part, row.epsilon), row.slice, value


def _value(row: Any, mean: float, high: float, pooled: bool = False) -> Value:
    return Value(mean, high - mean, settled=pooled or row.interval == BY_MEMBERS)


def _add_samples(results: Results, runs: dict[str, Run], focus: Focus) -> None:
    """Read the columns that are tested, and those whose intervals are not settled."""
    wanted = {
        measure
        for run in runs.values()
        for values in run.values.values()
        for (measure, _), value in values.items()
        if is_tested(measure, run.variant, focus) or not value.settled
    }
    columns = {"half", "cut", *(measure.column for measure in wanted)}
    columns |= {group_column(each.topic, "loss", each.at) for each in wanted if each.part}
    tables = results.table("per_group.csv", columns), results.groups
    per_group, groups = (dict(iter(table.groupby("variant"))) for table in tables)
    for name, run in runs.items():
        if name not in per_group or name not in groups:
            raise damaged(run.path / "per_group.csv", "it or groups.csv lacks a variant")
        _sample(run, per_group[name], groups[name])


def is_tested(measure: Measure, variant: VariantEntry, focus: Focus) -> bool:
    """Listed groups are pooled, so their tables have room for every cutoff."""
    at_any_cutoff = variant.listed and not measure.part
    return at_any_cutoff or focus.shows(measure) or focus.is_asked_for(measure)


def _sample(run: Run, per_group: pd.DataFrame, groups: pd.DataFrame) -> None:
    """Both tables list a cell's groups in the same order."""
    users = pd.util.hash_array(groups["user"].to_numpy(object))
    rows_of = _places(per_group, ["method", "kind"], run.variant.listed)
    members_of = _places(groups, ["kind"], run.variant.listed)
    memberships: dict[tuple[str, str], Membership] = {}
    for (label, kind, size), values in run.values.items():
        table = per_group.iloc[rows_of.get((label, kind, size), [])]
        if len(table) < max(value.groups for value in values.values()):
            raise damaged(run.path / "per_group.csv", "it lacks groups that summary.csv counts")
        if (kind, size) not in memberships:
            members = Rows(
                np.append(0, table["size"].cumsum()), users[members_of.get((kind, size), [])]
            )
            if members.indptr[-1] != len(members.values):
                raise damaged(run.path / "groups.csv", "it lacks members of per_group.csv's groups")
            repeat = table.get("cut", table["repeat"]).fillna(table["repeat"]).to_numpy()
            memberships[kind, size] = Membership(
                members, repeat, table["half"].fillna(0).to_numpy(int)
            )
        whole = {measure: value for (measure, part), value in values.items() if part == ALL}
        slopes = {measure: value.slope for measure, value in whole.items()}
        sample = run.samples[label, kind, size] = GroupValues(
            memberships[kind, size], table, slopes
        )
        for measure, found in sample.test([m for m in whole if not whole[m].settled]).items():
            values[measure, ALL] = whole[measure]._replace(margin=found.margin, settled=True)


def _places(table: pd.DataFrame, keys: list[str], listed: bool) -> dict[tuple, np.ndarray]:
    """The rows of each value of the keys and each size. Listed groups also count under ALL."""
    places = table.assign(size=table["size"].astype(str)).groupby([*keys, "size"]).indices
    return places | (table.assign(size=ALL).groupby([*keys, "size"]).indices if listed else {})
