"""Where a plug-in's code lies, and which libraries it stands on."""

import ast
import hashlib
import sys
import uuid
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path

from cgrs_cli.recommenders.options import MethodSettings


def source_file(method: MethodSettings) -> Path | None:
    file = getattr(sys.modules[method.name.partition(":")[0]], "__file__", None)
    return Path(file).resolve() if file and Path(file).is_file() else None


def source_files(method: MethodSettings) -> list[Path]:
    """The Python files beside and just below the plug-in's."""
    if (source := source_file(method)) is None:
        return []
    found = [*source.parent.glob("*.py"), *source.parent.glob("*/*.py")]
    return sorted(path for path in found if path.is_file())


def source_checksum(method: MethodSettings) -> str:
    """An edit outdates a plug-in's work. A class with no file, as in a notebook, always does."""
    if not (files := source_files(method)):
        return uuid.uuid4().hex
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def plugin_libraries(method: MethodSettings) -> dict[str, str]:
    """The versions of the installed libraries that the plug-in imports, at once or later.

    Its imports of the files near it are followed.
    """
    source, nearby = source_file(method), source_files(method)
    names, read = {method.name.partition(":")[0]}, [source] if source else []
    for path in read:
        names.update(_imports(path))
        parts = {part for name in names for part in name.split(".")}
        read += [near for near in nearby if _module_name(near) in parts and near not in read]
    packages = {name.partition(".")[0] for name in names} - {"cgrs_cli"}
    libraries = {library for name in packages for library in _libraries().get(name, [])}
    return {library.lower(): metadata.version(library) for library in sorted(libraries)}


def _imports(path: Path) -> Iterator[str]:
    with suppress(SyntaxError, ValueError):  # Such a file cannot be imported either.
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from (alias.name for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                module = "." * node.level + (node.module or "")
                yield from (f"{module}.{alias.name}" for alias in node.names)


def _module_name(path: Path) -> str:
    return path.parent.name if path.stem == "__init__" else path.stem


_libraries = cache(metadata.packages_distributions)
