"""`cgrs status`."""

from pathlib import Path

import click

from cgrs_cli.commands.failures import for_each
from cgrs_cli.results.schema import LISTING, MANIFEST, WORK


@click.command()
@click.argument(
    "folders", metavar="RESULTS_DIR...", nargs=-1, required=True, type=click.Path(path_type=Path)
)
def status(folders: tuple[Path, ...]) -> None:
    """Say whether runs are finished, running, stopped or failed, and how far they have come.

    A folder of results folders, such as results, stands for them all.
    """
    from cgrs_cli.results import status

    runs = [run for folder in folders for run in _runs_in(folder)]
    for_each(runs or folders, lambda run: click.echo(f"{run}: {status.status(run)}"))


def _runs_in(folder: Path) -> list[Path]:
    if _has_a_run(folder):
        return [folder]
    if (folder / LISTING).exists():  # `results/*` also names the report that was made of them.
        return []
    return sorted(filter(_has_a_run, folder.glob("*/"))) or [folder]


def _has_a_run(folder: Path) -> bool:
    return (folder / MANIFEST).exists() or (folder / WORK).exists()
