"""What a report says of the data and the split must be true, for real runs and stored ones."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cgrs_cli import api
from cgrs_cli.report.contents import build_report
from cgrs_cli.report.render import documents
from tests.report.made_up import method
from tests.report.picking import named, study, study_of, texts, verdict

FORMAT_1 = Path(__file__).parents[1] / "results/format-1/small"


@pytest.mark.parametrize(
    ("dataset", "split", "provisional", "shown"),
    [
        ({}, {}, False, "split.kind=random"),
        ({}, {"kind": "global-time"}, True, "split.kind=global-time"),
        ({"test": "test.csv"}, {}, True, "split=test file, relevance"),
        ({"test": "test.csv"}, {"validation": 0.2}, False, "split=test file, split.kind=random"),
    ],
)
def test_format_1_is_provisional_where_its_repeats_share_a_split(
    tmp_path, dataset, split, provisional, shown
):
    path = shutil.copytree(FORMAT_1, tmp_path / "copy")
    manifest = json.loads((path / "manifest.json").read_bytes())
    manifest["variants"][0]["config"]["dataset"] |= dataset
    manifest["variants"][0]["config"]["split"] |= split
    (path / "manifest.json").write_text(json.dumps(manifest))
    section = study(path)
    assert verdict(section, "than grs").provisional == provisional
    assert shown in section.remarks[0]


@pytest.mark.parametrize(("step", "provisional"), [("null", True), ("0.05", False)])
def test_repeats_of_one_moment_stay_provisional(run_demo, step, provisional):
    path = run_demo(
        f"split={{kind: global-time, step: {step}}}", "repeats=2", "methods=[cgrs, grs]"
    )
    report = build_report([path])
    assert verdict(report.studies[0], "than grs").provisional == provisional
    assert ("split.step" in report.caveats[-1]) == provisional


def test_the_page_says_how_an_own_file_was_read(folder):
    path = folder(method("grs"))
    manifest = json.loads((path / "manifest.json").read_bytes())
    manifest["variants"][0]["data"] |= {"reading": "a.csv was read <so>.", "dropped": {"no id": 7}}
    (path / "manifest.json").write_text(json.dumps(manifest))
    report = build_report([path])
    page = documents.page(report, {chart.name: b"" for chart in report.charts})
    assert ("a.csv was read &lt;so&gt;." in page, "no id: 7" in page) == (True, True)


def test_exposure_has_no_test_within_one_split_and_popularity_no_best(demo):
    rows = dict(named(study(demo).tables, "metrics").rows)
    assert {(cell.margin, cell.mark) for cell in rows["Catalogue coverage@10"]} == {("", "")}
    assert {(cell.best, cell.mark) for cell in rows["Mean popularity@10"]} == {(False, "")}


@pytest.fixture(scope="module")
def real_groups(tmp_path_factory):
    """Three repeats on 60 groups with one test item each, which 15 of them also trained on."""
    root, rng = tmp_path_factory.mktemp("groups"), np.random.default_rng(0)
    weights = 1 / np.arange(3, 43)

    def items(count):
        return [f"i{item}" for item in rng.choice(40, count, False, weights / weights.sum())]

    own = {f"g{n}": items(5) for n in range(60)}
    files = {
        "ratings.csv": ["user,item", *(f"u{n},{item}" for n in range(120) for item in items(8))],
        "members.txt": [f"g{n}\tu{2 * n},u{2 * n + 1}" for n in range(60)],
        "train.csv": ["group,item", *(f"{g},{item}" for g in own for item in own[g][:4])],
        "test.csv": [
            "group,item",
            *(f"{g},{own[g][0 if n < 15 else 4]}" for n, g in enumerate(own)),
        ],
    }
    for name, lines in files.items():
        (root / name).write_text("\n".join(lines) + "\n")
    paths = {"file": "members.txt", "train": "train.csv", "test": "test.csv"}
    config = {
        "name": "households",
        "dataset": {"path": str(root / "ratings.csv")},
        "groups": {key: str(root / name) for key, name in paths.items()},
        "candidates": "all",
        "methods": ["popular", "item-knn"],
        "repeats": 3,
    }
    return api.run(config, out=root / "results").path


def test_real_groups_get_an_audit_and_no_claim_about_members_or_the_paper(real_groups):
    report = build_report([real_groups])
    (section,) = report.studies
    assert verdict(section, "Leaks").scope.startswith("15 of 60 groups")
    assert texts(named(section.tables, "audit"))["Clean test rows"] == ["45"]
    clean = pd.read_csv(real_groups / "summary.csv").query("metric == 'clean_ndcg@10'")["mean"]
    cells = dict(named(section.tables, "leaks").rows)["Clean rows' NDCG@10"]
    assert [cell.text for cell in cells] == [f"{mean:.3f}" for mean in clean]
    markdown = documents.markdown(report)
    absent = ["paper", "no hit", "Worst member", "member=worst", "Group size", "split.kind"]
    assert [words for words in absent if words in markdown] == []


def test_repeats_of_one_test_file_are_no_new_evidence(real_groups):
    """Over its repeats a method hardly varies, so any difference would seem certain."""
    rows = pd.read_csv(real_groups / "per_group.csv")
    by_group = rows.groupby(["method", "group"])["ndcg@10"].mean()
    section = study(real_groups)
    cell = dict(section.tables[0].rows)["NDCG@10"][0]
    assert cell.margin == f"{stats.t.ppf(0.975, 59) * stats.sem(by_group['popular']):.3f}"
    tests = study_of(real_groups).comparisons.query("metric == 'ndcg@10'")
    expected = stats.ttest_rel(by_group["popular"], by_group["item-knn"]).pvalue
    assert tests["p"].tolist() == pytest.approx([expected] * 2)
    assert verdict(section, "more accurate than popular").provisional
    assert verdict(section, "coverage guarantee").outcome != "not judged"
