"""Print the benchmark as a Markdown table."""

import click

from benchmarks.parts import PARTS, Bench
from cgrs_cli.commands.failures import for_each


@click.command()
@click.argument("parts", nargs=-1, type=click.Choice(list(PARTS)))
@click.option("--peer", required=True, help="The Python of an environment that has LensKit.")
@click.option("--ml1m", help="A ratings file to read in place of the ml-1m release.")
def main(parts: tuple[str, ...], peer: str, ml1m: str | None) -> None:
    """Run PARTS of the benchmark: by default, all but the long options-large."""
    click.echo("| Work | cgrs | Comparison |\n|---|---|---|")

    def measure(part: str) -> None:
        for row in PARTS[part](Bench(peer, ml1m)):
            click.echo(f"| {' | '.join(map(str, row))} |")

    for_each(parts or [name for name in PARTS if name != "options-large"], measure)


main()
