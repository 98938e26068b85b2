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
from functools import lru_cache
from typing import TypeVar

from threadpoolctl import ThreadpoolController

from cgrs_cli.compute.resources import cores

Piece = TypeVar("Piece")
Result = TypeVar("Result")

# A worker starts with an empty context, so work that a worker shares out stays on its thread.
_pool: ContextVar[ThreadPoolExecutor | None] = ContextVar("pool", default=None)


@contextmanager
def threads(jobs: int | None) -> Iterator[None]:
    """Let `parallel_map` use `jobs` threads, or every core, within the block."""
    if os.environ.get("OPENBLAS_NUM_THREADS") != "1":
        import scipy.linalg  # noqa: F401 (its BLAS must be loaded before it can be limited)

    pool = ThreadPoolExecutor(jobs or cores())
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
    """`work` of each piece, in order. An only piece stays here, and can share out its own work."""
    pool, pieces = _pool.get(), list(pieces)
    return list(pool.map(work, pieces) if pool and len(pieces) > 1 else map(work, pieces))


def slices(total: int, length: int) -> list[slice]:
    """Cut `range(total)` into pieces of at most `length`."""
    return [slice(start, min(start + length, total)) for start in range(0, total, length)]
