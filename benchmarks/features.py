"""The other commands and kinds of experiment, each as a user would run it."""

import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.bench import Bench, Version, write_input
from benchmarks.scaling import ALL_GUARANTEES
from benchmarks.timing import Cost, Table, cost, settings

_ASKED_GROUPS = 1000
_THROUGH_THE_API = """
import sys
from cgrs_cli import api
advisor = api.fit("ml100k", set=dict([sys.argv[1].split("=", 1)]))
for members in open(sys.argv[2]).read().split()[1:]:
    advisor.recommend(members.split(","), promise="hit")
"""


def features(dataset: str | None, bench: Bench) -> Table:
    """Guarantees, ratings, outside scores, the report and `recommend`."""
    dataset = dataset or bench.large
    with tempfile.TemporaryDirectory() as folder:
        for steps in (_experiments, _outside_scores, _recommending):
            for work, found, comparison in steps(bench, bench.data(dataset), Path(folder)):
                yield f"{dataset}: {work}", found, comparison


def real_groups(bench: Bench) -> Table:
    """The shipped configs of groups with their own histories."""
    for name in ("mafengwo", "camra2011", "weeplaces"):
        yield f"`cgrs run {name}`", _second(partial(bench.ours.run, config=name)), ""


def _experiments(bench: Bench, data: str, folder: Path) -> Table:
    for changes in (
        "calibration.by=[popularity,activity]",
        "calibration.delta=0.1",
        "ratings.like=4 ratings.dislike=2 relevance=no-misery",
    ):
        yield f"`{changes}`", bench.ours.job(data, *changes.split())(), ""
    bench.ours.job(data, ALL_GUARANTEES)
    out, chosen = str(folder / "results"), (data, ALL_GUARANTEES, f"groups.count={bench.groups}")
    exporting = bench.ours.command("run", "ml100k", *settings(*chosen), "--export", "--out", out)
    yield "all four guarantees, with `--export`", exporting, ""
    yield "`report` of those results", bench.ours.command("report", out), ""


def _outside_scores(bench: Bench, data: str, folder: Path) -> Table:
    splits = folder / "splits"
    yield "`split`", bench.ours.command("split", "ml100k", *settings(data), f"--out={splits}"), ""
    write_input("factors", splits)
    method = f"methods=[{{name: scores, path: '{splits}', file: model.npz}}]"
    yield "`scores` from 64 factors", _second(partial(bench.ours.run, data, method)), ""


def _recommending(bench: Bench, data: str, folder: Path) -> Table:
    """In a data folder that has no fitted model yet."""
    ours = Version({"CGRS_DATA_DIR": str(folder / "datasets")}, bench.groups)
    ours.command("recommend", "demo", "--members=1,2,3", "--promise=hit")
    ours.command("preprocess", "ml100k", *settings(data))
    ask = partial(ours.command, "recommend", "ml100k", *settings(data), "--promise=hit")
    yield "first `recommend --promise hit`", ask("--members=1,2,3"), ""
    yield "the same for a group of another size", ask("--members=4,5,6,7"), ""
    yield "the same for a kind of group that is calibrated", ask("--members=1,2,3"), ""
    yield "the same with a guest", ask("--members=4,5", "--guest=1; 2; 3"), ""

    write_input("groups", groups := folder / "groups.csv", data, _ASKED_GROUPS)
    first, again = (ask(f"--groups={groups}", "--format=csv") for _ in range(2))
    yield f"`recommend --groups`, {_ASKED_GROUPS:,} groups", again, f"the first time: {first}"
    script = sys.executable, "-c", _THROUGH_THE_API, data, str(groups)
    yield "the same, one by one through the API", cost(*script, environment=ours.environment), ""


def _second(job: Callable[[], Cost]) -> Cost:
    """The first run prepares the data, compiles and calibrates."""
    job()
    return job()
