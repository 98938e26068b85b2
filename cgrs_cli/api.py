"""The Python API, on the same code as the commands. Import it as `from cgrs_cli import api`.

Everywhere, `config` is a YAML file, the name of a shipped config, or a mapping, and `set` maps
dotted keys to values, as `--set` does.
"""

import json
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pandas as pd

from cgrs_cli.advice.advice import Advice
from cgrs_cli.advice.advisor import Advisor
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.data.load import load as load_dataset
from cgrs_cli.errors import CgrsError
from cgrs_cli.experiment import runner
from cgrs_cli.experiment.loading import choose_method, load_config

__all__ = ["Advice", "Advisor", "CgrsError", "Results", "fit", "load", "recommend", "run"]

Source = str | os.PathLike[str] | Mapping[str, Any]
Changes = Mapping[str, Any] | None


def load(config: Source, set: Changes = None) -> Interactions:
    """The config's dataset, downloaded and prepared if need be."""
    return load_dataset(load_config(config, set or {}).dataset)


def fit(config: Source, method: str | None = None, set: Changes = None) -> Advisor:
    """A fitted method, `blend` by default, to ask for recommendations."""
    advisor = _advisor(config, method, set)
    advisor.fit()
    return advisor


def recommend(
    config: Source,
    members: Iterable[object],
    method: str | None = None,
    top: int | None = None,
    epsilon: float | None = None,
    set: Changes = None,
) -> Advice:
    """What `cgrs recommend` gives."""
    return _advisor(config, method, set).recommend(members, top, epsilon)


def run(
    config: Source,
    out: str | os.PathLike[str] | None = None,
    jobs: int | None = None,
    export: bool = False,
    set: Changes = None,
) -> "Results":
    """What `cgrs run` does."""
    folder = None if out is None else Path(out)
    return Results(runner.run(load_config(config, set or {}), folder, jobs, export))


@dataclass(frozen=True)
class Results:
    """A results folder. Each table is read when it is asked for."""

    path: Path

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
    def manifest(self) -> dict[str, Any]:
        return json.loads(Path(self.path, "manifest.json").read_bytes())

    def _table(self, name: str) -> pd.DataFrame:
        text = dict.fromkeys(["dataset", "variant", "method", "group", "user"], str)
        return pd.read_csv(Path(self.path, name), converters=text)


def _advisor(config: Source, method: str | None, changes: Changes) -> Advisor:
    checked = load_config(config, changes or {})
    return Advisor(checked, choose_method(checked, method))
