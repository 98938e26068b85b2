"""Hashes that say whether stored work is still the work asked for."""

import hashlib
import json
from functools import cache
from pathlib import Path
from typing import Any

from cgrs_cli.recommenders.plugins import source_checksum
from cgrs_cli.recommenders.settings import MethodSettings

_COMPUTING = ("compute", "conformal", "evaluation", "protocol", "recommenders")


def fingerprint(*parts: Any) -> str:
    """Of some plain values, and of the code that turns them into results."""
    text = json.dumps([_code(), *parts], sort_keys=True, default=str)
    return hashlib.sha256(text.encode()).hexdigest()[:32]


def method_identity(method: MethodSettings) -> list[Any]:
    """All that decides a method's scores. Its label does not."""
    return [method.model_dump(exclude={"label"}), method.is_plugin and source_checksum(method)]


@cache
def _code() -> str:
    package = Path(__file__).parents[1]
    sources = [path for name in _COMPUTING for path in sorted((package / name).rglob("*.py"))]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()
