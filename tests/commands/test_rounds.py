"""`rounds` and `truth: predicted`, through the commands and the API."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import ndcg_score

from cgrs_cli import api
from cgrs_cli.errors import CgrsError
from cgrs_cli.report.contents import compare
from cgrs_cli.report.measures import ReportOptions

CONFIG = """dataset: demo
groups: {sizes: [3], count: 30}
methods:
  - {name: ease, l2: 100, label: average}
  - {name: ease, l2: 100, label: balance, aggregate: balance}
"""
ROUNDS = "--set 'rounds={count: 4, length: 3}'"
PREDICTED = "--set truth=predicted"
TUNED = "--set 'methods=[{name: ease, tune: {l2: [1, 9]}}]'"
SMALL = {"dataset": "demo", "groups": {"sizes": [3], "count": 20}}


@pytest.fixture
def run(cgrs):
    Path("c.yaml").write_text(CONFIG)

    def run(changes, out="out"):
        result = cgrs(f"run c.yaml {changes} --out {out}")
        assert result.exit_code == 0, result.stderr
        return api.Results(out)

    return run


class Signed:
    """A third of its scores are negative, and so are all of every fifth user's."""

    def fit(self, train):
        self.table = np.random.default_rng(0).random((train.n_users, train.n_items)) ** 2 - 0.1
        self.table[::5] -= 1

    def score_users(self, users):
        return self.table[users]


def spied(folder, **config):
    """The results of `Signed`, with each group's lists as a metric of one's own sees them."""
    seen = {}

    def spy(top):
        seen.setdefault(tuple(top.members), []).append(top)
        return top.relevant.sum()

    metrics = [{"name": spy, "label": "spy"}]
    methods = [{"name": Signed, "label": "signed"}]
    return api.run(
        {**SMALL, "methods": methods, "metrics": metrics, **config}, folder
    ), seen.values()


def gains_of(top):
    """Shape (members, items), with 0 for an item that is no candidate."""
    model = Signed()
    model.fit(top.train)
    gains = model.table[top.members].clip(0)
    gains[:, np.concatenate([top.train.rows.row(user) for user in top.members])] = 0
    return gains


def test_each_measure_of_rounds_against_its_definition(tmp_path):
    results, groups = spied(tmp_path / "out", rounds={"count": 5, "length": 4})
    rows = []
    for lists in groups:
        gains, satisfied, served = gains_of(lists[0]), [], []
        gains = gains[gains.any(axis=1)]
        for number, top in enumerate(lists, 1):
            satisfied.append(gains[:, top.items].sum(1) / np.sort(gains)[:, -4:].sum(1))
            served.append(top.member_relevant.any(axis=1)[top.member_totals > 0])
            gains[:, top.items] = 0
            own, hits = pd.Series(np.mean(satisfied, axis=0)), np.mean(served, axis=0)
            spread = own.max() - own.min()
            rows.append(
                {
                    "round": number,
                    "satisfaction": own.mean(),
                    "min_satisfaction": own.min(),
                    "disagreement": spread,
                    "f_score": 2 / (1 / own.mean() + 1 / (1 - spread)),
                    "rounds_served": hits.mean(),
                    "min_rounds_served": hits.min(),
                    "spy": np.mean([each.relevant.sum() for each in lists[:number]]),
                }
            )
    expected = pd.DataFrame(rows).groupby("round").mean()
    found = results.rounds.pivot(index="round", columns="metric", values="mean")
    assert sorted(found) == sorted(expected)
    np.testing.assert_allclose(found[expected.columns], expected, atol=1e-5)
    numbers = ["metric", "mean", "ci_low", "ci_high"]
    last = results.rounds.query("round == 5")[numbers].reset_index(drop=True)
    pd.testing.assert_frame_equal(last, results.summary[numbers])
    assert results.guarantees.empty and results.validity.empty


