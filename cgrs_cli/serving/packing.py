"""Fitted objects as JSON and arrays. Unlike a pickle, that can hold no call to make."""

from collections.abc import Mapping, Sequence
from importlib import import_module
from typing import Any

import numpy as np

_PACKAGES = tuple(
    f"cgrs_cli.{name}." for name in ("compute", "conformal", "protocol", "recommenders", "serving")
)
_SPARSE = ("csr_array", "csc_array")
_PLAIN = (str, int, float, bool, type(None))


def pack(whole: Any) -> tuple[Any, list[np.ndarray]]:
    """A tree that JSON can hold, and the arrays that it refers to by number."""
    arrays: dict[int, tuple[int, np.ndarray]] = {}

    def each(values: Any) -> list[Any]:
        return [value if type(value) in _PLAIN else one(value) for value in values]

    def one(value: Any) -> Any:
        kind = type(value)
        if kind in _PLAIN:
            return value
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return ["array", arrays.setdefault(id(value), (len(arrays), value))[0]]
        if isinstance(value, np.generic):
            return ["scalar", value.dtype.str, value.item()]
        if kind in (list, tuple):
            return [kind.__name__, *each(value)]
        if kind is slice:
            return ["slice", *each([value.start, value.stop, value.step])]
        if isinstance(value, Mapping):
            return ["dict", *each(value.items())]
        if kind.__name__ in _SPARSE:
            parts = value.data, value.indices, value.indptr
            return ["sparse", kind.__name__, *each([parts, value.shape])]
        if kind.__module__.startswith(_PACKAGES):
            state = tuple(value) if isinstance(value, tuple) else vars(value)
            return ["object", kind.__module__, kind.__name__, one(state)]
        raise TypeError(f"a fitted model cannot hold a {kind.__module__}.{kind.__name__}")

    return one(whole), [array for _, array in arrays.values()]


def unpack(tree: Any, arrays: Sequence[np.ndarray]) -> Any:
    """What `pack` was given. No constructor of this package is called."""
    if not isinstance(tree, list):
        return tree
    parts = [unpack(part, arrays) if isinstance(part, list) else part for part in tree]
    match parts:
        case ["array", number]:
            return arrays[number]
        case ["scalar", dtype, value]:
            return np.dtype(dtype).type(value)
        case ["list", *values]:
            return values
        case ["tuple", *values]:
            return tuple(values)
        case ["slice", *values]:
            return slice(*values)
        case ["dict", *pairs]:
            return dict(pairs)
        case ["sparse", name, values, shape] if name in _SPARSE:
            return getattr(import_module("scipy.sparse"), name)(values, shape=shape)
        case ["object", module, name, state] if module.startswith(_PACKAGES):
            return _object(module, name, state)
    raise ValueError(f"nothing is stored as {tree[0]!r}")


def _object(module: str, name: str, state: Any) -> Any:
    kind = getattr(import_module(module), name)
    if kind.__module__ != module:
        raise ValueError(f"{name} is not a class of {module}")
    if issubclass(kind, tuple):
        return tuple.__new__(kind, state)
    made = object.__new__(kind)
    vars(made).update(state)
    return made
