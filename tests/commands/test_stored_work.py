"""Work is reused only if it is sound and still the work asked for, and is never done twice."""

import json
import shutil
from pathlib import Path

import pytest

from cgrs_cli import api, fingerprints
from cgrs_cli.experiment import runner, workspace
from cgrs_cli.recommenders.paper import statistics
from tests.commands.folders import TINY, contents

DAMAGE = {
    "cut": lambda data: data[: len(data) // 2],
    "zeroed": lambda data: data[: len(data) // 2].ljust(len(data) - 200, b"\0") + data[-200:],
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_damaged_checkpoints_are_made_again(cgrs, monkeypatch, damage):
    cgrs(f"run {TINY} --out unbroken")
    with monkeypatch.context() as patch:
        patch.setattr(runner, "_publish", lambda *_: Path("nowhere").read_bytes())
        assert cgrs(f"run {TINY} --out out").exit_code == 1
    for path in Path("out/.cgrs").glob("*.npz"):
        path.write_bytes(DAMAGE[damage](path.read_bytes()))
    assert "is damaged, so that work is done again" in cgrs(f"run {TINY} --out out").stderr
    assert contents("out") == contents("unbroken")


@pytest.mark.parametrize("name", ["per_group.csv", "export/popular.trec"])
def test_a_damaged_result_is_named_kept_aside_and_made_again(cgrs, name):
    cgrs(f"run {TINY} --export --out out")
    path = Path("out", name)
    sound = path.read_bytes()
    path.write_bytes(DAMAGE["cut"](sound))
    assert f"{path} is missing or has changed" in cgrs(f"run {TINY} --export --out out").stderr
    (aside,) = Path("out/earlier").glob(f"*/{name}")
    assert (path.read_bytes(), aside.read_bytes()) == (sound, DAMAGE["cut"](sound))


def test_the_api_does_not_read_a_damaged_table(cgrs):
    cgrs(f"run {TINY} --out out")
    Path("out/groups.csv").write_text("variant\n")
    with pytest.raises(api.CgrsError, match="has changed since its run wrote it"):
        api.Results("out").groups  # noqa: B018


def test_a_damaged_manifest_is_named_and_nothing_is_overwritten(cgrs):
    cgrs(f"run {TINY} --out out")
    Path("out/manifest.json").write_text("{")
    for line in (f"run {TINY} --out out", "status out"):
        assert "manifest.json is damaged" in cgrs(line).stderr


def test_the_fingerprint_covers_the_libraries_and_all_code_that_computes(tmp_path, monkeypatch):
    package = tmp_path / "package"
    shutil.copytree(Path(fingerprints.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(fingerprints, "__file__", str(package / "fingerprints.py"))
    checksum = fingerprints.code_checksum.__wrapped__
    for part in ("experiment", "serving", "data", "recommenders/outside", "report"):
        before = checksum()
        (package / part / "__init__.py").write_text("# edited")
        assert (checksum() == before) == (part == "report")
    monkeypatch.setattr(fingerprints.metadata, "version", lambda name: "0")
    assert checksum() != before


def test_the_recorded_command_makes_the_same_folder_again(cgrs):
    cgrs(f"run {TINY} --export --export-depth 7 --out 'my runs'")
    first = json.loads(Path("my runs/manifest.json").read_text())
    shutil.rmtree("my runs")
    cgrs(first["command"].removeprefix("cgrs "))
    assert json.loads(Path("my runs/manifest.json").read_text())["checksums"] == first["checksums"]


def test_a_sweep_builds_each_kind_of_counts_once_a_split(cgrs, monkeypatch):
    built, count = [], statistics._count
    monkeypatch.setattr(
        statistics, "_count", lambda *given: built.append(given[1]) or count(*given)
    )
    small = "--set dataset=demo --set groups.sizes=2 --set groups.count=10 --set repeats=2"
    methods = "--set methods=[association,precedence,popular,cgrs]"
    assert cgrs(f"run studies/tuning-factors {small} {methods}").exit_code == 0
    assert built == ["association", "precedence"] * 2


@pytest.mark.parametrize(("repeats", "points", "loads"), [(1000, 1000, 0), (100, 100, 38)])
def test_too_many_tasks_are_refused_before_the_rest_is_loaded(
    cgrs, demo, monkeypatch, repeats, points, loads
):
    loaded = []
    monkeypatch.setattr(workspace, "load", lambda *given: loaded.append(given) or demo)
    sweep = {"dataset.min_item_users": list(range(1, points + 1))}
    Path("c.yaml").write_text(json.dumps({"dataset": "demo", "repeats": repeats, "sweep": sweep}))
    result = cgrs("run c.yaml --dry-run")
    assert (result.exit_code, "limit of 100,000 tasks" in result.stderr) == (2, True)
    assert len(loaded) == loads