def test_predicted_metrics_against_scikit_learn(tmp_path):
    results, groups = spied(tmp_path / "out", truth="predicted", cutoffs=[2, 7])
    rows = []
    for top in (lists[-1] for lists in groups):
        gains = gains_of(top)
        gains, ranking = gains[gains.any(axis=1)], np.zeros(gains.shape[1])
        ranking[top.items] = np.arange(7, 0, -1)
        for k in (2, 7):
            for name, own in (
                ("ndcg", pd.Series([ndcg_score([row], [ranking], k=k) for row in gains])),
                ("relevance", pd.Series(gains[:, top.items[:k]].mean(axis=1))),
            ):
                values = {"": own.mean(), "min_": own.min(), "minmax_": own.min() / own.max()}
                rows += [(f"{key}predicted_{name}@{k}", v) for key, v in values.items()]
    expected = pd.DataFrame(rows).groupby(0)[1].mean()
    found = results.summary.set_index("metric")["mean"]
    assert sorted(found.index) == [*expected.index, "spy@2", "spy@7"]
    np.testing.assert_allclose(found[expected.index], expected, atol=1e-5)


class Listener:
    heard = None

    def select(self, scores, weights, k):
        return range(k)

    def observe(self, relevant):
        self.heard.append(relevant.tolist())


@pytest.mark.parametrize("feedback", [False, True])
def test_feedback_is_each_members_held_out_items_among_those_shown(tmp_path, feedback):
    Listener.heard, rounds = [], {"count": 3, "length": 10, "feedback": feedback}
    methods = [{"name": "ease", "aggregate": Listener}]
    _, groups = spied(tmp_path / "out", rounds=rounds, methods=methods)
    shown = [top.member_relevant.tolist() for lists in groups for top in lists]
    assert np.any(shown)
    assert sorted(Listener.heard) == sorted(shown) * feedback


def test_balance_evens_out_satisfaction_and_the_report_shows_it(run, cgrs):
    summary = run(f"{ROUNDS} --set repeats=2").summary.set_index(["metric", "method"])
    spread = summary.loc["disagreement"]
    assert spread.loc["balance", "ci_high"] < spread.loc["average", "ci_low"] / 2
    assert "In disagreement, average trails balance by" in cgrs("report out").stdout
    figures = {path.stem.rpartition("demo-")[2] for path in Path("out").rglob("*.png")}
    assert figures == {"mean-and-least", "predicted-by-round", "served-by-round"}


def test_a_model_of_whole_groups_shows_its_ranking_in_parts(run):
    rounds = run("--set methods=grs --set 'rounds={count: 1, length: 10}'").per_group
    once = run("--set methods=grs", "once").per_group
    assert "satisfaction" not in rounds
    np.testing.assert_allclose(rounds["rounds_served"], 1 - once["zero_recall@10"], atol=1e-5)


@pytest.mark.parametrize(
    ("protocol", "metric"), [(PREDICTED, "predicted_ndcg"), (ROUNDS, "f_score")]
)
def test_no_two_models_are_compared_by_predicted_scores(run, cgrs, protocol, metric):
    run(f"{protocol} --set 'methods=[{{name: ease, l2: 100}}, item-knn]'")
    run(protocol, "other")
    rows = compare([Path("out"), Path("other")], ReportOptions(metrics=[metric]))
    studies = [set(own["method"]) for _, own in rows.groupby("study")]
    assert sorted(studies, key=len) == [{"item-knn"}, {"ease", "average", "balance"}]

    assert cgrs("report out other --out both").exit_code == 0
    for path in Path("both/tables").iterdir():
        if "item-knn &" in (text := path.read_text()) and "balance &" in text:
            assert "Rounds served" in text and "F-score" not in text
    if protocol == ROUNDS:
        served = compare([Path("out")], ReportOptions(metrics=["rounds_served"]))
        assert served["p_value"].notna().sum() == 1


def test_a_sweep_ranks_aggregations_but_not_models(run, cgrs):
    common = f"{PREDICTED} --set split.validation=0.2"
    run(f"{common} --set sweep.l2=[10,1000]")
    assert "Sweep" not in cgrs("report out").stdout
    run(f"{common} --set methods=ease --set sweep.aggregate=[average,least-misery]")
    assert "Best for ease on validation data: aggregate=average" in cgrs("report out").stdout


