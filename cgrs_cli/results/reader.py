"""A results folder of any format, as data frames."""

import os
from pathlib import Path

import pandas as pd

from cgrs_cli.errors import CgrsError
from cgrs_cli.results.checksums import verified
from cgrs_cli.results.directory import ResultsFolder
from cgrs_cli.results.schema import COLUMNS, TEXT_COLUMNS


class Results:
    """The results that a folder holds now, even after a later run has moved them aside.

    Each table is read when it is asked for.
    """

    def __init__(self, path: str | os.PathLike[str]) -> None:
        self._folder = ResultsFolder(Path(path).absolute())
        self.manifest = self._folder.manifest()
        if not self.manifest:
            raise CgrsError(f"{path} holds no finished results")

    @property
    def path(self) -> Path:
        return self._folder.whereabouts(self.manifest)

    @property
    def summary(self) -> pd.DataFrame:
        return self._table("summary.csv")

    @property
    def validity(self) -> pd.DataFrame:
        return self._table("validity.csv")

    @property
    def per_group(self) -> pd.DataFrame:
        return self._table("per_group.csv")

    @property
    def groups(self) -> pd.DataFrame:
        return self._table("groups.csv")

    @property
    def guarantees(self) -> pd.DataFrame:
        """Empty for a folder of format 1, whose one guarantee is in `validity`."""
        if self.manifest["format"] == 1:
            return pd.DataFrame(columns=COLUMNS["guarantees.csv"])
        return self._table("guarantees.csv")

    def _table(self, name: str) -> pd.DataFrame:
        path = verified(self.path, name, self.manifest.get("checksums", {}))
        return pd.read_csv(path, converters=dict.fromkeys(TEXT_COLUMNS, str))
