"""The terminal: messages and progress bars on standard error, and plain tables."""

import logging
import re
import sys
from collections.abc import Container
from typing import Any

log = logging.getLogger("cgrs")
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def configure(quiet: bool = False) -> None:
    """Send messages to standard error. `quiet` keeps only warnings and errors."""
    log.handlers = [logging.StreamHandler(sys.stderr)]
    log.propagate = False
    log.setLevel(logging.WARNING if quiet else logging.INFO)


def progress(description: str, total: int | None, **options: Any) -> Any:
    """A tqdm bar that shows on a terminal and stays out of logs."""
    from tqdm import tqdm

    shown = sys.stderr.isatty() and log.isEnabledFor(logging.INFO)
    return tqdm(desc=description, total=total, disable=not shown, leave=False, **options)


def aligned(rows: list[list[str]], numbers: Container[int]) -> str:
    """A header and rows as plain text, with the columns `numbers` to the right and no empty one."""
    rows = [[_CONTROL.sub(" ", cell) for cell in row] for row in rows]
    columns = [
        [cell.rjust(width) if place in numbers else cell.ljust(width) for cell in column]
        for place, column in enumerate(zip(*rows, strict=True))
        if any(column[1:]) and (width := max(map(len, column)))
    ]
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
