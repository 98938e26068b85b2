import numpy as np
import pytest
import pytrec_eval
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.metrics import roc_auc_score

from cgrs_cli.compute.seeds import random_keys
from cgrs_cli.conformal.orders import Order
from cgrs_cli.evaluation.metrics import measure
from cgrs_cli.evaluation.rankings import Rankings, Standings
from tests.builders import cases_of, split_of

CUTOFFS = [1, 3, 10, 50]


def metrics(cases, scores, cutoffs=CUTOFFS, graded=False):
    queries, answers = cases.queries, cases.answers
    order = Order(np.where(queries.candidates, scores, np.nan), queries.seeds)
    standings = Standings.of(order, queries, answers.items, cases.negatives, max(cutoffs))
    return measure(Rankings(cases, answers, standings, cutoffs, graded))


@given(
    st.integers(0, 10**6),
    st.sampled_from([2, 5, 1000]),
    st.sampled_from(["any", "majority", "all"]),
)
def test_against_trec_eval_and_scikit_learn(seed, levels, relevance):
    rng = np.random.default_rng(seed)
    owned = [[f"i{o}" for o in rng.permutation(40)[:24]] for _ in range(3)]
    split = split_of([own[:3] for own in owned], [own[3:] for own in owned])
    cases, ids = cases_of(split, [0, 1, 2], relevance=relevance, seed=seed), split.train.item_ids
    assume(cases.has_relevant[0])
    scores = rng.integers(levels, size=(1, len(ids))).astype(float)
    scores[scores == 0] = -np.inf

    keys = random_keys(cases.queries.seeds[0], len(ids))
    candidates = [o for o, name in enumerate(ids) if not any(name in own[:3] for own in owned)]
    needed = {"any": 1, "majority": 2, "all": 3}[relevance]
    wanted = {ids[o]: int(sum(ids[o] in own for own in owned) >= needed) for o in candidates}
    ranking = sorted(candidates, key=lambda o: (scores[0, o], keys[o]))
    asked = {"map", "recip_rank", *(f"{m}.1,3,10,50" for m in ("P", "recall", "ndcg_cut"))}
    run = {"q": {ids[o]: float(place) for place, o in enumerate(ranking)}}
    trec = pytrec_eval.RelevanceEvaluator({"q": wanted}, asked).evaluate(run)["q"]
    expected = {"ap": trec["map"], "rr": trec["recip_rank"]}
    for k in CUTOFFS:
        precision, recall = trec[f"P_{k}"], trec[f"recall_{k}"]
        expected |= {f"precision@{k}": precision, f"recall@{k}": recall}
        expected[f"f1@{k}"] = precision and 2 * precision * recall / (precision + recall)
        expected[f"hr@{k}"] = precision > 0
        expected[f"ndcg@{k}"] = trec[f"ndcg_cut_{k}"]
    if not all(wanted.values()):
        expected["auc"] = roc_auc_score(list(wanted.values()), scores[0, candidates].clip(0))

    found = metrics(cases, scores)
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)


def test_a_constant_scorer_performs_at_chance():
    # The relevant items have the first ids, and are the most popular.
    items = [f"i{o:02}" for o in range(50)]
    split = split_of([["own"], items, items[:10]], [items[:10], [], []])
    found = metrics(cases_of(split, *[[0]] * 4000), np.zeros((4000, 51)))
    assert set(found["auc"]) == {0.5}
    assert found["precision@1"].mean() == pytest.approx(0.2, abs=0.02)
    assert found["precision@10"].mean() == pytest.approx(0.2, abs=0.007)


def test_fairness_counts_only_members_with_a_test_item_among_the_candidates():
    # The third member's one test item is in the first's training items; the fourth has none.
    split = split_of(["X", "Y", "Y", "Y"], ["AB", "CD", "X", ""])
    scores = np.array(
        [[{"A": 4, "B": 3, "C": 2, "D": 1}.get(o, 9) for o in split.train.item_ids]], float
    )
    found = metrics(cases_of(split, [0, 1, 2, 3]), scores, cutoffs=[2, 3])
    second = (1 / np.log2(4)) / (1 + 1 / np.log2(3))
    expected = {
        "min_recall@2": 0, "min_recall@3": 0.5, "minmax_recall@2": 0, "minmax_recall@3": 0.5,
        "min_ndcg@3": second, "minmax_ndcg@3": second, "zero_recall@2": 0.5, "zero_recall@3": 0,
    }  # fmt: skip
    assert {name: found[name][0] for name in expected} == pytest.approx(expected)
