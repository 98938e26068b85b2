"""The CSV files of a results folder, written piece by piece from the checkpoints."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from functools import cached_property, lru_cache
from itertools import chain
from typing import Any

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.csv_text import csv_cell, csv_lines, number_lines
from cgrs_cli.evaluation.intervals import Design, Estimate, column_means, slopes
from cgrs_cli.evaluation.names import ALL, COVERAGE, PAPER, SETS, group_column
from cgrs_cli.evaluation.outcome import Judged, Outcome, with_outer_levels
from cgrs_cli.experiment.checkpoints import Checkpoints
from cgrs_cli.experiment.plan import Task, distinct, gather
from cgrs_cli.experiment.workspace import Workspace
from cgrs_cli.results.schema import BY_MEMBERS, BY_SIZE, COLUMNS, OPTIONAL, ROUNDS, TIMELINE

_KEPT_DESIGNS = 100
_INNER = np.s_[..., 1:-1]
"""The config's values of ε, without the two levels around them."""


def table_names(tasks: Sequence[Task]) -> list[str]:
    optional = {
        BY_SIZE: any(task.point.listing for task in tasks),
        TIMELINE: any(task.cut for task in tasks),
        ROUNDS: any(task.point.config.rounds for task in tasks),
    }
    return [name for name in COLUMNS if optional.get(name, name not in OPTIONAL)]


