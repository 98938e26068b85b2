"""An experiment as plain data: points, tasks and jobs. None of them holds a dataset."""

from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

from cgrs_cli.compute.seeds import derive
from cgrs_cli.config.schema import Config
from cgrs_cli.config.sweep import Variant
from cgrs_cli.data.interactions import Description, Interactions
from cgrs_cli.evaluation.calibration import Promises
from cgrs_cli.fingerprints import fingerprint, method_identity
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.protocol.listed import ALL_SIZES, FILE
from cgrs_cli.protocol.split import Split, split_data
from cgrs_cli.recommenders.options import MethodSettings

Entry = TypeVar("Entry")


class Listing(NamedTuple):
    """What a plan knows of listed groups."""

    checksum: str
    cases: int
    own_histories: bool
    test_file: bool
    audit: dict[str, int]
    notes: list[str]


@dataclass(frozen=True, eq=False)
class Point:
    """A variant, with the defaults that depend on its data filled in."""

    variant: Variant
    description: Description
    listing: Listing | None
    candidates: str

    @classmethod
    def of(cls, variant: Variant, data: Interactions) -> "Point":
        config, groups, listing = variant.config, data.groups, None
        usual = "unseen"
        if groups is not None and groups.negatives is not None:
            usual = "group-unseen" if config.split.validation else "listed"
        candidates = config.candidates or usual
        if groups is not None:
            by_row = groups.negatives if candidates == "listed" else None
            cases = len(groups.ids) if by_row is None else len(by_row.lengths)
            files = groups.train is not None, groups.test is not None
            listing = Listing(groups.checksum, cases, *files, groups.audit, groups.notes)
        return cls(variant, data.description, listing, candidates)

    @property
    def config(self) -> Config:
        return self.variant.config

    @property
    def goal(self) -> Goal:
        ratings, no_misery = self.config.ratings, self.config.relevance == "no-misery"
        return Goal(
            like=ratings.like,
            dislike=ratings.dislike,
            no_misery=no_misery,
            candidates=self.candidates,
        )

    @property
    def promises(self) -> Promises:
        """`coverage` is always among them, since it gives the sets of validity.csv."""
        config, calibration = self.config, self.config.calibration
        guarantees = tuple(dict.fromkeys(["coverage", *config.guarantees]))
        return Promises(guarantees, config.epsilons, calibration.delta, calibration.max_length)

    @property
    def by(self) -> tuple[str, ...]:
        """The strata that are calibrated apart."""
        given = self.config.calibration.by
        return given if given is not None else ("size",) if self.listing else ()

    @property
    def shares_one_split(self) -> bool:
        """Whether all repeats have the same training and test data, and redraw only the rest."""
        split, given = self.config.split, self.listing and self.listing.test_file
        if split.kind == "global-time" and not split.step:
            return True
        return bool(self.config.dataset.test or given) and split.validation is None

    @cached_property
    def identities(self) -> dict[str, list[Any]]:
        return {method.label: method_identity(method) for method in self.config.methods}

    @property
    def cells(self) -> list[tuple[str, int | str]]:
        """Each kind and size of group."""
        groups = self.config.groups
        if self.listing is not None:
            return [(FILE, ALL_SIZES)]
        return [(kind, size) for kind in groups.kinds for size in groups.sizes]

    @property
    def group_count(self) -> int:
        return self.config.groups.count if self.listing is None else self.listing.cases

    def split(self, data: Interactions, repeat: int) -> Split:
        seed = derive(self.config.seed, repeat)
        return split_data(data, self.config.split, seed, self.goal, repeat)


@dataclass(frozen=True, eq=False)
class Task:
    """One method on one kind and size of group, in one split.

    Each key is a hash of all that a piece of work depends on. The same key is the same work.
    """

    point: Point
    repeat: int
    method: MethodSettings
    kind: str
    size: int | str
    export_depth: int

    @cached_property
    def split_key(self) -> str:
        point, config = self.point, self.point.config
        data = point.description.checksum, point.listing and point.listing.checksum
        return fingerprint(data, config.split.model_dump(), point.goal, config.seed, self.repeat)

    @cached_property
    def cases_key(self) -> str:
        config = self.point.config
        disjoint = self.point.listing and config.calibration.overlap
        groups = self.kind, self.size, self.point.group_count, disjoint
        return fingerprint(self.split_key, config.relevance, groups)

    @cached_property
    def model_key(self) -> str:
        """Methods that differ only in their aggregation share a fitted model."""
        return fingerprint(self.split_key, self.method.name, self.method.options)

    @cached_property
    def table_key(self) -> str:
        point, config = self.point, self.point.config
        measured = config.cutoffs, config.ratings.gain, point.promises, point.by
        calibrated_on = config.calibration.kind, config.calibration.overlap
        identity = point.identities[self.method.label]
        return fingerprint(self.cases_key, identity, measured, calibrated_on)

    @property
    def key(self) -> str:
        return f"{self.table_key}-{self.export_depth}"


class Job(NamedTuple):
    """One split and one model, with the tasks that share them."""

    tasks: tuple[Task, ...]


def list_tasks(points: Iterable[Point], export_depth: int) -> list[Task]:
    """In the order of the rows of the result files."""
    return [
        Task(point, repeat, method, kind, size, export_depth)
        for point in points
        for repeat in range(point.config.repeats)
        for method in point.config.methods
        for kind, size in point.cells
    ]


def list_jobs(tasks: Iterable[Task]) -> list[Job]:
    """Split by split. Models that stand on the same counts follow one another, to share them."""

    def counts(task: Task) -> str:
        return getattr(task.method, "statistics", task.method.name)

    return [
        Job(tuple(same_model))
        for same_split in gather(distinct(tasks, lambda t: t.key), lambda t: t.split_key)
        for same_counts in gather(same_split, counts)
        for same_model in gather(same_counts, lambda task: task.model_key)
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
