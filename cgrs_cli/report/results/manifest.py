"""The parts of `manifest.json` that a report needs."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from cgrs_cli.errors import CgrsError
from cgrs_cli.report.results.variant import Variant
from cgrs_cli.results.schema import FORMAT, MANIFEST


class Manifest(BaseModel):
    model_config = ConfigDict(defer_build=True)

    format: int
    command: str
    fingerprint: str
    checksums: dict[str, str] = {}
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
