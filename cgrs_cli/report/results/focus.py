"""The method, cutoff, ε and group size that a report shows where it cannot show them all."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_low
from typing import TypeVar

from cgrs_cli.errors import CgrsError, UsageError
from cgrs_cli.report.results.manifest import Manifest

Number = TypeVar("Number", int, float)


@dataclass(frozen=True)
class Focus:
    cutoff: int
    epsilon: float
    precision_epsilon: float
    """At the usual ε, few groups get a list with the `precision` guarantee."""
    size: int | None
    reference: str | None
    """The label, or the title, that the reader asked for."""

    @classmethod
    def choose(
        cls,
        manifests: Iterable[Manifest],
        cutoff: int | None = None,
        epsilon: float | None = None,
        size: int | None = None,
        reference: str | None = None,
    ) -> "Focus":
        variants = [variant for manifest in manifests for variant in manifest.variants]
        configs = [variant.config for variant in variants]
        sizes = [set(variant.config.groups.sizes) for variant in variants if not variant.listed]
        epsilons = [config.epsilons for config in configs]
        if size is not None:
            _check("size", size, sorted(set().union(*sizes)))
        elif sizes and (shared := set.intersection(*sizes)):
            size = median_low(shared)
        return cls(
            _shared("cutoff", [config.cutoffs for config in configs], cutoff, usual=10),
            _shared("epsilon", epsilons, epsilon, usual=0.1),
            _shared("epsilon", epsilons, epsilon, usual=0.3),
            size,
            reference,
        )

    @property
    def metric(self) -> str:
        """The metric by which accuracy is judged."""
        return f"ndcg@{self.cutoff}"

    def epsilon_of(self, guarantee: str) -> float:
        return self.precision_epsilon if guarantee == "precision" else self.epsilon

    def shows(self, metric: str) -> bool:
        return metric.partition("@")[2] in ("", str(self.cutoff))

    def size_among(self, sizes: Sequence[str]) -> str:
        """The size in focus or, where a study lacks it, the study's middle one."""
        return str(self.size) if str(self.size) in sizes else sizes[(len(sizes) - 1) // 2]


def _shared(noun: str, lists: list[list[Number]], asked: Number | None, usual: Number) -> Number:
    shared = sorted(set(lists[0]).intersection(*lists))
    if not shared:
        raise CgrsError(f"these results have no {noun} in common; report them one at a time")
    if asked is None:
        return min(shared, key=lambda value: abs(value - usual))
    _check(noun, asked, shared)
    return asked


def _check(noun: str, asked: Number, offered: list[Number]) -> None:
    if asked not in offered:
        choices = f"; choose from {', '.join(map(str, offered))}" if offered else ""
        raise UsageError(f"--{noun} {asked} is not in these results{choices}")
