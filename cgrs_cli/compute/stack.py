"""Room for Python's own call stack.

CPython keeps its frames in blocks of 16 KB. It maps a block when a call passes the end of one, and
unmaps it on the return, so a loop at that depth makes two system calls a turn. Imports and Numba's
compiler run deep enough to lose a twentieth of their time that way.
"""

from collections.abc import Callable
from typing import Any, TypeVar

Result = TypeVar("Result")


def with_room(function: Callable[..., Result], /, *arguments: Any, **options: Any) -> Result:
    """Call it from a frame so large that its block has half a megabyte to spare."""
    return function(*arguments, **options)


with_room.__code__ = with_room.__code__.replace(co_stacksize=2**16)
