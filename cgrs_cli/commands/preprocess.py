"""`cgrs preprocess`."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from cgrs_cli.commands import options
from cgrs_cli.commands.failures import for_each

if TYPE_CHECKING:
    from cgrs_cli.data.interactions import Interactions


@click.command()
@click.argument("sources", metavar="CONFIG...", nargs=-1, required=True)
@options.overrides
def preprocess(sources: tuple[str, ...], overrides: tuple[str, ...]) -> None:
    """Read, filter and cache the data of configs, describe it, and audit its listed groups."""
    from cgrs_cli.config.loading import load_config

    def prepare(source: str) -> None:
        config = load_config(source, overrides)
        from cgrs_cli.data.load import load

        click.echo("\n".join(_describe(load(config.dataset, config.groups, tell_reading=False))))

    for_each(sources, prepare)


def _describe(data: "Interactions") -> Iterator[str]:
    found = data.description
    dropped = [f"{rows:,} ({reason})" for reason, rows in found.dropped.items() if rows]
    times = "dates" if found.dated else "only an order"
    yield found.name
    yield f"  users    {found.users:,}"
    yield f"  items    {found.items:,}"
    yield f"  ratings  {found.ratings:,}"
    yield f"  density  {found.density:.3%}"
    yield f"  times    {times if found.timed else 'none usable'}"
    yield f"  dropped  {', '.join(dropped) or 'nothing'}"
    if found.reading:
        yield f"  read     {found.reading}"
    if data.unread_times:
        yield data.unread_times
    if data.groups is not None:
        width = max(map(len, data.groups.audit))
        yield "Audit of the groups"
        yield from (f"  {what:<{width}}  {count:>9,}" for what, count in data.groups.audit.items())
        yield from data.groups.notes
