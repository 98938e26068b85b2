"""Where a run's time went, and how much memory it took."""

import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from cgrs_cli.compute.resources import peak_memory


class Clock:
    def __init__(self) -> None:
        self.seconds: dict[str, float] = defaultdict(float)
        self._started, self._peak_elsewhere = time.perf_counter(), 0

    @contextmanager
    def timing(self, stage: str) -> Iterator[None]:
        start = time.perf_counter()
        yield
        self.seconds[stage] += time.perf_counter() - start

    def add(self, seconds: dict[str, float], peak: int) -> None:
        """Count what a worker spent."""
        self._peak_elsewhere = max(self._peak_elsewhere, peak)
        for stage, spent in seconds.items():
            self.seconds[stage] += spent

    def report(self) -> dict[str, Any]:
        """For the manifest."""
        seconds = {**self.seconds, "total": time.perf_counter() - self._started}
        return {
            "timings": {stage: round(value, 3) for stage, value in seconds.items()},
            "peak_memory_mb": round(max(peak_memory(), self._peak_elsewhere) / 1e6),
        }
