"""The words in which a report speaks of each guarantee."""

from typing import NamedTuple

PAPER = "paper"
"""Stands beside the guarantees for the paper's sets, which `cgrs` makes from its p-values."""
DELTA = 0.1
"""The δ of `precision`, where a config gives none."""


class Promise(NamedTuple):
    title: str
    meaning: str
    """`share` is 1 − ε as a percentage."""
    loss: str
    """What is bounded by ε."""
    files: tuple[str, str]
    """The names of the files that show its loss, and its first measure."""
    measures: dict[str, str]
    """Columns of guarantees.csv that tell how useful the lists are, with their titles."""


PROMISES = {
    "coverage": Promise(
        "Coverage",
        "a set holds {share} of the group's relevant items.",
        "Miss rate",
        ("miss rate", "set size"),
        {"length": "Set size"},
    ),
    "member-coverage": Promise(
        "Member coverage",
        "a set holds {share} of the items of the group's worst-served member.",
        "Worst member's miss rate",
        ("member coverage miss rate", "member coverage set size"),
        {"length": "Set size"},
    ),
    "hit": Promise(
        "Hit",
        "each member has a {share} chance to find one of their own items in the list.",
        "Share with no hit",
        ("hit loss", "hit length"),
        {"length": "List length"},
    ),
    "precision": Promise(
        "Precision",
        "where a list is shown, {share} of it is relevant. A group may get no list.",
        "Share not relevant",
        ("precision loss", "precision found"),
        {
            "found": "Relevant items found",
            "answered": "Share of groups with a list",
            "length": "List length",
        },
    ),
}
SIGNS = {"length": -1, "found": 1, "answered": 1}
"""Of each measure: 1 if higher is better, and −1 if lower is."""


def stratum(name: str) -> str:
    """
    >>> stratum("popularity=tail"), stratum("all")
    ('popularity', 'all')
    """
    return name.partition("=")[0]
