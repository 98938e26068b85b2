"""The CSV files of a results folder, checked before they are believed."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import csv

from cgrs_cli.report.results.manifest import Manifest, damaged
from cgrs_cli.results.checksums import verified
from cgrs_cli.results.schema import CELL, COLUMNS

KEYS = CELL[1:]
"""Variant, method, kind and size."""
_TEXTS = {*CELL, "repeat", "group", "metric", "sets", "guarantee", "slice", "interval"}


def read_csv(folder: Path, manifest: Manifest, name: str, more: Sequence[str] = ()) -> pd.DataFrame:
    """The columns that the schema gives the file, and the `more` that may follow them."""
    path, columns = verified(folder, name, manifest.checksums), [*COLUMNS[name], *more]
    types = {column: pa.string() if column in _TEXTS else pa.float64() for column in columns}
    options = csv.ConvertOptions(column_types=types, include_columns=columns)
    try:
        with csv.open_csv(path, convert_options=options) as batches:
            return batches.read_pandas()
    except (pa.ArrowInvalid, pa.ArrowKeyError) as error:
        raise damaged(path, error) from error


def check_format_1(
    folder: Path, manifest: Manifest, summary: pd.DataFrame, validity: pd.DataFrame
) -> None:
    """Format 1 has no checksums, so its rows are counted against the config.

    A kind and size with no group has no rows. Every other has each metric of each method.
    """
    cells = summary[["variant", "kind", "size"]].drop_duplicates().to_numpy().tolist()
    expected = [
        ((name, method.label, kind, size), len(variant.config.epsilons), method.name == "cgrs")
        for variant in manifest.variants
        for name, kind, size in cells
        if name == variant.name
        for method in variant.config.methods
    ]
    metrics = summary["metric"].nunique()
    if summary.groupby(KEYS).size().to_dict() != {key: metrics for key, _, _ in expected}:
        raise damaged(folder / "summary.csv", "its rows are not those that manifest.json describes")
    rows = {key: epsilons * (1 + has_p_values) for key, epsilons, has_p_values in expected}
    if validity.groupby(KEYS).size().to_dict() != rows:
        raise damaged(folder / "validity.csv", "its rows are not those that summary.csv calls for")
