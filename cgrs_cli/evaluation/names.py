"""The names under which lists are judged and stored. Light enough for any command to import."""

ALL = "all"
"""The slice of whole groups, and the size of listed groups when they are pooled."""
PAPER, COVERAGE = "paper", "coverage"
SETS = {COVERAGE: "calibrated", PAPER: "paper"}
"""The `sets` of validity.csv. The paper's are made from p-values, with no calibration."""
_OF_SETS = {"loss": "miss_rate", "length": "set_size"}


def group_column(guarantee: str, field: str, epsilon: float) -> str:
    """The column of per_group.csv with a guarantee's `loss`, `length` or `found`.

    >>> group_column("hit", "length", 0.1), group_column("coverage", "length", 0.1)
    ('hit.length@0.1', 'calibrated_set_size@0.1')
    """
    if guarantee in SETS and field in _OF_SETS:
        return f"{SETS[guarantee]}_{_OF_SETS[field]}@{epsilon}"
    return f"{guarantee}.{field}@{epsilon}"
