"""The parts of the benchmark. Each yields rows of a table: the work, its cost, and a comparison."""

import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from benchmarks.timing import CGRS, Cost, cost, medians, run, settings
from cgrs_cli.data.location import data_folder

Row = tuple[str, Cost | str, str]

OPTIONS = [
    "statistics=precedence",
    *(f"top_factors={factors}" for factors in (3, 10, "all")),
    *(f"groups.kinds={kind}" for kind in ("similar", "divergent", "outlier")),
    "groups.sizes=50",
    *(
        f"methods={name}"
        for name in ("random", "association", "precedence", "item-knn", "ease", "blend")
    ),
    *(
        f"methods=item-knn aggregate={name}"
        for name in (
            "least-misery",
            "most-pleasure",
            "multiplicative",
            "borda",
            "fairness",
            "gfar",
            "ep-fuzzda",
        )
    ),
]


class Bench(NamedTuple):
    peer: str
    """The Python that has LensKit."""
    ml1m: str | None
    """A file to read in place of the ml-1m release."""

    def prepared(self, dataset: str) -> list[str]:
        """The settings that pick a dataset, once it is prepared and the kernels are compiled."""
        path = [f"dataset.path={self.ml1m}"] if dataset == "ml-1m" and self.ml1m else []
        chosen = settings(f"dataset.name={dataset}", *path)
        cost(CGRS, "preprocess", "ml100k", *chosen)
        run(*settings("dataset.name=demo", "groups.count=10"))
        return chosen


def standard(bench: Bench) -> Iterator[Row]:
    data = bench.prepared("ml-100k")
    script, ratings = (
        Path(__file__).with_name("lenskit_peer.py"),
        data_folder() / "ml-100k" / "u.data",
    )
    peer = partial(cost, bench.peer, str(script), str(ratings))
    knn = partial(run, *data, *settings("methods=item-knn"))
    ours, one, plain, cached = medians(
        5, partial(run, *data), knn, partial(peer, "plain"), partial(peer, "cached")
    )
    for work, job in (("Standard job, 100K", ours), ("The same with `item-knn` alone", one)):
        scripts = ("LensKit", plain), ("LensKit with scores cached", cached)
        yield (
            work,
            job,
            "; ".join(_beside(name, other.seconds, job.seconds) for name, other in scripts),
        )
    kernel, numpy = _p_values("ml-100k", 1)
    yield "p-values alone, 100K", f"{kernel:.2f} s", _beside("NumPy", numpy, kernel)
    more = run(*data, *settings("groups.count=5000"))
    yield "Ten times the groups, 100K", more, f"{more.seconds / ours.seconds:.1f}x the time"
    yield "Standard job, 1M", medians(3, partial(run, *bench.prepared("ml-1m")))[0], ""


def large(bench: Bench) -> Iterator[Row]:
    data = bench.prepared("synthetic-25m")
    ours, numpy = run(*data), _p_values("synthetic-25m", 19)[1]
    yield (
        "Standard job, synthetic 25M",
        ours,
        _beside("NumPy's p-values alone", numpy, ours.seconds),
    )
    more = run(*data, *settings("groups.count=5000"))
    yield (
        "Ten times the groups, synthetic 25M",
        more,
        f"{more.seconds / ours.seconds:.1f}x the time",
    )
    yield "Standard job, synthetic 32M", run(*bench.prepared("synthetic-32m")), ""


def reading(bench: Bench) -> Iterator[Row]:
    def prepare(path: Path) -> Cost:
        with tempfile.TemporaryDirectory() as empty:
            return cost(
                CGRS,
                "preprocess",
                "demo",
                *settings(f"dataset.path={path}"),
                environment={"CGRS_DATA_DIR": empty},
            )

    with tempfile.TemporaryDirectory() as folder:
        cost(sys.executable, "-m", "benchmarks.ratings_files", folder)
        # pandas has become much faster at this, so the peer's older one is timed too.
        for name, separator, rounds, pythons in (
            ("ratings.csv", ",", 5, [sys.executable, bench.peer]),
            ("ratings.dat", "::", 1, [sys.executable]),
        ):
            path = Path(folder, name)
            code = "import pandas, sys; pandas.read_csv(sys.argv[1], sep=sys.argv[2])"
            readers = [
                partial(cost, python, "-c", code, str(path), separator) for python in pythons
            ]
            ours, *theirs = medians(rounds, partial(prepare, path), *readers)
            comparisons = [
                _beside(
                    f"pandas {_pandas_version(python)} reading alone", other.seconds, ours.seconds
                )
                for python, other in zip(pythons, theirs, strict=True)
            ]
            yield (
                f"`preprocess`, 25M synthetic rows with `{separator}`",
                ours,
                "; ".join(comparisons),
            )


def start(bench: Bench) -> Iterator[Row]:
    data = bench.prepared("ml-100k")
    yield "`cgrs --help`", medians(9, partial(cost, CGRS, "--help"))[0], ""
    refused = partial(cost, CGRS, "run", "ml100k", *settings("seed=x"), status=2)
    yield "A config error", medians(9, refused)[0], ""
    with tempfile.TemporaryDirectory() as empty:
        first, second = (run(*data, NUMBA_CACHE_DIR=empty) for _ in range(2))
    yield (
        "First run after installing, 100K",
        first,
        f"compiling adds {first.seconds - second.seconds:.1f} s",
    )


def options(dataset: str, bench: Bench) -> Iterator[Row]:
    data = bench.prepared(dataset)
    for changes in OPTIONS:
        warm = settings("dataset.name=demo", "groups.count=10", *changes.split())
        run(*warm)
        yield f"{dataset}: `{changes}`", run(*data, *settings(*changes.split())), ""
    with tempfile.TemporaryDirectory() as out:
        yield (
            f"{dataset}: `--export`",
            cost(CGRS, "run", "ml100k", *data, "--export", "--out", out),
            "",
        )
        yield f"{dataset}: `report`", cost(CGRS, "report", out), ""
    ask = partial(cost, CGRS, "recommend", "ml100k", *data, "--members", "1,2,3")
    ask()
    yield f"{dataset}: `recommend`, fitted", medians(3, ask)[0], ""


PARTS: dict[str, Callable[[Bench], Iterator[Row]]] = {
    "standard": standard,
    "start": start,
    "reading": reading,
    "large": large,
    "options": partial(options, "ml-100k"),
    "options-large": partial(options, "synthetic-25m"),
}


def _p_values(dataset: str, step: int) -> list[float]:
    command = [sys.executable, "-m", "benchmarks.p_values", dataset, str(step)]
    return [float(word) for word in subprocess.check_output(command).split()]


def _beside(name: str, theirs: float, ours: float) -> str:
    return f"{name} {theirs:.1f} s: {theirs / ours:.1f}x"


def _pandas_version(python: str) -> str:
    code = "import pandas; print(pandas.__version__)"
    return subprocess.check_output([python, "-c", code], text=True).strip()
