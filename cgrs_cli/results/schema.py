"""What the writer of a results folder and its readers must agree on."""

FORMAT = 3
"""`upgrade.py` says what the earlier ones lack."""
MANIFEST = "manifest.json"
WORK = ".cgrs"
"""In a results folder: its lock, and any unfinished work."""
LISTING = ".cgrs-files"
"""In a report's folder: the files that the report wrote."""

CELL = ["dataset", "variant", "method", "kind", "size"]
_INTERVAL = ["ci_low", "ci_high", "interval"]

COLUMNS = {
    "per_group.csv": ["variant", "repeat", "method", "kind", "size", "group"],
    "summary.csv": [*CELL, "metric", "mean", *_INTERVAL, "groups"],
    "validity.csv": [
        *(*CELL, "sets", "epsilon", "miss_rate", *_INTERVAL, "set_size"),
        *("miss_rate_half_0", "miss_rate_half_1", "set_size_ci_low", "set_size_ci_high"),
        "candidates",
    ],
    "guarantees.csv": [
        *(*CELL, "guarantee", "epsilon", "slice", "loss", *_INTERVAL),
        *("length", "found", "answered", "basis", "length_ci_low", "length_ci_high"),
        *("length_slope", "found_slope"),
    ],
    "groups.csv": ["variant", "repeat", "kind", "size", "group", "user"],
    "by_size.csv": [*CELL, "metric", "mean", *_INTERVAL, "groups"],
    "timeline.csv": [*CELL, "guarantee", "epsilon", "cut", "time", "loss", "length", "users"],
    "rounds.csv": [*CELL, "round", "metric", "mean", "ci_low", "ci_high"],
    "trials.csv": ["variant", "repeat", "method", "trial", "options", "value"],
}
"""Of each table. In per_group.csv, a column for each metric and guarantee follows."""
BY_SIZE, TIMELINE, ROUNDS, TRIALS = "by_size.csv", "timeline.csv", "rounds.csv", "trials.csv"
OPTIONAL = BY_SIZE, TIMELINE, ROUNDS, TRIALS
"""Only listed groups, a walk through time, `rounds`, and a run that tunes have these."""
TEXT_COLUMNS = (
    *("dataset", "variant", "method", "kind", "group", "user", "metric", "guarantee"),
    *("sets", "slice", "interval", "basis", "options"),
)
"""Some of these hold users' own text, which must not be read as numbers."""

BY_MEMBERS = "members"
"""The `interval` that `evaluation/intervals.py` gives."""
