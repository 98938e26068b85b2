"""The parts of `manifest.json` that a report needs."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cgrs_cli.errors import CgrsError
from cgrs_cli.results.schema import FORMAT, MANIFEST

# The keys of a protocol whose values are hashes.
CHECKSUMS = ("dataset.checksum", "groups.file")


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Data(_Part):
    name: str
    synthetic: bool
    users: int
    items: int
    ratings: int
    density: float
    checksum: str
    source_sha256: str | None = None
    citation: str | None = None

    @property
    def title(self) -> str:
        unlabelled = self.synthetic and "synthetic" not in self.name
        return f"{self.name} (synthetic)" if unlabelled else self.name


class MethodEntry(_Part):
    name: str
    label: str


class _Groups(_Part):
    sizes: list[int]
    count: int
    file: str | None = None


class Config(_Part):
    seed: int
    dataset: dict[str, Any]
    split: dict[str, Any]
    relevance: str
    repeats: int
    groups: _Groups
    methods: list[MethodEntry] = Field(min_length=1)
    cutoffs: list[int]
    epsilons: list[float]


class Variant(_Part):
    name: str
    values: dict[str, Any]
    config: Config
    data: Data
    groups_checksum: str | None = None

    @property
    def protocol(self) -> dict[str, Any]:
        """All that settles the groups and their test items, under the config's dotted keys."""
        config, listed = self.config, self.groups_checksum
        return {
            "dataset.checksum": self.data.checksum,
            "seed": config.seed,
            **{f"split.{key}": value for key, value in config.split.items()},
            "relevance": config.relevance,
            "groups.file": listed,
            "groups.count": None if listed else config.groups.count,
            "repeats": config.repeats,
        }

    @property
    def filters(self) -> dict[str, Any]:
        """The settings that tell two preparations of one dataset apart."""
        settings = self.config.dataset.items()
        return {f"dataset.{key}": value for key, value in settings if key.startswith("min_")}


class Manifest(_Part):
    format: int
    command: str
    config: dict[str, Any]
    variants: list[Variant] = Field(min_length=1)
    notes: list[str] = []
    versions: dict[str, Any] = {}


def read_manifest(folder: Path) -> Manifest:
    path = folder / MANIFEST
    if not folder.is_dir():
        raise CgrsError(f"there is no folder {folder}; `cgrs run` names the folder that it writes")
    if not path.exists():
        raise CgrsError(
            f"{folder} has no manifest.json, so it is not a finished results folder; "
            "if its run was stopped, the same `cgrs run` finishes it"
        )
    try:
        content = json.loads(path.read_bytes())
        match content:
            case {"format": int(version)} if version > FORMAT:
                raise CgrsError(
                    f"{folder} is in results format {version}, and this cgrs reads format "
                    f"{FORMAT}; upgrade cgrs"
                )
        return Manifest.model_validate(content)
    except ValidationError as error:
        first = error.errors()[0]
        key = ".".join(map(str, first["loc"])) or "top level"
        raise damaged(path, f"{key}: {first['msg']}") from error
    except ValueError as error:
        raise damaged(path, error) from error


def damaged(path: Path, cause: object) -> CgrsError:
    reason = str(cause).partition("\n")[0][:160]
    return CgrsError(f"{path} is damaged ({reason}); copy it again, or repeat the run")
