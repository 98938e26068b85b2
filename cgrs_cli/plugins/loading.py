"""From a plug-in's name, `module:name`, to the function or class that it names.

An object that is passed to the Python API gets a name too, so a config is always plain data.
"""

import hashlib
import importlib
import inspect
import pickle
import pkgutil
import sys
import threading
import uuid
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from copy import deepcopy
from functools import partial
from pathlib import Path
from traceback import extract_tb
from typing import Any

from cgrs_cli.errors import CgrsError, UsageError, suggest

_OBJECT = "object-"
_objects: dict[str, Any] = {}
_imported: dict[Path, str] = {}
"""By a plug-in's file: the checksum of its sources as this process imported them."""
_one_at_a_time = threading.RLock()
_MEMBERS_NAMED = 10


def is_plugin(name: str) -> bool:
    return ":" in name


def is_object(name: str) -> bool:
    return name.startswith(_OBJECT)


def name_of(plugin: Any) -> str:
    """Keep an object under a name that holds a hash of its state and, in a script, of its code."""
    import cloudpickle

    try:
        state = hashlib.sha256(cloudpickle.dumps(plugin)).hexdigest()
    except Exception:  # Pickling can raise anything. Such an object's work is never reused.
        state = uuid.uuid4().hex
    if _edited_meanwhile(_files_near(getattr(definition(plugin), "__module__", ""))):
        state = uuid.uuid4().hex  # It may be older than its file.
    own = getattr(definition(plugin), "__name__", "plugin").strip("<>")
    _objects[name := f"{_OBJECT}{state[:16]}:{own}"] = plugin
    return name


def definition(plugin: Any) -> Any:
    """The function or class behind a plug-in, which may be an instance or a `partial`."""
    plugin = plugin.func if isinstance(plugin, partial) else plugin
    return plugin if hasattr(plugin, "__name__") else type(plugin)


def find(name: str) -> Any:
    if not is_object(name):
        return pkgutil.resolve_name(name)
    if name not in _objects:
        raise UsageError(f"{name} was passed to the Python API as an object; pass it again")
    return _objects[name]


def attribute(name: str, key: str, default: Any = None) -> Any:
    """What a plug-in declares. It may be a `partial` of the function or class that does."""
    found = find(name)
    return getattr(found, key, getattr(definition(found), key, default))


def load(name: str, folder: Path) -> Any:
    """Import a plug-in from beside the config, the working folder or an installed package.

    One that was edited since it was imported, as happens in a notebook, is imported again.
    """
    sys.path += [str(path) for path in (folder, Path.cwd()) if str(path) not in sys.path]
    if is_object(name):
        return find(name)
    if (file := source_file(name)) is not None:
        files, known = source_files(name), _imported.get(file)
        if _edited_meanwhile(files) if known is None else known != _checksum(files):
            forget(files)
    with blaming(name, failure=UsageError):
        found = find(name)
    if (file := source_file(name)) is not None:
        _imported[file] = _checksum(source_files(name))
    beside = folder.joinpath(*module_name(name).split(".")).with_suffix(".py")
    if beside.is_file() and beside.resolve() != source_file(name):
        raise UsageError(
            f"{beside} has the name of a module in use, {source_file(name)}; rename one"
        )
    return found


def check_arguments(
    name: str, positional: int, options: Mapping[str, Any], other_keys: Iterable[str] = ()
) -> None:
    """Refuse a plug-in that cannot be called with so many arguments and these options."""
    with blaming(name, failure=UsageError):
        signature = inspect.signature(find(name))
    try:
        signature.bind(*[None] * positional, **options)
    except TypeError as error:
        keys = [*list(signature.parameters)[positional:], "label", *other_keys]
        unknown = [key for key in options if key not in keys]
        cause = f"unknown key '{unknown[0]}'; {suggest(unknown[0], keys)}" if unknown else error
        raise UsageError(f"{shown(name)}: {cause}") from None


def check_instance(name: str, options: Mapping[str, Any], other_keys: Iterable[str] = ()) -> None:
    """Refuse options with which `new_instance` would fail."""
    if not _is_instance(find(name)):
        check_arguments(name, 0, options, other_keys)
    elif options:
        raise UsageError(f"{shown(name)} is an instance, so it takes no '{next(iter(options))}'")


