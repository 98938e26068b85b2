"""`--export`, checked by other tools and against the result files."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pytrec_eval

from tests.commands.folders import SMALL, TINY, contents


def trec_eval(measure):
    """The measure for each of popular's groups, and their rows of per_group.csv."""
    qrels, lists = (
        Path(f"out/export/{n}.trec").read_text().splitlines() for n in ("qrels", "popular")
    )
    evaluator = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), {measure})
    theirs = evaluator.evaluate(pytrec_eval.parse_run(lists))
    ours = pd.read_csv("out/per_group.csv").query("method == 'popular'")
    queries = ours.kind + "-" + ours["size"].astype(str) + "-" + ours.group.astype(str)
    return np.array([theirs[query][measure.replace(".", "_")] for query in queries]), ours


def test_the_default_depth_gives_the_same_ndcg_and_too_low_an_ap(cgrs):
    cgrs(f"run {TINY} --export --out out")
    ndcg, ours = trec_eval("ndcg_cut.20")
    assert ndcg == pytest.approx(ours["ndcg@20"].to_numpy())
    assert trec_eval("map")[0].mean() < ours.ap.mean() - 0.01


@pytest.mark.parametrize("depth", ["all", "999999999"])
def test_whole_rankings_give_the_same_ap(cgrs, depth):
    cgrs(f"run {TINY} --export --out out")
    cgrs(f"run {TINY} --export --export-depth {depth} --out out")
    ap, ours = trec_eval("map")
    assert ap == pytest.approx(ours.ap.to_numpy(), abs=1e-12)


@pytest.mark.parametrize("options", ["--export --export-depth 0", "--export-depth 5"])
def test_a_wrong_depth_is_refused(cgrs, options):
    result = cgrs(f"run {TINY} {options}")
    assert (result.exit_code, "--export-depth" in result.stderr) == (2, True)


def test_the_lists_of_the_guarantees_are_those_that_were_measured_and_printed(cgrs):
    settings = "--set groups.sizes=8 --set groups.count=200 --set guarantees=[hit,precision]"
    printed = cgrs(f"run {TINY} {settings} --export --out out").stdout
    qrels = pd.read_csv("out/export/qrels.trec", sep=" ", names=["query", "_", "item", "found"])
    measured = pd.read_csv("out/guarantees.csv").query("slice == 'all' and epsilon <= 0.3")
    for name, shown_at in (("hit", 0.1), ("precision", 0.3)):
        lists = pd.read_csv(f"out/export/popular.{name}.csv").merge(qrels, how="left")
        assert lists.epsilon.max() == 0.3
        for row in measured[measured.guarantee == name].itertuples():
            own = lists[lists.epsilon == row.epsilon]
            counted = np.array([len(own), own.found.count(), own["query"].nunique()]) / 200
            assert counted == pytest.approx([row.length, row.found, row.answered])
            assert row.epsilon != shown_at or f"{row.loss:.3f} / {row.length:.1f}" in printed


def test_ratings_and_times_come_out_as_they_went_in(cgrs):
    rows = [
        [f"u{user}", f"i{(user + at) % 9}", 0.1 + at, 1_700_000_000 + 9 * user + at / 8]
        for user in range(9)
        for at in range(5)
    ]
    given = pd.DataFrame(rows, columns=["user", "item", "rating", "time"])
    given.to_csv("own.csv", index=False)
    cgrs(f"run {TINY} --set dataset.path=own.csv --export --out out")
    both = pd.concat(pd.read_csv(f"out/export/{part}.csv") for part in ("train", "test"))
    assert sorted(both.to_numpy().tolist()) == sorted(rows)


def test_an_exported_split_runs_again_as_users_own_files(cgrs):
    line = f"run {SMALL} --set ratings.like=4 --set statistics=precedence"
    cgrs(f"{line} --export --out first")
    files = "--set dataset.path=first/export/train.csv --set dataset.test=first/export/test.csv"
    cgrs(f"{line} {files} --out second")
    assert contents("first")["per_group.csv"] == contents("second")["per_group.csv"]
