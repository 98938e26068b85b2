"""Groups with histories of their own, through the command, checked against their files."""

import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import pytrec_eval

from cgrs_cli.recommenders.settings import METHODS
from tests.clubs import write_clubs

NO_TEST_FILE = "--set groups.test=null --set groups.negatives=null"


@pytest.fixture
def run(cgrs, tmp_path):
    write_clubs(tmp_path, returns=0.15)

    def go(options="", config="clubs.yaml", out="out"):
        result = cgrs(f"run {config} --out {out} {options}")
        assert result.exit_code == 0, result.stderr
        return pd.read_csv(f"{out}/summary.csv").set_index(["method", "metric"])["mean"]

    return go


def items_of(path):
    table = pd.read_csv(path)
    return defaultdict(set, table.groupby(table.columns[0])["item"].agg(set))


def trec(name):
    """Each query's items, in the order of the file."""
    lists = defaultdict(list)
    for line in Path(f"out/export/{name}.trec").read_text().splitlines():
        lists[line.split()[0]].append(line.split()[2])
    return lists


def group_of(query):
    return query.split("-")[2].partition("/")[0]


@pytest.mark.parametrize("candidates", ["unseen", "group-unseen", "all"])
def test_candidates_and_relevant_items(run, candidates):
    run(f"--set candidates={candidates} --export --export-depth all")
    users, train, test = map(items_of, ["users.csv", "train.csv", "test.csv"])
    members = dict(line.split() for line in Path("members.txt").read_text().splitlines())
    catalogue = set().union(*users.values(), *train.values(), *test.values())
    offered = {}
    for group, names in members.items():
        theirs = set().union(*(users[name] for name in names.split(",")))
        barred = {"unseen": train[group] | theirs, "group-unseen": train[group], "all": set()}
        offered[group] = catalogue - barred[candidates]
    relevant = {group: found for group in members if (found := test[group] & offered[group])}
    assert {group_of(q): set(items) for q, items in trec("qrels").items()} == relevant
    ranked = {group_of(q): set(items) for q, items in trec("popular").items()}
    assert ranked == {group: offered[group] for group in relevant}


def test_each_test_row_is_ranked_among_its_negatives_as_listed(run):
    means = run("--export --export-depth all")
    lines = [line.split() for line in Path("negatives.txt").read_text().splitlines()]
    rows = [(*cells[0].strip("()").split(","), cells[1:]) for cells in lines]
    ranked = Counter(
        (group_of(query), *sorted(item.partition("%")[0] for item in items))
        for query, items in trec("popular").items()
    )
    assert ranked == Counter((group, *sorted([item, *others])) for group, item, others in rows)

    train, support = items_of("train.csv"), Counter()
    for items in train.values():
        support.update(items)
    above, level = np.array(
        [
            [
                sum(support[o] > support[item] for o in others),
                sum(support[o] == support[item] for o in others),
            ]
            for _, item, others in rows
        ]
    ).T
    expected = ((10 - above) / (level + 1)).clip(0, 1)  # Ties fall at random.
    assert means["popular", "hr@10"] == pytest.approx(expected.mean(), abs=0.02)
    favoured = ((above < 10) / np.log2(above + 2)).mean()
    assert means["popular", "ndcg@10"] + means["popular", "ties_ndcg@10"] == pytest.approx(favoured)

    cases = pd.read_csv("out/per_group.csv")
    targets = {query.split("-")[2]: items[0] for query, items in trec("qrels").items()}
    clean = [targets[case] not in train[case.partition("/")[0]] for case in cases["group"]]
    assert 0 < sum(clean) < len(rows)
    for metric in ("hr@10", "ndcg@10"):
        assert means["popular", f"clean_{metric}"] == pytest.approx(cases[metric][clean].mean())


