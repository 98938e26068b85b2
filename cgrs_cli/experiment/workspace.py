"""What one process keeps from job to job: its datasets, and the latest split with its cases."""

from collections.abc import Hashable

from cgrs_cli.config.schema import Config
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.data.load import load
from cgrs_cli.experiment.clock import Clock
from cgrs_cli.experiment.plan import Task
from cgrs_cli.experiment.points import Point
from cgrs_cli.protocol.cases import Halves
from cgrs_cli.protocol.drawn import drawn_halves
from cgrs_cli.protocol.listed import listed_halves
from cgrs_cli.protocol.split import Split

KEPT_TEST_ITEMS = 20_000_000
"""Cases are kept for the next job until they hold this many test items in all."""


class Workspace:
    def __init__(self) -> None:
        self.clock = Clock()
        self._data: dict[Hashable, Interactions] = {}
        self._splits: dict[str, Split] = {}
        self._halves: dict[Hashable, Halves] = {}

    def data(self, config: Config) -> Interactions:
        groups = config.groups
        key = config.dataset, groups.file, groups.train, groups.test, groups.negatives
        if key not in self._data:
            with self.clock.timing("data"):
                self._data[key] = load(config.dataset, groups)
        return self._data[key]

    def split(self, task: Task) -> Split:
        return self.split_of(task.point, task.repeat)

    def split_of(self, point: Point, repeat: int) -> Split:
        if (key := point.split_key(repeat)) not in self._splits:
            self._splits, self._halves, data = {}, {}, self.data(point.config)
            with self.clock.timing("split"):
                self._splits[key] = point.split(data, repeat)
        return self._splits[key]

    def tested(self, task: Task) -> Halves:
        """The cases that a task is judged on."""
        disjoint = task.point.listing is not None and _is_disjoint(task)
        return self._cases(task, task.kind, disjoint)

    def calibrating(self, task: Task) -> Halves | None:
        """The cases that a task is calibrated on, where they are not the tested ones."""
        kind = task.point.config.calibration.kind or task.kind
        if task.point.listing is not None or (kind == task.kind and not _is_disjoint(task)):
            return None
        return self._cases(task, kind, _is_disjoint(task))

    def _cases(self, task: Task, kind: str, disjoint: bool) -> Halves:
        split, point, relevance = self.split(task), task.point, task.point.config.relevance
        key = kind, task.size, point.group_count, relevance, disjoint
        if key in self._halves:
            return self._halves[key]
        if (listed := self.data(point.config).groups) is not None:
            halves = listed_halves(split, listed, relevance, disjoint)
        else:
            halves = drawn_halves(
                split, kind, int(task.size), point.group_count, relevance, disjoint
            )
        if sum(map(_test_items, [halves, *self._halves.values()])) <= KEPT_TEST_ITEMS:
            self._halves[key] = halves
        return halves


def _is_disjoint(task: Task) -> bool:
    return task.point.config.calibration.overlap == "none"


def _test_items(halves: Halves) -> int:
    return sum(len(part.answers.liked.values) for part in halves.parts)
