"""Messages and progress bars, all on standard error."""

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
