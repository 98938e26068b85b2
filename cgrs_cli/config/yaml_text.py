"""Reading YAML strictly: no repeated keys, no runaway nesting, and numbers as people write them."""

import re
from collections.abc import Hashable
from typing import Any

import yaml

from cgrs_cli.errors import UsageError

MAX_BYTES = 100_000
MAX_DEPTH = 20
MAX_VALUES = 100_000


class _Loader(yaml.SafeLoader):
    _depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise yaml.YAMLError(f"it nests deeper than the limit of {MAX_DEPTH} levels")
        node = super().compose_node(parent, index)
        self._depth -= 1
        return node

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Hashable, Any]:
        keys = [key for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        lines: dict[str, int] = {}
        for key in keys:
            if key.value in lines:
                problem = f"the key '{key.value}' is repeated from line {lines[key.value]}"
                raise yaml.MarkedYAMLError(problem=problem, problem_mark=key.start_mark)
            lines[key.value] = key.start_mark.line + 1
        return super().construct_mapping(node, deep)


# YAML 1.1 reads 1e-3 as text, 010 as 8, 1:30 as 90, no as false and 2024-05-01 as a date.
_SCALARS = {
    "null": r"~|null|Null|NULL|",
    "bool": r"true|True|TRUE|false|False|FALSE",
    "int": r"[-+]?(0|[1-9][0-9_]*)",
    "float": r"[-+]?(([0-9]+\.[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?|[0-9]+[eE][-+]?[0-9]+)",
    "merge": r"<<",
}
_Loader.yaml_implicit_resolvers = {}
for _tag, _pattern in _SCALARS.items():
    _Loader.add_implicit_resolver(f"tag:yaml.org,2002:{_tag}", re.compile(rf"({_pattern})\Z"), None)


def parse(text: bytes | str, source: str) -> Any:
    """The value that `text` spells. `source` names it in messages."""
    if len(text) > MAX_BYTES:
        raise UsageError(f"{source} is larger than the limit of {MAX_BYTES:,} bytes for a config")
    try:
        loader = _Loader(text)
        node = loader.get_single_node()
        _limit_aliases(node)
        return node and loader.construct_document(node)
    except yaml.MarkedYAMLError as error:
        line = f", line {error.problem_mark.line + 1}" if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        if error.problem_mark and "\xa0" in (error.problem_mark.buffer or ""):
            hint = "; the file holds no-break spaces, so retype them as plain ones"
        raise UsageError(f"{source}{line}: {error.problem}{hint}") from None
    except yaml.reader.ReaderError:
        raise UsageError(f"{source} is not UTF-8 text; save it as UTF-8") from None
    except (yaml.YAMLError, ValueError) as error:
        raise UsageError(f"{source}: {error}") from None


def _limit_aliases(root: yaml.Node | None) -> None:
    """Aliases can make a short text huge, or endless."""
    level, seen = [root], 0
    for _ in range(MAX_DEPTH + 1):
        below: list[Any] = []
        for node in level:
            if isinstance(node, yaml.CollectionNode):
                pairs = isinstance(node, yaml.MappingNode)
                below += [part for pair in node.value for part in pair] if pairs else node.value
            if seen + len(below) > MAX_VALUES:
                raise yaml.YAMLError(f"its aliases expand past the limit of {MAX_VALUES:,} values")
        level, seen = below, seen + len(below)
    if level:
        raise yaml.YAMLError(f"it nests deeper than the limit of {MAX_DEPTH} levels")