def test_rounds_are_swept_and_an_aggregation_is_tuned(run):
    method = "{name: ease, l2: 100, aggregate: balance, tune: {aggregate.eta: [0, 20]}}"
    changes = f"--set 'methods=[{method}]' --set tuning.metric=disagreement"
    results = run(f"{changes} {ROUNDS} --set sweep.rounds.count=[2,3]")
    assert [row["aggregate.eta"] for row in results.manifest["chosen"]] == [20, 20]
    assert results.rounds.groupby("variant")["round"].max().tolist() == [2, 3]


def test_listed_groups_keep_their_weights(run):
    def satisfaction(weight):
        rows = (f"{user // 2},{user},{weight if user % 2 else 1}\n" for user in range(2, 42))
        Path("groups.csv").write_text("group,user,weight\n" + "".join(rows))
        results = run(f"{ROUNDS} --set 'groups={{file: groups.csv}}'", f"out-{weight}")
        return results.summary.query("metric == 'min_satisfaction'")["mean"].to_numpy()

    assert (satisfaction(50) < satisfaction(1)).all()


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (f"{ROUNDS} --set guarantees=coverage", "'rounds' can keep no guarantee, since"),
        (f"{PREDICTED} --set guarantees=hit", "truth: predicted can keep no guarantee"),
        (f"{PREDICTED} --set epsilons=0.1", "'epsilons' has no effect"),
        (f"{ROUNDS} --set calibration.by=activity", "'calibration' has no effect"),
        (f"{ROUNDS} --set cutoffs=3", "'cutoffs' has no effect"),
        (f"{ROUNDS} --set split=walk-forward", "a walk tests guarantees"),
        (f"{ROUNDS} --export", "--export writes one ranking"),
        (f"{ROUNDS} --set methods.balance.aggregate.places=5", "takes the place of 'places'"),
        (f"{PREDICTED} --set rounds.feedback=true", "needs truth: held-out"),
        (f"{PREDICTED} --set methods=grs", "'grs' scores whole groups"),
        (f"{PREDICTED} --set cutoffs=1001", "cutoffs go up to 1,000"),
        ("--set rounds.count=101", "rounds.count: should be less than or equal to 100"),
        ("--set 'rounds={count: 100, length: 100}'", "none is shown twice"),
        ("--set metrics=satisfaction", "satisfaction is not measured"),
        (f"{ROUNDS} {TUNED}", "set tuning.metric"),
        (
            f"{ROUNDS} --set tuning.metric=f_score {TUNED}",
            "cannot tune l2 by f_score",
        ),
    ],
)
def test_what_cannot_be_kept_is_refused(cgrs, changes, message):
    Path("c.yaml").write_text(CONFIG)
    result = cgrs(f"run c.yaml {changes} --out out")
    assert result.exit_code == 2
    assert message in result.stderr


class Tiring:
    fails = True

    def select(self, scores, weights, k):
        assert not (self.fails and len(scores) == 3)
        return range(k)


def test_a_stopped_run_goes_on_with_its_rounds(tmp_path, monkeypatch, caplog):
    config = {**SMALL, "groups": {"sizes": [2, 3], "count": 20}, "rounds": {"count": 3}}
    config["methods"] = [{"name": "ease", "aggregate": Tiring}]
    with pytest.raises(CgrsError, match="failed on the group of"):
        api.run(config, tmp_path / "out")
    monkeypatch.setattr(Tiring, "fails", False)
    with caplog.at_level("INFO", "cgrs"):
        resumed = api.run(config, tmp_path / "out").rounds
    assert "Going on from 1 of 2" in caplog.text
    pd.testing.assert_frame_equal(resumed, api.run(config, tmp_path / "fresh").rounds)


def test_a_model_of_whole_groups_that_comes_first_costs_the_others_no_column(tmp_path):
    config = {"dataset": "demo", "groups": {"sizes": 3, "count": 30}}
    config |= {"rounds": {"count": 2, "length": 3}, "methods": ["popular", "item-knn"]}
    rows = api.run(config, tmp_path).per_group
    assert rows.satisfaction.notna().tolist() == (rows.method == "item-knn").tolist()
