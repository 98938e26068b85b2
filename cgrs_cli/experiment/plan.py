"""An experiment as a list of tasks. Tasks with the same key are the same work, done once."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

from cgrs_cli.compute.seeds import derive
from cgrs_cli.config.schema import Config
from cgrs_cli.config.sweep import Variant, variants
from cgrs_cli.data.households import read_groups
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.data.load import load
from cgrs_cli.experiment.fingerprints import fingerprint, method_identity
from cgrs_cli.protocol.panels import ALL_SIZES, FILE, Panel, listed_panel, sampled_panel
from cgrs_cli.protocol.split import Split, split_data
from cgrs_cli.recommenders.settings import MethodSettings

Entry = TypeVar("Entry")


@dataclass(frozen=True, eq=False)
class Point:
    """A variant with its data."""

    variant: Variant
    data: Interactions
    listed: dict[str, list[int]] | None
    """The groups of `groups.file`."""

    @property
    def config(self) -> Config:
        return self.variant.config

    @cached_property
    def groups_checksum(self) -> str | None:
        return None if self.listed is None else f"{derive(repr(self.listed)):016x}"

    @cached_property
    def identities(self) -> dict[str, list[Any]]:
        return {method.label: method_identity(method) for method in self.config.methods}

    @property
    def cells(self) -> list[tuple[str, int | str]]:
        """The kind and size of each panel."""
        groups = self.config.groups
        if self.listed is not None:
            return [(FILE, ALL_SIZES)]
        return [(kind, size) for kind in groups.kinds for size in groups.sizes]

    @property
    def group_count(self) -> int:
        return self.config.groups.count if self.listed is None else len(self.listed)

    def split(self, repeat: int) -> Split:
        return split_data(self.data, self.config.split, derive(self.config.seed, repeat))


@dataclass(frozen=True, eq=False)
class Task:
    """One method on one panel of one split."""

    point: Point
    repeat: int
    method: MethodSettings
    kind: str
    size: int | str
    list_length: int

    @cached_property
    def split_key(self) -> str:
        config = self.point.config
        checksum = self.point.data.description.checksum
        return fingerprint(checksum, config.split.model_dump(), config.seed, self.repeat)

    @cached_property
    def panel_key(self) -> str:
        point = self.point
        groups = self.kind, self.size, point.group_count, point.groups_checksum
        return fingerprint(self.split_key, point.config.relevance, groups)

    @cached_property
    def model_key(self) -> str:
        """Methods that differ only in their aggregation share a fitted model."""
        return fingerprint(self.split_key, self.method.name, self.method.options)

    @cached_property
    def table_key(self) -> str:
        measured = self.point.config.cutoffs, self.point.config.epsilons
        return fingerprint(self.panel_key, self.point.identities[self.method.label], measured)

    @property
    def key(self) -> str:
        return f"{self.table_key}-{self.list_length}"

    def draw_panel(self, split: Split) -> Panel:
        point, relevance = self.point, self.point.config.relevance
        if point.listed is not None:
            return listed_panel(split, point.listed, relevance)
        return sampled_panel(split, self.kind, int(self.size), point.group_count, relevance)


def load_points(config: Config) -> list[Point]:
    every = variants(config)
    datasets = {s: load(s) for s in dict.fromkeys(variant.config.dataset for variant in every)}
    points = []
    for variant in every:
        data, file = datasets[variant.config.dataset], variant.config.groups.file
        points.append(Point(variant, data, read_groups(file, data.user_ids) if file else None))
    return points


def list_tasks(points: Iterable[Point], list_length: int) -> list[Task]:
    """In the order of the rows of the result files."""
    return [
        Task(point, repeat, method, kind, size, list_length)
        for point in points
        for repeat in range(point.config.repeats)
        for method in point.config.methods
        for kind, size in point.cells
    ]


def gather(entries: Iterable[Entry], by: Callable[[Entry], Hashable]) -> list[list[Entry]]:
    """Entries with the same key, in order of first appearance."""
    found: dict[Hashable, list[Entry]] = {}
    for entry in entries:
        found.setdefault(by(entry), []).append(entry)
    return list(found.values())


def distinct(entries: Iterable[Entry], by: Callable[[Entry], Hashable]) -> list[Entry]:
    """The first entry with each key."""
    return [same[0] for same in gather(entries, by)]
