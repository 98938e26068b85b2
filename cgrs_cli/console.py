"""The terminal: messages and progress bars on standard error, and plain tables."""

import logging
import sys
from typing import Any

log = logging.getLogger("cgrs")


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


def aligned(rows: list[list[str]], text_columns: int) -> str:
    """A header and rows as plain text: text to the left, numbers to the right, no empty column."""
    columns = [
        [cell.ljust(width) if place < text_columns else cell.rjust(width) for cell in column]
        for place, column in enumerate(zip(*rows, strict=True))
        if any(column[1:]) and (width := max(map(len, column)))
    ]
    return "\n".join("  ".join(line).rstrip() for line in zip(*columns, strict=True))
