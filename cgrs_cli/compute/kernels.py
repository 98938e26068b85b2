"""The one way in which hot loops are compiled."""

from collections.abc import Callable
from typing import Any

import numba
from numba.core import event

from cgrs_cli.compute.kernel_cache import keep_on_disk
from cgrs_cli.console import log

_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
"""No kernel is called through a C pointer, so none needs the time to compile that entry."""


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first use and keep the result on disk. Kernels free the GIL, so threads scale."""
    compiled = numba.njit(**_OPTIONS)(function)
    keep_on_disk(compiled, function)
    return compiled


class _Announcer(event.Listener):
    """Explains the pause, the first time that a process has to compile."""

    announced = False

    def on_start(self, _: event.Event) -> None:
        if not self.announced:
            self.announced = True
            log.info(
                "Compiling kernels: this takes some seconds, the first time that they are needed."
            )

    def on_end(self, _: event.Event) -> None:
        pass


event.register("numba:compile", _Announcer())
