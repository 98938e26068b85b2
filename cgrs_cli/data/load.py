"""The way in to the data layer. Reading a prepared dataset imports nothing heavier than NumPy."""

import hashlib
from dataclasses import replace
from pathlib import Path

from cgrs_cli.compute.rows import Rows
from cgrs_cli.console import log
from cgrs_cli.data import cache, catalogue, releases
from cgrs_cli.data.catalogue import Release, Synthetic
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.data.listed import ListedGroups
from cgrs_cli.data.location import locked
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.settings import GroupSettings


def load(settings: DatasetSettings, groups: GroupSettings | None = None) -> Interactions:
    """The dataset of a config with its listed groups, downloaded and prepared first if need be."""
    data = _prepared(settings)
    if groups is None or groups.file is None:
        return data
    from cgrs_cli.data.households import read_groups

    numbers = {user: number for number, user in enumerate(data.user_ids)}
    named = read_groups(groups.file, data.user_ids).groups
    if unknown := set().union(*named.values()) - numbers.keys():
        raise CgrsError(f"{groups.file}: {min(unknown)!r} is not a user of the dataset")
    listed = {group: [numbers[user] for user in users] for group, users in named.items()}
    checksum = hashlib.sha256(repr(listed).encode()).hexdigest()[:16]
    members = Rows.of_lists(list(listed.values()))
    return replace(data, groups=ListedGroups(list(listed), members, checksum))


def _prepared(settings: DatasetSettings) -> Interactions:
    named = None if settings.path else catalogue.find(settings.label)
    place, stamp = cache.place(settings), cache.stamp(_sources(settings, named))
    if data := cache.read(place, stamp):
        return data
    with locked(place):
        if data := cache.read(place, stamp):  # Another job made it while this one waited.
            return data
        from cgrs_cli.data.build import build

        log.info("Preparing %s", settings.label)
        data = build(settings, named)
        cache.write(place, stamp, data)
        return data


def _sources(settings: DatasetSettings, named: Release | Synthetic | None) -> list[Path]:
    if isinstance(named, Release):
        return releases.ensure(named)
    return [path for path in (settings.path, settings.test, settings.titles) if path]
