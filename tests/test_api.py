import numpy as np

from cgrs_cli import api
from tests.commands.folders import SMALL, contents


def test_run_is_the_command(cgrs):
    cgrs(f"run {SMALL} --set guarantees=coverage --out command")
    config = {"dataset": "demo", "methods": ["cgrs", "popular"], "groups": {"count": 60}}
    results = api.run(config, out="notebook", set={"groups.sizes": [2, 3]})
    assert contents(results.path) == contents("command")
    assert set(results.groups.user) < set(api.load(config).user_ids)
    assert results.summary.groups.unique().tolist() == [60]
    assert results.manifest["config"]["groups"]["count"] == 60


def test_recommend_is_the_command(cgrs):
    advice = api.fit("demo", "item-knn").recommend([1, 2], top=3)
    assert str(advice) == cgrs("recommend demo --members 1,2 --method item-knn --top 3").stdout
    assert advice == api.recommend("demo", "1,2", "item-knn", top=3)
    assert advice.to_frame()["rank"].tolist() == [1, 2, 3]


def test_results_stay_themselves_after_a_later_run_and_name_their_command(cgrs):
    small = {"groups.sizes": range(2, 3), "groups.count": np.int64(20), "methods": ["popular"]}
    first, second = (api.run("demo", set={**small, "seed": seed}) for seed in (1, 2))
    cgrs(first.manifest["command"].removeprefix("cgrs ") + " --out again")
    assert contents(first.path) == contents("again") != contents(second.path)
