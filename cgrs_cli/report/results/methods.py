"""Methods across folders: one name and one look for each, whatever their labels share."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import count
from typing import Any

from cgrs_cli.report.results.manifest import Manifest, MethodEntry
from cgrs_cli.report.wording import differing, distinct, settings_text

# The first method of each of these names looks the same in every report.
_USUAL = ["cgrs", "grs", "popular", "random", "ease", "blend", "item-knn"]


@dataclass(frozen=True)
class Method:
    title: str
    """The label and, where another method shares it, the options that tell them apart."""
    name: str
    options: dict[str, Any]
    """Without those that are swept."""
    swept: set[str]
    """The options that follow a sweep."""
    look: int
    """Picks its colour, marker and dashes."""


class Roster:
    """Every method of a report, in the order in which the folders bring them."""

    def __init__(self, manifests: Iterable[Manifest]) -> None:
        self._settings: list[dict[str, Any]] = []
        entries = []
        for manifest in manifests:
            for entry in (e for variant in manifest.variants for e in variant.config.methods):
                if (fixed := _fixed_settings(entry, manifest)) not in self._settings:
                    self._settings.append(fixed)
                    entries.append(entry)
        titles = distinct(map(self._title, self._settings))
        looks = _looks([entry.name for entry in entries])
        self.methods = [
            Method(title, entry.name, _options(fixed), {*entry.model_dump()} - {*fixed}, look)
            for title, entry, fixed, look in zip(
                titles, entries, self._settings, looks, strict=True
            )
        ]

    def find(self, entry: MethodEntry, manifest: Manifest) -> Method:
        return self.methods[self._settings.index(_fixed_settings(entry, manifest))]

    def _title(self, fixed: dict[str, Any]) -> str:
        namesakes = [other for other in self._settings if other["label"] == fixed["label"]]
        telling = {key: fixed[key] for key in differing(namesakes) if key in fixed}
        return f"{fixed['label']} ({settings_text(telling)})" if telling else fixed["label"]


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
