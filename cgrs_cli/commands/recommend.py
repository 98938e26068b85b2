"""`cgrs recommend`."""

import click

from cgrs_cli.commands import options
from cgrs_cli.console import log


@click.command()
@click.argument("source", metavar="CONFIG")
@click.option("--members", required=True, metavar="ID,ID,...", help="The group's user ids.")
@click.option("--method", help="A label from the config, or a method's name.  [default: blend]")
@click.option(
    "--top", type=click.IntRange(1), help="Items to show.  [default: 10, or the whole set]"
)
@click.option(
    "--epsilon",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    help="Show the set that misses at most this share of the wanted items.",
)
@click.option("--format", "form", type=click.Choice(["table", "csv", "json"]), default="table")
@options.overrides
def recommend(
    source: str,
    members: str,
    method: str | None,
    top: int | None,
    epsilon: float | None,
    form: str,
    overrides: tuple[str, ...],
) -> None:
    """Recommend items to named members, each with a calibrated p-value."""
    from cgrs_cli.config.loading import choose_method, load_config

    config = load_config(source, overrides)
    chosen = choose_method(config, method)
    from cgrs_cli.serving.advisor import Advisor

    advice = Advisor(config, chosen).recommend(members, top, epsilon)
    click.echo(
        {"table": advice.__str__, "csv": advice.to_csv, "json": advice.to_json}[form](), nl=False
    )
    if form == "csv":
        log.info(f"{advice.dataset}: {advice.confidence}")
