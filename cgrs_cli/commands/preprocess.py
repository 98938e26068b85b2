"""`cgrs preprocess`."""

import click

from cgrs_cli.commands import options
from cgrs_cli.commands.failures import for_each


@click.command()
@click.argument("sources", metavar="CONFIG...", nargs=-1, required=True)
@options.overrides
def preprocess(sources: tuple[str, ...], overrides: tuple[str, ...]) -> None:
    """Read, filter and cache the data of configs, and describe it."""
    from cgrs_cli.config.loading import load_config

    def prepare(source: str) -> None:
        config = load_config(source, overrides)
        from cgrs_cli.data.load import load

        found = load(config.dataset).description
        dropped = [f"{rows:,} ({reason})" for reason, rows in found.dropped.items() if rows]
        click.echo(
            f"{found.name}\n"
            f"  users    {found.users:,}\n"
            f"  items    {found.items:,}\n"
            f"  ratings  {found.ratings:,}\n"
            f"  density  {found.density:.3%}\n"
            f"  times    {'yes' if found.timed else 'none usable'}\n"
            f"  dropped  {', '.join(dropped) or 'nothing'}"
        )

    for_each(sources, prepare)
