"""The errors that users see: one message that names the cause, and no traceback."""

from collections.abc import Iterable
from difflib import get_close_matches


class CgrsError(Exception):
    """The work cannot be done, for a reason that the user can mend. Exit status 1."""


class UsageError(CgrsError):
    """The command line or the config is wrong. Exit status 2."""


def suggest(word: str, choices: Iterable[str]) -> str:
    """Point a misspelt word to the nearest right one, or list them all.

    >>> suggest("sizs", ["sizes", "count"])
    "did you mean 'sizes'?"
    """
    choices = list(choices)
    nearest = get_close_matches(word.lower(), choices, n=1)
    return f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"
