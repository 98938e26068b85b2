import shutil

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from cgrs_cli.report.contents import build_report
from cgrs_cli.report.statistics import excess_tests, holm, welch_tests
from tests.report.picking import study_of


def units(path, unit, column):
    rows = pd.read_csv(path / "per_group.csv")
    return rows.groupby(["method", "size", unit])[column].mean()


def test_holm_steps_down_and_never_falls():
    adjusted = holm(pd.Series([0.01, 0.04, 0.03, 0.005, 0.6, np.nan]))
    assert adjusted.tolist() == pytest.approx([0.04, 0.09, 0.09, 0.025, 0.6, np.nan], nan_ok=True)


@pytest.mark.parametrize(("repeats", "unit"), [(1, "group"), (3, "repeat")])
def test_tests_agree_with_scipy_on_a_real_run(run_demo, repeats, unit):
    path = run_demo(f"repeats={repeats}")
    study = study_of(path)

    tests = study.comparisons.set_index(["metric", "size", "method", "rival"])
    for metric, column in [("ndcg@10", "ndcg@10"), ("set_size", "calibrated_set_size@0.1")]:
        values = units(path, unit, column)
        expected = stats.ttest_rel(values["popular", 4], values["cgrs", 4])
        found = tests.loc[metric, "4", "popular", "cgrs"]
        assert found["p"] == pytest.approx(expected.pvalue)
        assert found["difference"] + found["margin"] == pytest.approx(
            expected.confidence_interval().high
        )

    own = study.losses.query("guarantee == 'paper' and size == '2' and epsilon == 0.3")
    missed = units(path, unit, "paper_miss_rate@0.3")["cgrs", 2]
    expected = stats.ttest_1samp(missed, 0.3, alternative="greater")
    assert excess_tests(own).item() == pytest.approx(expected.pvalue)

    means, values = study.means("auc").query("method == 'grs'"), units(path, unit, "auc")
    sides = (means[means["size"] == size].reset_index() for size in "24")
    expected = stats.ttest_ind(values["grs", 2], values["grs", 4], equal_var=False)
    assert welch_tests(*sides).item() == pytest.approx(expected.pvalue)


def test_identical_methods_do_not_differ(run_demo):
    path = run_demo("methods=[grs, {name: grs, label: twin}]")
    assert set(study_of(path).comparisons["p"]) == {1}
    for _, cells in build_report([path]).studies[0].tables[0].rows:
        assert [(cell.best, cell.mark) for cell in cells] == [(True, ""), (True, "")]


def test_unpaired_tests_agree_with_scipy(demo, tmp_path):
    path = shutil.copytree(demo, tmp_path / "copy", ignore=shutil.ignore_patterns("*group*"))
    tests = study_of(path).comparisons.set_index(["metric", "size", "method", "rival"])
    values = units(demo, "group", "auc")
    expected = stats.ttest_ind(values["popular", 4], values["cgrs", 4], equal_var=False)
    assert tests["p"]["auc", "4", "popular", "cgrs"] == pytest.approx(expected.pvalue)
