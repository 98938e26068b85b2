"""Which worker gets which job."""

from collections import deque
from collections.abc import Hashable

from cgrs_cli.experiment.plan import Job, gather


class JobQueue:
    """A worker goes on with the split and the counts that it holds, for as long as it can.

    So each is built once, unless a worker would otherwise stand idle.
    """

    def __init__(self, jobs: list[Job]) -> None:
        self._waiting = deque(map(deque, gather(jobs, lambda job: job.tasks[0].split_key)))
        self._shares: dict[Hashable, deque[Job]] = {}

    def __bool__(self) -> bool:
        return bool(self._waiting) or any(self._shares.values())

    def next_for(self, worker: Hashable) -> Job:
        """With no split left to begin, a worker takes the later half of the longest share."""
        if not self._shares.get(worker):
            if self._waiting:
                self._shares[worker] = self._waiting.popleft()
            else:
                longest = max(self._shares.values(), key=len)
                taken = [longest.pop() for _ in range(-(-len(longest) // 2))]
                self._shares[worker] = deque(reversed(taken))
        return self._shares[worker].popleft()
