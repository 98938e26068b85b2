"""How commands fail: one message, and an exit status that tells."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

import click

from cgrs_cli.errors import CgrsError, UsageError

Job = TypeVar("Job")
_LONGEST_MESSAGE = 1_200


@contextmanager
def reporting() -> Iterator[None]:
    """Turn what a user can mend into a message and an exit status."""
    try:
        yield
    except (CgrsError, OSError, MemoryError) as error:
        cause = "out of memory" if isinstance(error, MemoryError) else error
        click.echo(f"Error: {_shortened(str(cause))}", err=True)
        raise click.exceptions.Exit(2 if isinstance(error, UsageError) else 1) from error


def _shortened(message: str) -> str:
    """A message may quote a value of any length."""
    keep = _LONGEST_MESSAGE // 2
    return message if len(message) <= 2 * keep else f"{message[:keep]} … {message[-keep:]}"


def attempt_each(jobs: Iterable[Job], work: Callable[[Job], None]) -> int:
    """Do every job even if some fail, and return the worst exit status."""
    status = 0
    for job in jobs:
        try:
            with reporting():
                work(job)
        except click.exceptions.Exit as failure:
            status = max(status, failure.exit_code)
    return status


def for_each(jobs: Iterable[Job], work: Callable[[Job], None]) -> None:
    """Do every job even if some fail, then exit with the worst status."""
    if status := attempt_each(jobs, work):
        raise click.exceptions.Exit(status)
