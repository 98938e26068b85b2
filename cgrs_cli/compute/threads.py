"""Sharing work between threads without changing its result.

Work is always cut into the same pieces, and BLAS runs on one thread inside each, so the number of
jobs never changes a single bit.
"""

import os
import sys
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache, partial
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from cgrs_cli.compute.resources import cores
from cgrs_cli.compute.system_calls import with_room

Piece = TypeVar("Piece")
Result = TypeVar("Result")

_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)
_is_worker = ContextVar("is_worker", default=False)


@contextmanager
def threads(jobs: int | None) -> Iterator[None]:
    """Let `parallel_map` use `jobs` threads, or every core, within the block."""
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import scipy.linalg  # noqa: F401 (its BLAS must be loaded before it can be limited)

    def join() -> None:
        _pool.set(pool)
        _is_worker.set(True)

    pool = ThreadPoolExecutor(jobs or cores(), initializer=join)
    token = _pool.set(pool)
    try:
        with _libraries(len(sys.modules)).limit(limits=1, user_api="blas"):
            yield
    finally:
        _pool.reset(token)
        pool.shutdown(cancel_futures=True)


@lru_cache(maxsize=1)
def _libraries(modules: int) -> ThreadpoolController:
    """The search takes milliseconds, so it is repeated only after more modules are imported."""
    return ThreadpoolController()


def parallel_map(work: Callable[[Piece], Result], pieces: Iterable[Piece]) -> list[Result]:
    """`work` of each piece, in order. A piece may share out its own work in the same way."""
    pool, pieces = _pool.get(), list(pieces)
    if pool is None or len(pieces) < 2:
        return list(map(work, pieces))
    if not _is_worker.get():
        return list(pool.map(partial(with_room, work), pieces))
    # If workers waited for the queue, nobody would serve it. So a worker offers its pieces to any
    # idle one, and takes back each that is not yet begun.
    jobs = [partial(work, piece) for piece in pieces]
    offers = [pool.submit(lambda place: jobs[place](), place) for place in range(len(jobs))]
    try:
        own = {place: jobs[place]() for place, offer in enumerate(offers) if offer.cancel()}
        return [own[place] if place in own else each.result() for place, each in enumerate(offers)]
    finally:
        jobs.clear()  # Offers stay in the queue for a while, and must not keep arrays alive.


def slices(total: int, length: int) -> list[slice]:
    """Cut `range(total)` into pieces of at most `length`."""
    return [slice(start, min(start + length, total)) for start in range(0, total, length)]
