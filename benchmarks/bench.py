"""What the parts of the benchmark share: the two versions of cgrs, the data, and the peers."""

import io
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import CGRS, Cost, cost, settings
from cgrs_cli.errors import CgrsError
from cgrs_cli.files import cache_folder

BASELINE = "81fba08"
"""The commit of release 0.2.0."""
HERE = Path(__file__).parent


class Version(NamedTuple):
    """The `cgrs` command, as an environment makes it."""

    environment: dict[str, str]
    groups: int
    """Of each size in the standard job."""

    def command(self, *words: str) -> Cost:
        return cost(CGRS, *words, environment=self.environment)

    def run(self, *changes: str, config: str = "ml100k", options: tuple[str, ...] = ()) -> Cost:
        """The standard job with some settings changed, or another config, into a new folder."""
        count = [f"groups.count={self.groups}"] if config == "ml100k" else []
        with tempfile.TemporaryDirectory() as out:
            return self.command("run", config, *settings(*count, *changes), *options, "--out", out)

    def job(self, data: str, *changes: str) -> Callable[[], Cost]:
        """`run`, ready to be timed: the data is prepared, and the kernels are compiled."""
        self.command("preprocess", "ml100k", *settings(data))
        self.run("dataset.name=demo", *changes, "groups.count=10", "groups.sizes=[2]")
        return partial(self.run, data, *changes)


class Bench(NamedTuple):
    peer: str
    """The Python that has grouprec and LensKit."""
    ml1m: str | None
    """A file to read in place of the ml-1m release."""
    large: str
    """The dataset of the parts on large data."""
    groups: int
    rounds: int
    """How often short jobs that are compared are run."""

    @property
    def ours(self) -> Version:
        return Version({}, self.groups)

    @property
    def baseline(self) -> Version:
        """It is kept in the user's cache folder, with its own kernels and prepared data."""
        folder = (cache_folder() or HERE) / f"baseline-{BASELINE}"
        if not folder.exists():
            command = ["git", "archive", "--format=zip", BASELINE, "cgrs_cli", "configs"]
            archive = subprocess.run(command, cwd=HERE.parent, capture_output=True)
            if archive.returncode:
                raise CgrsError(f"the baseline needs a git clone that has commit {BASELINE}")
            zipfile.ZipFile(io.BytesIO(archive.stdout)).extractall(folder)
        environment = {"PYTHONPATH": str(folder), "CGRS_DATA_DIR": str(folder / "datasets")}
        return Version(environment, self.groups)

    def data(self, dataset: str) -> str:
        """The setting that picks a dataset."""
        if dataset == "ml-1m" and self.ml1m:
            return f"dataset.path={Path(self.ml1m).absolute()}"
        return f"dataset.name={dataset}"

    def script(self, name: str, *arguments: object) -> Callable[[], Cost]:
        """One of the peers' scripts, ready to be timed: its libraries were imported once."""
        cost(self.peer, "-c", "import runpy, sys; runpy.run_path(sys.argv[1])", str(HERE / name))
        return partial(cost, self.peer, str(HERE / name), *map(str, arguments))


def write_input(kind: str, *arguments: object) -> None:
    """In a process of its own, since a child's peak memory is at least its parent's."""
    cost(sys.executable, "-m", "benchmarks.inputs", kind, *map(str, arguments))
