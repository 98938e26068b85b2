"""Compiled kernels on disk.

This stands in for Numba's own cache, which fails on import where it cannot write, loads a damaged
file, and keeps a kernel after one that it calls from another file has changed.
"""

import hashlib
import inspect
import os
import pickle
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.core.caching import NullCache
from numba.core.compiler import CompileResult
from numba.core.runtime import rtsys
from numba.core.serialize import dumps
from numba.extending import is_jitted

from cgrs_cli.files import cache_folder, replacing

_DIGEST_BYTES = 32


class KernelCache(NullCache):
    """A file for each signature and processor: a hash of the source and the code, then the code."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name, self._module = function.__qualname__, sys.modules[function.__module__]
        self._source = Path(inspect.getfile(function))
        _file_digest(self._source)  # As it is now, in case it is edited while this process runs.

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        # Running a kernel needs only the allocator, and not the compiler, which is slow to load.
        rtsys.initialize(target_context)
        for path in self._paths(sig, target_context.codegen()):
            with suppress(OSError):
                stored = path.read_bytes()
                digest, code = stored[:_DIGEST_BYTES], stored[_DIGEST_BYTES:]
                if digest == self._digest(code):
                    stored_sig, parts = pickle.loads(code)
                    if stored_sig == sig:
                        return CompileResult._rebuild(target_context, *parts)
        return None

    def save_overload(self, sig: Any, cres: Any) -> None:
        """With nowhere to write, the kernel is compiled again by the next process."""
        if cres.library.has_dynamic_globals:  # It holds addresses that only this process has.
            return
        code = dumps((sig, cres._reduce()))
        for path in self._paths(sig, cres.codegen):
            with suppress(OSError):
                with replacing(path, durable=False) as scratch:
                    scratch.write_bytes(self._digest(code) + code)
                return

    def _paths(self, sig: Any, codegen: Any) -> Iterator[Path]:
        """These files are code, so none is ever looked for in the working folder."""
        target = sig, codegen.magic_tuple(), numba.__version__, sys.version_info[:2]
        key = hashlib.sha256(repr((self._module.__name__, target)).encode()).hexdigest()[:16]
        name = f"{self._source.stem}.{self._name}-{key}.kernel"
        if (chosen := Path(os.environ.get("NUMBA_CACHE_DIR", ""))).is_absolute():
            yield chosen / "cgrs" / name
        yield self._source.parent / "__pycache__" / name
        if own := cache_folder():
            yield own / "kernels" / name

    def _digest(self, code: bytes) -> bytes:
        return hashlib.sha256(_source_digest(self._module) + code).digest()


@cache
def _source_digest(module: ModuleType) -> bytes:
    """Of a module, and of those whose kernels and named tuples its kernels can reach."""
    package, reached = module.__name__.partition(".")[0], [module]
    for current in reached:
        for value in list(vars(current).values()):
            is_tuple = isinstance(value, type) and issubclass(value, tuple)
            home = sys.modules[value.__module__] if is_tuple or is_jitted(value) else value
            ours = isinstance(home, ModuleType) and home.__name__.partition(".")[0] == package
            if ours and home not in reached and not hasattr(home, "__path__"):
                reached.append(home)
    return b"".join(sorted(_file_digest(Path(inspect.getfile(each))) for each in reached))


@cache
def _file_digest(path: Path) -> bytes:
    return hashlib.sha256(path.read_bytes()).digest()
