import numpy as np
import pytest
from sklearn.metrics.pairwise import cosine_similarity

from cgrs_cli.protocol.groups import count_relevant
from cgrs_cli.protocol.panels import listed_panel, sampled_panel
from cgrs_cli.protocol.sampling import MAX_DRAWS, sample_groups
from tests.builders import groups_of, split_of


@pytest.mark.parametrize(("relevance", "expected"), [("any", 4), ("majority", 2), ("all", 1)])
def test_rules_of_relevance(relevance, expected):
    # X is everyone's test item but the last member's, who has it in training.
    split = split_of(["P", "Q", "R", "X"], ["ABCDX", "ABCX", "ABX", "A"])
    assert count_relevant(split, groups_of([0, 1, 2, 3]), relevance).tolist() == [expected]


@pytest.mark.parametrize("kind", ["random", "similar", "divergent", "outlier"])
def test_groups_alternate_between_two_halves_of_the_users(demo_split, kind):
    panel = sampled_panel(demo_split, kind, 4, 501, "any")
    members = panel.groups.members.values.reshape(501, 4)
    assert panel.halves.tolist() == [group % 2 for group in range(501)]
    assert not set(members[0::2].flat) & set(members[1::2].flat)
    assert all(len(set(group)) == 4 for group in members)


@pytest.mark.parametrize(
    ("kind", "choosers"),
    [("similar", [max, max, max]), ("divergent", [min, min, min]), ("outlier", [max, max, min])],
)
def test_newcomers_are_chosen_by_mean_cosine(demo_split, kind, choosers):
    pool = np.arange(80, dtype=np.uint32)  # So few that every other user is on the shortlist.
    cosines = cosine_similarity(demo_split.train.matrix()[pool].astype(float))
    for members in sample_groups(demo_split, pool, kind, 4, 20, "any", seed=0)[0]:
        for place, choose in enumerate(choosers, 1):
            fit = cosines[members[:place]].mean(axis=0)
            assert fit[members[place]] == pytest.approx(choose(np.delete(fit, members[:place])))


def test_random_groups_are_uniform(demo_split):
    groups = sample_groups(demo_split, np.arange(10, dtype=np.uint32), "random", 3, 6000, "any", 0)[
        0
    ]
    for place in groups.members.values.reshape(-1, 3).T:
        assert np.bincount(place) / 6000 == pytest.approx(0.1, abs=0.015)


def test_more_groups_leave_the_first_ones_as_they_were(demo_split):
    few, many = (sampled_panel(demo_split, "random", 3, count, "all") for count in (20, 200))
    kept = len(few.ids)
    assert few.redraws > 0
    assert few.groups.members.values.tolist() == many.groups.members.values[: 3 * kept].tolist()


def test_groups_without_a_relevant_item_are_drawn_again_a_bounded_number_of_times():
    split = split_of(["A"] * 8, ["B"] * 4 + [""] * 4)
    panel = sampled_panel(split, "random", 1, 50, "any")
    assert set(panel.groups.members.values) <= {0, 1, 2, 3}
    assert (len(panel.ids), panel.redraws > 0) == (50, True)

    hopeless = sampled_panel(split_of(["A"] * 8), "random", 2, 6, "any")
    assert (hopeless.ids, hopeless.redraws) == ([], 6 * MAX_DRAWS)


def test_listed_groups_are_halved_by_group_and_the_empty_ones_counted():
    split = split_of(["A"] * 4, ["B", "C", "", ""])
    panel = listed_panel(split, {"x": [0, 2], "y": [2, 3], "z": [0, 1, 3]}, "any")
    assert (panel.ids, panel.groups.sizes.tolist(), panel.redraws) == (["x", "z"], [2, 3], 1)
    assert sorted(panel.halves) == [0, 1]
