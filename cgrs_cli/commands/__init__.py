"""The `cgrs` command. Each subcommand imports what it computes with only when it runs."""

import atexit
import gc
import os
from typing import Any

import click

from cgrs_cli import __version__, console
from cgrs_cli.commands.download import download
from cgrs_cli.commands.failures import reporting
from cgrs_cli.commands.preprocess import preprocess
from cgrs_cli.commands.recommend import recommend
from cgrs_cli.commands.report import report
from cgrs_cli.commands.run import run
from cgrs_cli.commands.split import split
from cgrs_cli.commands.status import status
from cgrs_cli.compute.system_calls import reuse_freed_arrays, with_room
from cgrs_cli.files import cache_folder


class _Commands(click.Group):
    def main(self, *arguments: Any, **options: Any) -> Any:
        with console.safe_output():
            return with_room(super().main, *arguments, **options)

    def invoke(self, ctx: click.Context) -> Any:
        console.configure()
        with reporting():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="cgrs")
def main() -> None:
    """Experiments with the Conformal Group Recommender System.

    Start with `cgrs run demo`, then `cgrs report results/demo`.
    """
    # The libraries make many objects and little garbage: look for it rarely, and not at exit.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    reuse_freed_arrays()
    # BLAS is held to one thread in any case. Told so now, it starts no others to spin idly.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # With no home to write to, Matplotlib would warn, and list the fonts again in every process.
    if not os.access(os.path.expanduser("~"), os.W_OK) and (own := cache_folder()):  # noqa: PTH111
        os.environ.setdefault("MPLCONFIGDIR", str(own / "matplotlib"))


for command in (download, preprocess, split, run, status, report, recommend):
    main.add_command(command)