class Tables:
    """A method for each file of `COLUMNS`, which gives its text. All `tasks` have groups.

    A *cell* is the tasks of one method, kind and size of group: its repeats, or its cuts.
    """

    def __init__(self, tasks: list[Task], saved: Checkpoints, workspace: Workspace) -> None:
        self.tasks, self.saved, self.workspace = tasks, saved, workspace
        self._cells = gather(tasks, lambda t: (t.point, t.method.label, t.kind, t.size))
        self._with_groups = {task.cases_key: task for task in tasks}
        self._design_of = lru_cache(_KEPT_DESIGNS)(self._new_design)

    def text(self, file: str) -> Iterator[str]:
        more = self._group_columns() if file == "per_group.csv" else []
        header = csv_lines([COLUMNS[file] + more])
        return chain([header], getattr(self, file.removesuffix(".csv"))())

    def summary(self) -> Iterator[str]:
        """A pooled metric has one value a repeat, so only the repeats give it an interval."""
        for cell in self._cells:
            point, (names, table, pooled) = cell[0].point, self._metrics(cell)
            lengths = [len(self.saved.membership(task).ids) for task in cell]
            for rows in np.split(table, np.cumsum(lengths)[:-1]):
                rows[:, pooled] = rows[:, pooled].mean(axis=0)
            found = self._design(cell).estimate(table)
            if len(cell) == 1 or (point.listing is not None and point.shares_one_split):
                found.error[pooled] = np.nan
            over = np.where(pooled, "repeats", BY_MEMBERS)
            yield _lines(_keys(cell[0]), (names, *_interval(found), over, found.groups))

    def by_size(self) -> Iterator[str]:
        for cell in (cell for cell in self._cells if cell[0].point.listing):
            names, table, pooled = self._metrics(cell)
            sizes = np.concatenate([self.saved.membership(task).members.lengths for task in cell])
            for size in np.unique(sizes).tolist():
                found = self._design(cell, size).estimate(table[sizes == size][:, ~pooled])
                columns = names[~pooled], *_interval(found), BY_MEMBERS, found.groups
                yield _lines([*_keys(cell[0])[:-1], size], columns)

    def _metrics(self, cell: list[Task]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Their names, their values of shape (cases, names), and which of them are pooled."""
        metrics, outcomes = cell[0].point.metrics, self._outcomes(cell)
        columns = dict.fromkeys(chain(*(outcome.names for outcome in outcomes)))
        names = [name for name in columns if name.partition("@")[0] in metrics]
        pooled = [metrics[name.partition("@")[0]].pooled for name in names]
        table = np.vstack([_table(outcome.columns, names) for outcome in outcomes])
        return np.array(names), table, np.array(pooled)

    def rounds(self) -> Iterator[str]:
        for cell in (cell for cell in self._cells if cell[0].point.config.rounds):
            outcomes = self._outcomes(cell)
            names = outcomes[0].names[:-1]  # The last is the number of candidates.
            by_round = np.concatenate([each.by_round[:, :-1] for each in outcomes], axis=2)
            for number, table in enumerate(by_round, 1):
                found = self._design(cell).estimate(table.T)
                yield _lines([*_keys(cell[0]), number], (names, *_interval(found)))

    def validity(self) -> Iterator[str]:
        for cell in (cell for cell in self._cells if cell[0].point.config.calibrates):
            epsilons, outcomes = cell[0].point.config.epsilons, self._outcomes(cell)
            design = self._design(cell)
            half = np.concatenate([self.saved.membership(task).part_of % 2 for task in cell])[
                :, None
            ]
            names = [group_column(PAPER, f, e) for f in ("loss", "length") for e in epsilons]
            table = np.vstack([_table(each.columns, [*names, "candidates"]) for each in outcomes])
            candidates = design.means(table[:, -1:])[0]

            losses, lengths, _ = _joined(outcomes, COVERAGE, [ALL])
            errors = design.threshold_error(losses[_INNER], _slopes(design, lengths, epsilons))
            sets: dict[str, tuple[Any, ...]] = {
                COVERAGE: (losses[_INNER][:, 0], lengths[_INNER][:, 0], errors[:, 0])
            }
            if not np.isnan(table[:, 0]).all():
                sets[PAPER] = (*np.hsplit(table[:, :-1], 2), 0)
            for name, (missed, sizes, error) in sets.items():
                size, low, high = _interval(design.estimate(sizes, error))
                halves = [design.means(np.where(half == h, missed, np.nan)) for h in (0, 1)]
                loss = *_interval(design.estimate(missed)), BY_MEMBERS
                columns = epsilons, *loss, size, *halves, low.clip(0), high, candidates
                yield _lines([*_keys(cell[0]), SETS[name]], columns)

    def guarantees(self) -> Iterator[str]:
        for cell in self._cells:
            outcomes = self._outcomes(cell)
            for name in outcomes[0].bases:
                yield self._guarantee_rows(cell, outcomes, name)

    def _guarantee_rows(self, cell: list[Task], outcomes: list[Outcome], name: str) -> str:
        point, design = cell[0].point, self._design(cell)
        epsilons, proofs = point.config.epsilons, [each.bases[name].proved for each in outcomes]
        labels = list(dict.fromkeys(chain(*proofs)))
        # The manifest words a promise once, with a δ if its loss rose in any task.
        as_worded = all(each.bases[name].delta or name not in self._with_delta for each in outcomes)
        losses, lengths, found = _joined(outcomes, name, labels)
        # A slice has thresholds of its own only where its stratum is calibrated apart.
        calibrating = [
            at * (label.partition("=")[0] in point.by) for at, label in enumerate(labels)
        ]
        length_slopes = _slopes(design, lengths, epsilons)
        errors = design.threshold_error(losses[_INNER][:, calibrating], length_slopes)
        length, low, high = _interval(design.estimate(lengths[_INNER], errors))
        proved = [np.all([own[label] for own in proofs if label in own], 0) for label in labels]
        columns = (
            *(epsilons * len(labels), np.repeat(labels, len(epsilons))),
            *(*_interval(design.estimate(losses[_INNER])), BY_MEMBERS),
            *(length, design.means(found[_INNER]), design.means(lengths[_INNER].clip(max=1))),
            *(np.where(np.logical_and(proved, as_worded), "proved", "measured"), low.clip(0), high),
            *(length_slopes, _slopes(design, found, epsilons)),
        )
        return _lines([*_keys(cell[0]), name], columns)

    def timeline(self) -> Iterator[str]:
        for cell in self._cells:
            point, keys = cell[0].point, _keys(cell[0])
            for repeats in gather([task for task in cell if task.cut], lambda task: task.cut):
                cut, outcomes = repeats[0].cut or 0, self._outcomes(repeats)
                time = datetime(1970, 1, 1) + timedelta(microseconds=int(point.cuts[cut]))
                members = np.concatenate([self.saved.membership(t).members.values for t in repeats])
                for name in outcomes[0].bases:
                    losses, lengths, _ = _joined(outcomes, name, [ALL])
                    means = (column_means(each[:, 0][_INNER]) for each in (losses, lengths))
                    when = cut, time.isoformat(timespec="seconds")
                    columns = point.config.epsilons, *when, *means, len(np.unique(members))
                    yield _lines([*keys, name], columns)

    def per_group(self) -> Iterator[str]:
        names = self._group_columns()
        for task in self.tasks:
            start = _start(task.point.variant.name, task.repeat, task.method.label, task.kind)
            outcome, membership = self.saved.outcome(task), self.saved.membership(task)
            numbers = number_lines(_table(outcome.columns | self._later_columns(task), names))
            rows = zip(
                membership.members.lengths.tolist(), _ids(membership.ids), numbers, strict=True
            )
            yield "".join(f"{start},{size},{group},{values}\n" for size, group, values in rows)

    def groups(self) -> Iterator[str]:
        for task in distinct(self.tasks, lambda task: (task.point, task.cases_key)):
            start = _start(task.point.variant.name, task.repeat, task.kind)
            membership = self.saved.membership(task)
            user_ids = self.workspace.data(task.point.config).user_ids
            members, ids = membership.members, _ids(membership.ids)
            people, places = np.unique(members.values, return_inverse=True)
            users = np.array(_ids(user_ids[user] for user in people.tolist()), object)[places]
            sizes, cases = members.repeat(members.lengths).tolist(), members.owners().tolist()
            rows = zip(sizes, cases, users, strict=True)
            yield "".join(f"{start},{size},{ids[case]},{user}\n" for size, case, user in rows)

    def _group_columns(self) -> list[str]:
        """Those that any task has. They depend on the split and on the method."""
        examples = distinct(self.tasks, lambda t: (t.point, t.split_key, t.method.label))
        first = (self.saved.outcome(task).names for task in examples)
        return list(dict.fromkeys(chain(*first, *map(self._later_columns, examples))))

    def _later_columns(self, task: Task) -> dict[str, np.ndarray]:
        outcome, half = self.saved.outcome(task), self.saved.membership(task).part_of % 2
        place = {"half": half} | ({"cut": np.full(len(half), task.cut)} if task.cut else {})
        return place | {
            group_column(name, field, epsilon): values[:, level]
            for name in outcome.bases
            for field, values in outcome.judged[name, ALL]._asdict().items()
            for level, epsilon in enumerate(task.point.config.epsilons, 1)
        }

    @cached_property
    def _with_delta(self) -> set[str]:
        outcomes = (outcome for cell in self._cells for outcome in self._outcomes(cell))
        return {name for each in outcomes for name, basis in each.bases.items() if basis.delta}

    def _outcomes(self, cell: list[Task]) -> list[Outcome]:
        return [self.saved.outcome(task) for task in cell]

    def _design(self, cell: list[Task], size: int | None = None) -> Design:
        """Of a cell's groups, or of those of one size among them. All methods share it."""
        return self._design_of(tuple(task.cases_key for task in cell), size)

    def _new_design(self, keys: tuple[str, ...], size: int | None) -> Design:
        tasks = [self._with_groups[key] for key in keys]
        memberships = [self.saved.membership(task) for task in tasks]
        members = Rows.concatenate([membership.members for membership in memberships])
        repeat = np.repeat(
            [task.cut or task.repeat for task in tasks], [len(r.ids) for r in memberships]
        )
        half = np.concatenate([membership.part_of % 2 for membership in memberships])
        kept = np.flatnonzero(members.lengths == (size or members.lengths))
        return Design(members.take(kept), repeat[kept], half[kept])


def _table(columns: dict[str, np.ndarray], names: list[str]) -> np.ndarray:
    """Shape (cases, names), with NaN in a column that is lacking."""
    missing = np.full_like(columns["candidates"], np.nan)
    return np.array([columns.get(name, missing) for name in names], float).T


def _joined(outcomes: list[Outcome], guarantee: str, labels: list[str]) -> Judged:
    """Each field has shape (the cases of all the outcomes, labels, levels)."""
    parts = []
    for outcome in outcomes:
        whole = outcome.judged[guarantee, ALL]
        part = np.full((len(whole), len(whole.loss), len(labels), whole.loss.shape[1]), np.nan)
        for place, label in enumerate(labels):
            if (guarantee, label) in outcome.judged:
                part[:, :, place] = outcome.judged[guarantee, label]
            elif label in outcome.masks:
                part[:, outcome.masks[label], place] = [f[outcome.masks[label]] for f in whole]
        parts.append(part)
    return Judged(*np.concatenate(parts, axis=1))


def _slopes(design: Design, lengths: np.ndarray, epsilons: Sequence[float]) -> np.ndarray:
    return slopes(design.means(lengths), with_outer_levels(epsilons))[_INNER]


def _interval(found: Estimate) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    margin = found.margin
    return found.mean, found.mean - margin, found.mean + margin


def _keys(task: Task) -> list[Any]:
    point = task.point
    return [point.description.name, point.variant.name, task.method.label, task.kind, task.size]


def _lines(start: list[Any], columns: Iterable[Any]) -> str:
    """Rows with the same first cells. A single value among the `columns` is repeated."""
    filled = np.broadcast_arrays(*map(np.ravel, columns))
    rows = csv_lines(zip(*(column.tolist() for column in filled), strict=True))
    prefix = f"{_start(*start)},"
    return prefix + rows[:-1].replace("\n", f"\n{prefix}") + "\n"


def _start(*cells: object) -> str:
    return csv_lines([cells])[:-1]


def _ids(ids: Iterable[str]) -> list[str]:
    return list(map(csv_cell, ids))