def new_instance(name: str, options: Mapping[str, Any]) -> Any:
    """Of a plug-in that is a class. One that is an instance is copied, and so never changes."""
    found = find(name)
    return deepcopy(found) if _is_instance(found) else found(**options)


def _is_instance(plugin: Any) -> bool:
    return not isinstance(plugin, type | partial)


def shown(name: str, among: Sequence[Any] = ()) -> str:
    """The name as its user knows it. Objects of one name are told apart by their place `among`."""
    if not is_object(name):
        return name
    own = name.partition(":")[2]
    twins = {other for other in among if isinstance(other, str) and other.endswith(f":{own}")}
    return f"{own} {among.index(name) + 1}" if len(twins) > 1 else own


def module_name(name: str) -> str:
    if is_object(name):
        return getattr(definition(find(name)), "__module__", None) or "__main__"
    return name.partition(":")[0]


def source_file(name: str) -> Path | None:
    return _file_of(module_name(name))


def source_files(name: str) -> list[Path]:
    """The Python files beside and just below the plug-in's."""
    return _files_near(module_name(name))


def source_checksum(name: str) -> str:
    """An edit outdates a plug-in's work. Code with no file, as in a notebook, always does,
    unless it was passed as an object, whose name holds a hash of it.
    """
    if (file := source_file(name)) is None:
        return name if is_object(name) else uuid.uuid4().hex
    return (
        _checksum(source_files(name))
        if is_object(name) or file not in _imported
        else _imported[file]
    )


def forget(files: Collection[Path]) -> None:
    """Let the next import of these files read them as they then are."""
    names = {file.name for file in files}
    for name, module in list(sys.modules.items()) if files else ():
        file = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        ours = name == "__main__" or name.startswith("cgrs_cli")
        if not ours and file.name in names and file.resolve() in files:
            del sys.modules[name]
    importlib.invalidate_caches()


def _file_of(module: str) -> Path | None:
    file = getattr(sys.modules.get(module), "__file__", None)
    return Path(file).resolve() if file and Path(file).is_file() else None


def _files_near(module: str) -> list[Path]:
    if (source := _file_of(module)) is None:
        return []
    found = [*source.parent.glob("*.py"), *source.parent.glob("*/*.py")]
    return sorted(path for path in found if path.is_file())


def _checksum(files: Iterable[Path]) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in files)).hexdigest()


def _edited_meanwhile(files: Iterable[Path]) -> bool:
    """Whether one has changed since this process began."""
    import psutil

    return max((file.stat().st_mtime for file in files), default=0) > psutil.Process().create_time()


@contextmanager
def blaming(name: str, where: str = "", failure: type[CgrsError] = CgrsError) -> Iterator[None]:
    """Report a plug-in's error in one line, with `where` it was and the last place in its file."""
    try:
        yield
    except Exception as error:
        module = module_name(name).rpartition(".")[2]
        own = [at for at in extract_tb(error.__traceback__) if Path(at.filename).stem == module]
        place = f" at {own[-1].filename}, line {own[-1].lineno}" if own else ""
        cause = f"{type(error).__name__}: {error}"
        raise failure(f"{shown(name)} failed{where and ' on '}{where}{place}: {cause}") from error


@contextmanager
def calling(name: str, where: str = "") -> Iterator[None]:
    """`blaming`, for a call that threads make. Plug-ins are called one at a time."""
    with _one_at_a_time, blaming(name, where):
        yield


def group_of(members: Sequence[int], user_ids: Sequence[str]) -> str:
    """A group as a message names it."""
    more = f" and {len(members) - _MEMBERS_NAMED:,} more" if len(members) > _MEMBERS_NAMED else ""
    return f"the group of {', '.join(user_ids[user] for user in members[:_MEMBERS_NAMED])}{more}"


def pack_objects(names: Iterable[str]) -> bytes:
    """The objects among these plug-ins, for a worker of the user's own cluster."""
    import cloudpickle

    packed = {}
    for name in filter(is_object, names):
        with blaming(name, "its way to the cluster"):
            packed[name] = cloudpickle.dumps(find(name))
    return pickle.dumps(packed)


def unpack_objects(packed: bytes) -> None:
    for name, state in pickle.loads(packed).items():
        _objects[name] = pickle.loads(state)
