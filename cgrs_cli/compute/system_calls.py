"""Keeping memory that would otherwise go back and forth between this process and the system.

Each of the two measures here saves about a twentieth of the time of some runs.
"""

import sys
from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")
_M_TOP_PAD, _M_MMAP_THRESHOLD = -2, -3
"""As in glibc's malloc.h."""


def reuse_freed_arrays() -> None:
    """Let a batch have the memory of the last, and not fault in new pages for every array."""
    if sys.platform == "linux":
        import ctypes

        if mallopt := getattr(ctypes.CDLL(None), "mallopt", None):
            mallopt(_M_MMAP_THRESHOLD, 32 << 20)
            mallopt(_M_TOP_PAD, 64 << 20)


def with_room(function: Callable[..., Result], /, *arguments: Any, **options: Any) -> Result:
    """Call it from a frame so large that its block has half a megabyte to spare.

    CPython keeps its frames in blocks of 16 KB. It maps a block when a call passes the end of one,
    and unmaps it on the return, so a loop at that depth makes two system calls a turn. Imports and
    Numba's compiler often run at such a depth.
    """
    return function(*arguments, **options)


with_room.__code__ = with_room.__code__.replace(co_stacksize=2**16)