@pytest.mark.parametrize("candidates", ["listed", "group-unseen", "all"])
def test_the_metrics_agree_with_trec_eval(run, candidates):
    options = f"--set candidates={candidates} --set methods=[cgrs,popular] --set cutoffs=[1,10]"
    means = run(f"{options} --export --export-depth all")
    names = {"success_10": "hr@10", "ndcg_cut_10": "ndcg@10", "recall_10": "recall@10"}
    names |= {"recip_rank": "rr", "map": "ap", "P_1": "capped_recall@1"}
    with Path("out/export/qrels.trec").open() as qrels:
        judge = pytrec_eval.RelevanceEvaluator(pytrec_eval.parse_qrel(qrels), set(names))
    for method in ("cgrs", "popular"):
        with Path(f"out/export/{method}.trec").open() as ranking:
            theirs = pd.DataFrame(judge.evaluate(pytrec_eval.parse_run(ranking))).mean(axis=1)
        assert [means[method, name] for name in names.values()] == pytest.approx(
            theirs[list(names)].tolist()
        )


def test_leave_one_out_tests_each_groups_latest_item(run):
    run(f"{NO_TEST_FILE} --set split.kind=leave-one-out --set candidates=group-unseen --export")
    firsts = pd.read_csv("train.csv").sort_values("time").drop_duplicates(["group", "item"])
    latest = firsts.groupby("group")["item"].last()
    assert items_of("out/export/test.csv") == {group: {item} for group, item in latest.items()}
    kept = {group: items - {latest[group]} for group, items in items_of("train.csv").items()}
    assert items_of("out/export/group-train.csv") == kept
    left = items_of("users.csv")
    for group, members in map(str.split, Path("members.txt").read_text().splitlines()):
        for member in members.split(","):
            left[member].discard(latest[group])
    assert items_of("out/export/train.csv") == {user: own for user, own in left.items() if own}


def test_validation_reads_nothing_of_the_test_files(run, tmp_path):
    options = "--set split.validation=0.3 --set methods=[group-ease,popular]"
    before = run(options)
    (tmp_path / "test.csv").write_text("group,item\ng1,i1\ng2,new\n")
    (tmp_path / "negatives.txt").write_text("(g1,i1) i2 i3\n(g2,new) i4 newer\n")
    pd.testing.assert_series_equal(before, run(options, out="other"))


def test_repeats_redraw_the_halves_and_every_guarantee_holds(run):
    guarantees = "[coverage,member-coverage,hit,precision]"
    run(f"--set repeats=6 --set guarantees={guarantees} --set methods=[group-ease]")
    cases = pd.read_csv("out/per_group.csv")
    by_repeat = cases.groupby("repeat")
    assert by_repeat["group"].agg(frozenset).nunique() == 1
    assert by_repeat["calibrated_set_size@0.2"].mean().nunique() > 3
    assert json.loads(Path("out/manifest.json").read_text())["variants"][0]["one_split"]
    found = pd.read_csv("out/guarantees.csv").query("slice == 'all'").set_index("guarantee")
    for name in ("coverage", "member-coverage", "hit"):
        assert 0.12 < found["loss"][name] < 0.22
    assert found["answered"]["precision"] == 0  # With one test item, no list is 80% right.


@pytest.mark.parametrize(
    "options",
    [
        "",
        f"{NO_TEST_FILE} --set split.kind=global-time --set ratings.like=3",
    ],
)
def test_every_method_runs_under_every_guarantee(run, options):
    names = [name for name in METHODS if name != "scores"]
    guarantees = "[coverage,member-coverage,hit,precision]"
    means = run(f"{options} --set methods=[{','.join(names)}] --set guarantees={guarantees}")
    auc = means.xs("auc", level="metric")
    assert auc["random"] == pytest.approx(0.5, abs=0.06)
    assert auc[["blend", "group-ease", "grs"]].min() > auc["popular"] + 0.05
    assert auc.idxmax() == "blend"
    assert len(pd.read_csv("out/guarantees.csv").query("slice == 'all'")) == 4 * len(names)


def test_popular_gives_the_published_figures_on_weeplaces(run, real_data, monkeypatch):
    monkeypatch.setenv("CGRS_MIRROR", str(real_data))
    means = run("--set methods=[popular] --set epsilons=[0.1]", "weeplaces")["popular"]
    found = [means["capped_recall@20"], means["capped_recall@50"], means["ndcg@20"]]
    assert found == pytest.approx([0.126, 0.176, 0.063], abs=0.003)
