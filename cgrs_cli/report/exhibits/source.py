"""The run that made a results folder, to which every table and figure can be traced."""

from typing import NamedTuple

from cgrs_cli.report.results.manifest import Manifest
from cgrs_cli.report.results.study import Study


class Source(NamedTuple):
    name: str
    id: str
    """The start of the manifest's fingerprint."""
    command: str

    @classmethod
    def of(cls, manifest: Manifest) -> "Source":
        return cls(str(manifest.config.get("name", "")), manifest.fingerprint[:8], manifest.command)

    @property
    def trace(self) -> str:
        return f"Run {self.name} ({self.id}): {self.command}"


def sources_of(*studies: Study) -> tuple[Source, ...]:
    return tuple(dict.fromkeys(Source.of(f.manifest) for study in studies for f in study.folders))
