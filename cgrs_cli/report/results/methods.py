"""Methods across folders: one name and one look for each, whatever their labels share."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from cgrs_cli.report.results.manifest import Manifest
from cgrs_cli.report.results.measurements import Folder
from cgrs_cli.report.results.variant import MethodEntry
from cgrs_cli.report.wording import differing, distinct, settings_text

# The first method of each of these names looks the same in every report.
_USUAL = ["cgrs", "grs", "popular", "random", "ease", "blend", "item-knn"]

_Identity = tuple[dict[str, Any], str]
"""A method's fixed settings and, where those do not tell it from another, its folder."""


@dataclass(frozen=True)
class Method:
    title: str
    """The label and, where another method shares it, what tells them apart."""
    label: str
    name: str
    options: dict[str, Any]
    """Without those that are swept."""
    swept: set[str]
    """The options that follow a sweep."""
    look: int
    """Picks its colour, marker and dashes."""


class MethodIndex:
    """Every method of a report, in the order in which the folders bring them.

    `apart` has a folder's name under its path and a label, where that method is to stand alone.
    """

    def __init__(self, folders: Iterable[Folder], apart: Mapping[tuple[Path, str], str]) -> None:
        self._identities: list[_Identity] = []
        self._places: dict[tuple[Path, str, str], int] = {}
        entries = []
        for folder in folders:
            for variant in folder.manifest.variants:
                for entry in variant.config.methods:
                    origin = apart.get((folder.path, entry.label), "")
                    identity = _fixed_settings(entry, folder.manifest), origin
                    if identity not in self._identities:
                        self._identities.append(identity)
                        entries.append(entry)
                    place = self._identities.index(identity)
                    self._places[folder.path, variant.name, entry.label] = place
        titles = distinct(map(self._title, self._identities))
        looks = _looks([entry.name for entry in entries])
        self.methods = [
            Method(title, e.label, e.name, _options(fixed), {*e.model_dump()} - {*fixed}, look)
            for title, e, (fixed, _), look in zip(
                titles, entries, self._identities, looks, strict=True
            )
        ]

    def find(self, folder: Folder, variant: str, label: str) -> Method:
        return self.methods[self._places[folder.path, variant, label]]

    def _title(self, identity: _Identity) -> str:
        fixed, origin = identity
        namesakes = [other for other, _ in self._identities if other["label"] == fixed["label"]]
        options = settings_text({key: fixed[key] for key in differing(namesakes) if key in fixed})
        details = ", ".join(filter(None, [options, origin and f"in {origin}"]))
        return f"{fixed['label']} ({details})" if details else fixed["label"]


def _fixed_settings(entry: MethodEntry, manifest: Manifest) -> dict[str, Any]:
    """A method's name, label and options, less the options that follow the folder's sweep."""
    settings = entry.model_dump()
    points = [
        (variant.values, other.model_dump())
        for variant in manifest.variants
        for other in variant.config.methods
        if other.label == entry.label
    ]
    for key in manifest.variants[0].values:
        option = key.rpartition(".")[2]
        follows = all(values[key] == own.get(option) for values, own in points)
        varies = option in differing([own for _, own in points])
        if option in _options(settings) and (follows or varies):
            del settings[option]
    return settings


def _options(settings: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in ("name", "label")}


def _looks(names: list[str]) -> list[int]:
    usual = {names.index(name): look for look, name in enumerate(_USUAL) if name in names}
    free = (look for look in count() if look not in usual.values())
    return [usual[place] if place in usual else next(free) for place in range(len(names))]
