"""Timing whole processes."""

import os
import shlex
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

from cgrs_cli.errors import CgrsError

CGRS = str(Path(sys.executable).with_name("cgrs"))
_WITH_BYTECODE = {"PYTHONDONTWRITEBYTECODE": ""}
"""Otherwise a program that has none yet would pay for compiling its source in every run."""


class Cost(NamedTuple):
    seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.gigabytes:.2f} GB"


Table = Iterator[tuple[str, Cost | str, str]]
"""What a part of the benchmark yields: the work, its cost, and a comparison."""


def cost(*command: str, status: int = 0, environment: dict[str, str] | None = None) -> Cost:
    """The wall time and peak resident memory of a command, which must end with `status`."""
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        variables = os.environ | _WITH_BYTECODE | (environment or {})
        process = subprocess.Popen(command, stdout=output, stderr=output, env=variables)
        _, ending, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        if os.waitstatus_to_exitcode(ending) != status:
            output.seek(0)
            raise CgrsError(f"{shlex.join(command)} failed:\n{output.read()}")
    return Cost(seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9)


def medians(rounds: int, *jobs: Callable[[], Cost]) -> list[Cost]:
    """Run the jobs in turn, so that a noisy spell falls on all alike."""
    costs = zip(*([job() for job in jobs] for _ in range(rounds)), strict=True)
    return [Cost(*map(statistics.median, zip(*runs, strict=True))) for runs in costs]


def settings(*overrides: str) -> list[str]:
    return [word for override in overrides for word in ("--set", override)]


def beside(name: str, theirs: float, ours: float) -> str:
    return f"{name} {theirs:.2f} s: {theirs / ours:.1f}x"


def times(more: Cost, less: Cost) -> str:
    return f"{more.seconds / less.seconds:.1f}x the time"
