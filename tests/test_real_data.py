"""Whole experiments on real data."""

import pytest

from cgrs_cli import api

# From an independent dense NumPy reading of the method: ndcg@10 and auc of cgrs, grs and popular,
# then the miss rate and size of the sets of cgrs at ε = 0.1. Each is a mean of five splits.
CROSS_CHECK = {
    ("random", 2): (0.572, 0.544, 0.509, 0.868, 0.861, 0.856, 0.055, 758),
    ("random", 5): (0.766, 0.761, 0.743, 0.853, 0.853, 0.852, 0.019, 985),
    ("random", 10): (0.852, 0.852, 0.843, 0.844, 0.847, 0.848, 0.013, 1029),
    ("temporal", 2): (0.393, 0.348, 0.314, 0.830, 0.820, 0.813, 0.152, 596),
    ("temporal", 5): (0.590, 0.552, 0.528, 0.810, 0.802, 0.801, 0.070, 838),
    ("temporal", 10): (0.731, 0.690, 0.672, 0.801, 0.795, 0.795, 0.039, 942),
}
ONE_SPLIT_DEVIATION = (0.014, 0.014, 0.014, 0.005, 0.005, 0.005, 0.007, 9)


@pytest.fixture
def run(real_data, tmp_path, monkeypatch):
    monkeypatch.setenv("CGRS_MIRROR", str(real_data))

    def run(**changes):
        results = api.run("ml100k", tmp_path, set={"groups.sizes": [2, 5, 10], **changes})
        means = results.summary.set_index(["metric", "size", "method"])["mean"].sort_index()
        sets = results.validity.query("epsilon == 0.1").set_index(["sets", "method", "size"])
        return means, sets.sort_index()

    return run


@pytest.mark.parametrize("split", ["random", "temporal"])
def test_the_cross_check_on_movielens_100k(run, split):
    means, sets = run(split=split, repeats=10)
    for size in (2, 5, 10):
        found = [
            means[m, size, method]
            for m in ("ndcg@10", "auc")
            for method in ("cgrs", "grs", "popular")
        ]
        found += sets.loc["paper", "cgrs", size][["miss_rate", "set_size"]].tolist()
        # Means of five and of ten splits differ by 0.55 deviations of one split, so this is 2.7 σ.
        for value, expected, deviation in zip(
            found, CROSS_CHECK[split, size], ONE_SPLIT_DEVIATION, strict=True
        ):
            assert value == pytest.approx(expected, abs=1.5 * deviation)


def test_blend_beats_its_baselines_on_movielens_100k(run):
    means, sets = run(methods=["cgrs", "ease", "blend"])
    ndcg, blend = means["ndcg@10"].unstack(), sets.set_size["calibrated", "blend"]
    assert (ndcg.blend >= ndcg.ease).all()
    assert (blend / sets.set_size["calibrated", "ease"]).mean() <= 0.9
    assert (blend / sets.set_size["paper", "cgrs"]).mean() <= 0.52


def test_real_households(real_data, tmp_path):
    folder = real_data / "camra2011"
    config = {
        "dataset": {"path": folder / "userRatingTrain.txt"},
        "groups": {"file": folder / "groupMember.txt"},
    }
    results = api.run(config, tmp_path)
    assert results.groups.group.nunique() == 290
    calibrated = results.validity.query("sets == 'calibrated'")
    assert calibrated.miss_rate.tolist() == pytest.approx(calibrated.epsilon.tolist(), abs=0.015)
