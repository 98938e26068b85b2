"""The cutoff, ε and group size that a report shows where it cannot show them all."""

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
    size: int | None

    @classmethod
    def choose(
        cls,
        manifests: Iterable[Manifest],
        cutoff: int | None = None,
        epsilon: float | None = None,
        size: int | None = None,
    ) -> "Focus":
        configs = [variant.config for manifest in manifests for variant in manifest.variants]
        sizes = [set(config.groups.sizes) for config in configs if not config.groups.file]
        if size is not None:
            _check("size", size, sorted(set().union(*sizes)))
        elif sizes and (shared := set.intersection(*sizes)):
            size = median_low(shared)
        return cls(
            _shared("cutoff", [config.cutoffs for config in configs], cutoff, usual=10),
            _shared("epsilon", [config.epsilons for config in configs], epsilon, usual=0.1),
            size,
        )

    @property
    def metric(self) -> str:
        """The metric by which accuracy is judged."""
        return f"ndcg@{self.cutoff}"

    def shows(self, metric: str) -> bool:
        return metric.partition("@")[2] in ("", str(self.cutoff))

    def size_among(self, sizes: Sequence[str]) -> str:
        """The size in focus or, where a study lacks it, the study's middle one."""
        return str(self.size) if str(self.size) in sizes else sizes[(len(sizes) - 1) // 2]


def _shared(noun: str, lists: list[list[Number]], wanted: Number | None, usual: Number) -> Number:
    shared = sorted(set(lists[0]).intersection(*lists))
    if not shared:
        raise CgrsError(f"these results have no {noun} in common; report them one at a time")
    if wanted is None:
        return min(shared, key=lambda value: abs(value - usual))
    _check(noun, wanted, shared)
    return wanted


def _check(noun: str, wanted: Number, offered: list[Number]) -> None:
    if wanted not in offered:
        choices = f"; choose from {', '.join(map(str, offered))}" if offered else ""
        raise UsageError(f"--{noun} {wanted} is not in these results{choices}")
