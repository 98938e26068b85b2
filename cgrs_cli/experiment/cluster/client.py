"""Sending jobs to a Dask scheduler, and taking their results as they come.

Workers write no results. So a lost worker costs only its job in hand, and a stopped client goes on
from its checkpoints as a local run does.
"""

import logging
import pickle
import threading
import uuid
from collections.abc import Iterator
from concurrent.futures import CancelledError
from contextlib import suppress
from pathlib import Path
from typing import Any

import distributed

from cgrs_cli.console import log
from cgrs_cli.data.location import data_folder
from cgrs_cli.errors import CgrsError, UsageError
from cgrs_cli.experiment.cluster.queue import JobQueue
from cgrs_cli.experiment.cluster.worker import Finished, installation, work
from cgrs_cli.experiment.plan import Job

CONNECT_SECONDS = 10
_POLL_SECONDS = 1


def run_on_cluster(address: str, jobs: list[Job], threads: int | None) -> Iterator[Finished]:
    """Yield each job's work. Workers may come and go meanwhile."""
    client = _connect(address)
    # Dask logs a traceback for a lost connection, which is reported here in one line.
    chatter = logging.getLogger("distributed.client")
    level = chatter.level
    chatter.setLevel(logging.CRITICAL)
    try:
        yield from _Dispatcher(client, threads).results(JobQueue(jobs))
    except (OSError, CancelledError):
        raise CgrsError(f"lost the scheduler at {address}; the same command goes on") from None
    finally:
        with suppress(OSError):
            client.close(timeout=CONNECT_SECONDS)
        chatter.setLevel(level)


def _connect(address: str) -> distributed.Client:
    try:
        host, port = distributed.comm.get_address_host_port(address)
        if not host or not 0 < port < 2**16:
            raise ValueError("it needs a host and a port")
        return distributed.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
    except (ValueError, TypeError) as error:
        raise UsageError(
            f"--scheduler takes an address such as tcp://HOST:8786, not '{address}' ({error})"
        ) from None
    except OSError:
        raise CgrsError(
            f"no Dask scheduler answers at {address}; start one with `dask scheduler`"
        ) from None


class _Dispatcher:
    """Keeps one job in hand for each worker."""

    def __init__(self, client: distributed.Client, threads: int | None) -> None:
        self._client, self._threads, self._run = client, threads, uuid.uuid4().hex
        self._checked: set[str] = set()
        self._busy: dict[str, tuple[Job, distributed.Future]] = {}
        self._workers, self._answered = -1, threading.Event()

    def results(self, queue: JobQueue) -> Iterator[Finished]:
        while queue or self._busy:
            self._hand_out(queue)
            self._answered.wait(_POLL_SECONDS)
            self._answered.clear()
            for worker in [worker for worker, (_, future) in self._busy.items() if future.done()]:
                yield _result(worker, *self._busy.pop(worker))

    def _hand_out(self, queue: JobQueue) -> None:
        if self._client.status != "running":
            raise OSError("the connection has closed")
        workers: dict[str, int] = self._client.nthreads()
        if len(workers) != self._workers:
            self._workers = len(workers)
            log.info(f"Workers: {len(workers)}." if workers else "Waiting for a worker.")
        self._check([worker for worker in workers if worker not in self._checked])
        for worker, threads in workers.items():
            if queue and worker in self._checked and worker not in self._busy:
                job = queue.next_for(worker)
                self._busy[worker] = job, self._submit(job, worker, self._threads or threads)

    def _check(self, workers: list[str]) -> None:
        """Refuse a worker whose code or libraries are not the client's."""
        if not workers:
            return
        answers = self._client.run(installation, workers=workers, on_error="return")
        for worker, found in answers.items():
            if not isinstance(found, OSError):  # That worker has just gone.
                _compare(worker, found)
                self._checked.add(worker)

    def _submit(self, job: Job, worker: str, threads: int) -> distributed.Future:
        folders = str(Path.cwd()), str(data_folder().absolute())
        future = self._client.submit(
            *(work, self._run, pickle.dumps(job), *folders, threads),
            key=f"cgrs-{uuid.uuid4().hex}",
            workers=[worker],
            allow_other_workers=True,
        )
        future.add_done_callback(lambda _: self._answered.set())
        return future


def _compare(worker: str, found: Any) -> None:
    advice = "install the same cgrs and libraries everywhere, and restart the worker"
    if isinstance(found, Exception):
        raise CgrsError(f"the worker {worker} cannot import this cgrs ({found}); {advice}")
    differences = [
        f"{name} {found.get(name)} there, {own} here"
        for name, own in installation().items()
        if found.get(name) != own
    ]
    if differences:
        raise CgrsError(f"the worker {worker} has other code ({'; '.join(differences)}); {advice}")


def _result(worker: str, job: Job, future: distributed.Future) -> Finished:
    try:
        return future.result()
    except distributed.KilledWorker:
        raise CgrsError(
            f"several workers died on '{job.tasks[0].method.label}', perhaps for want of memory; "
            "see their logs"
        ) from None
    except (CgrsError, OSError) as error:
        raise CgrsError(f"on the worker {worker}: {error}") from None
    finally:
        future.release()
