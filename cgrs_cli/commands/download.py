"""`cgrs download`: fetch published datasets into the data folder."""

from pathlib import Path

import click

from cgrs_cli.commands.failures import for_each
from cgrs_cli.errors import UsageError


@click.command()
@click.argument("names", metavar="DATASET...", nargs=-1)
@click.option(
    "--from",
    "source",
    metavar="ARCHIVE_OR_FOLDER",
    type=click.Path(exists=True, path_type=Path),
    help="Take the data from an archive, an unpacked dataset or a folder of either.",
)
@click.option("--list", "listing", is_flag=True, help="List the datasets and their terms.")
def download(names: tuple[str, ...], source: Path | None, listing: bool) -> None:
    """Download datasets and verify their checksums.

    They go to ./datasets, or to CGRS_DATA_DIR. CGRS_MIRROR, a URL or a folder, replaces their host.
    """
    from cgrs_cli.data import catalogue, releases

    try:
        datasets = [catalogue.find(name) for name in names]
    except ValueError as error:
        raise UsageError(str(error)) from None

    def show(dataset: catalogue.Dataset) -> None:
        state, terms = "built in", "invented data"
        if isinstance(dataset, catalogue.Download):
            state, terms = "downloaded" if releases.is_present(dataset) else "-", dataset.terms
        click.echo(f"{dataset.name:<17}{dataset.ratings:>11,} ratings  {state:<10}  {terms}")

    def fetch(dataset: catalogue.Dataset) -> None:
        if isinstance(dataset, catalogue.Download):
            releases.install(dataset, source)
            click.echo(f"{dataset.name} is in {releases.home(dataset)}")
        else:
            click.echo(f"{dataset.name} needs no download: it is generated on first use")

    if listing:
        for_each(datasets or catalogue.CATALOGUE.values(), show)
    elif datasets:
        for_each(datasets, fetch)
    else:
        raise UsageError("name a dataset, such as ml-100k; `cgrs download --list` shows them all")
