"""How the time of `cgrs run` grows with the data and the options."""

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

import cgrs_cli
from benchmarks.bench import HERE, Bench, Version, write_input
from benchmarks.timing import CGRS, Table, beside, cost, medians, settings, times

ALL_GUARANTEES = "guarantees=[coverage,member-coverage,hit,precision]"
_METHODS = "random association precedence item-knn ease blend"
_AGGREGATIONS = "least-misery most-pleasure multiplicative borda fairness gfar ep-fuzzda"
OPTIONS = [
    "statistics=precedence",
    *(f"top_factors={factors}" for factors in (3, 10, "all")),
    *(f"groups.kinds={kind}" for kind in ("similar", "divergent", "outlier")),
    "groups.sizes=50",
    *(f"methods={name}" for name in _METHODS.split()),
    *(f"methods=item-knn aggregate={name}" for name in _AGGREGATIONS.split()),
]
PROTOCOLS = {
    "An aggregation of one's own": ["aggregate=power_mean:power_mean"],
    "A metric of one's own": ["metrics=own_measures:novelty"],
    "A guarantee of one's own": ["guarantees=own_measures:two_hits"],
    "`overlap: none`": ["calibration.overlap=none"],
    "Twenty trials": [
        "methods.item-knn.tune={neighbours: [20, 100, 500], "
        "shrink: {low: 1, high: 1000, log: true}}"
    ],
    "Ten rounds of `balance`": ["aggregate=balance", "rounds={count: 10, length: 3}"],
    # Last, since a copy of 1M may have no times.
    "A walk of twelve cuts": ["split=walk-forward"],
}


def guarantees(bench: Bench) -> Table:
    """All four guarantees, beside `coverage` alone."""
    data = bench.data("ml-100k")
    for work, changes in (("Standard job", []), ("`blend`", ["methods=blend"])):
        jobs = bench.ours.job(data, *changes), bench.ours.job(data, *changes, ALL_GUARANTEES)
        one, four = medians(bench.rounds, *jobs)
        yield f"{work} with all four guarantees, ml-100k", four, f"{times(four, one)} of one: {one}"


def blend(bench: Bench) -> Table:
    """`blend` on the large data, beside release 0.2.0."""
    data = bench.data(bench.large)
    ours = bench.ours.job(data, "methods=blend")()
    yield f"`blend`, {bench.large}", ours, ""
    before = bench.baseline.job(data, "methods=blend")()
    yield "The same in 0.2.0", before, times(before, ours)


def similar(bench: Bench) -> Table:
    """Similar groups on the large data, beside the standard job."""
    yield from _pair(bench, "Standard job", [], "groups.kinds=similar")


def factors(bench: Bench) -> Table:
    """`grs` with 50 factors on the large data, beside one factor."""
    yield from _pair(bench, "`grs` alone", ["methods=grs"], "top_factors=50")


def sparse(bench: Bench) -> Table:
    """`item-knn` on sparse catalogues of 50,000 and 150,000 items."""
    with tempfile.TemporaryDirectory() as folder:
        paths = {items: Path(folder, f"shop-{items}.csv") for items in (50_000, 150_000)}
        for items, path in paths.items():
            write_input("sparse", path, items)
        for name, version in (("", bench.ours), (", in 0.2.0", bench.baseline)):
            version.environment["CGRS_DATA_DIR"] = folder
            less, more = (
                version.job(f"dataset.path={path}", "methods=item-knn")() for path in paths.values()
            )
            yield f"`item-knn`, 50,000 items{name}", less, ""
            yield f"Three times the users, items and ratings{name}", more, times(more, less)


def sizes(bench: Bench) -> Table:
    """The standard job on 1M and 32M, and with ten times the groups."""
    for dataset in ("ml-1m", "synthetic-32m"):
        yield f"Standard job, {dataset}", bench.ours.job(bench.data(dataset))(), ""
    for dataset in ("ml-100k", bench.large):
        data = bench.data(dataset)
        less, more = bench.ours.job(data)(), bench.ours.run(data, f"groups.count={bench.groups}0")
        yield f"Ten times the groups, {dataset}", more, times(more, less)


def waiting(bench: Bench) -> Table:
    """The runs that users wait for most, beside release 0.2.0. Each has run once before."""
    for config, *changes in (["ml100k", "methods=blend"], ["demo"], ["weeplaces"]):
        work = f"`{' '.join(['cgrs run', config, *settings(*changes)])}`"
        jobs = [partial(each.run, *changes, config=config) for each in (bench.ours, bench.baseline)]
        medians(1, *jobs)
        ours, before = medians(1 if config == "weeplaces" else bench.rounds, *jobs)
        yield work, ours, beside("0.2.0", before.seconds, ours.seconds)


def protocols(dataset: str, bench: Bench) -> Table:
    """Plug-ins, proofs, walks, tuning and rounds, beside a plain run of `item-knn`."""
    data, plain = bench.data(dataset), "methods=item-knn"
    path = filter(None, [os.environ.get("PYTHONPATH"), str(HERE.parent / "docs" / "examples")])
    ours = Version({"PYTHONPATH": os.pathsep.join(path)}, bench.groups)
    (usual,) = medians(bench.rounds, ours.job(data, plain))
    yield f"`item-knn`, {dataset}", usual, ""
    for work, changes in PROTOCOLS.items():
        own = ours.job(data, plain, *changes)()
        more = ours.run(data, plain, *changes, f"groups.count={bench.groups}0")
        yield work, own, f"{times(own, usual)}; ten times the groups: {more}"


def start(bench: Bench) -> Table:
    """Starting the command, and compiling after an install."""
    yield "`cgrs --help`", medians(9, partial(cost, CGRS, "--help"))[0], ""
    refused = partial(cost, CGRS, "run", "ml100k", *settings("seed=x"), status=2)
    yield "A config error", medians(9, refused)[0], ""
    data = bench.data("ml-100k")
    bench.ours.command("preprocess", "ml100k", *settings(data))
    with tempfile.TemporaryDirectory() as folder:
        package, uncompiled = Path(cgrs_cli.__file__).parent, shutil.ignore_patterns("*.kernel")
        shutil.copytree(package, Path(folder, package.name), ignore=uncompiled)
        shutil.copytree(HERE.parent / "configs", Path(folder, "configs"))
        places = dict.fromkeys(("PYTHONPATH", "NUMBA_CACHE_DIR", "XDG_CACHE_HOME"), folder)
        first, second = (Version(places, bench.groups).run(data) for _ in range(2))
    compiling = f"compiling adds {first.seconds - second.seconds:.1f} s"
    yield "First run after installing, ml-100k", first, compiling


def options(dataset: str | None, bench: Bench) -> Table:
    """The standard job with each of the other methods and options."""
    dataset = dataset or bench.large
    for changes in OPTIONS:
        yield f"{dataset}: `{changes}`", bench.ours.job(bench.data(dataset), *changes.split())(), ""


def _pair(bench: Bench, work: str, changes: list[str], extra: str) -> Table:
    data = bench.data(bench.large)
    less = bench.ours.job(data, *changes)()
    yield f"{work}, {bench.large}", less, ""
    more = bench.ours.job(data, *changes, extra)()
    yield f"The same with `{extra}`", more, times(more, less)
