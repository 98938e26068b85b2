"""Likes, dislikes and graded gains, and the metrics of which items are offered."""

from dataclasses import replace

import numpy as np
import pytest
from sklearn.metrics import ndcg_score

from cgrs_cli.protocol.goal import Goal
from tests.builders import cases_of, split_of
from tests.evaluation.test_metrics import metrics

# Two members' test ratings. The first has X in training, so it is no candidate.
RATED = [{"A": 5, "B": 4, "C": 1, "D": 3}, {"B": 2, "C": 2, "E": 4, "A": 4, "X": 5}]
SCORES = {"B": 6, "D": 5, "A": 4, "F": 3, "C": 2, "E": 1}


def rated_cases(relevance="any", **goal):
    split = split_of(["X", "Y", "F"], [*map(list, RATED), []])
    ratings = np.array([rating for own in RATED for rating in own.values()], np.float32)
    split = replace(split, test=replace(split.test, ratings=ratings, goal=Goal(**goal)))
    scores = np.array([[SCORES.get(item, 0) for item in split.train.item_ids]], float)
    return cases_of(split, [0, 1], relevance=relevance), scores


@pytest.mark.parametrize(
    ("relevance", "goal", "relevant", "own"),
    [
        ("any", {}, "ABCDE", ["ABCD", "ABCE"]),
        ("any", {"like": 4}, "ABE", ["AB", "AE"]),
        ("all", {"like": 4}, "A", ["A", "A"]),
        ("no-misery", {"like": 4, "dislike": 2}, "AE", ["A", "AE"]),
        ("no-misery", {"dislike": 1}, "ABDE", ["ABD", "ABE"]),
    ],
)
def test_what_is_relevant_to_the_group_and_to_each_member(relevance, goal, relevant, own):
    cases, _ = rated_cases(relevance, **goal)
    truth, ids = cases.answers.truth, np.array(cases.test.item_ids)
    items = ids[truth.relevant.values]
    assert "".join(sorted(items)) == relevant
    assert ["".join(sorted(items[truth.own.row(member)])) for member in (0, 1)] == own


def test_the_disliked_share_of_the_top():
    found = metrics(*rated_cases(like=4, dislike=2), cutoffs=[1, 4, 5])
    assert [found[f"disliked@{k}"][0] for k in (1, 4, 5)] == [1, 1 / 4, 2 / 5]
    assert "disliked@1" not in metrics(*rated_cases(like=4))


@pytest.mark.parametrize("k", [1, 3, 6])
def test_graded_gain_is_the_members_mean_rating(k):
    gains = [sum(own.get(item, 0) for own in RATED) / 2 for item in SCORES]
    found = metrics(*rated_cases(like=4), cutoffs=[k], graded=True)[f"ndcg@{k}"]
    assert found == pytest.approx(ndcg_score([gains], [list(SCORES.values())], k=k))


def test_catalogue_coverage_and_mean_popularity():
    split = split_of(["A", "B", "AC", "AD"], ["E", "E", "", ""])
    scores = np.array([[-"ABCDE".index(item) for item in split.train.item_ids]] * 2, float)
    found = metrics(cases_of(split, [0], [1]), scores, cutoffs=[1, 2])  # B C D E, and A C D E
    assert [found[f"catalogue_coverage@{k}"].mean() for k in (1, 2)] == pytest.approx([0.4, 0.6])
    assert found["popularity@2"].tolist() == [1 / 4, 2 / 4]
