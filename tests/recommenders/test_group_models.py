"""The methods for groups with histories of their own."""

from dataclasses import replace

import numpy as np
import pytest

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.threads import threads
from cgrs_cli.config.loading import load_config
from cgrs_cli.data.load import load
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.protocol.histories import GroupHistories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.protocol.split import split_data
from cgrs_cli.recommenders.groups import blend, training_set
from cgrs_cli.recommenders.groups.features import GroupFeatures
from cgrs_cli.recommenders.groups.graph import Graph, Walks
from cgrs_cli.recommenders.groups.training_set import training_queries
from tests.builders import by_id, fitted, split_of
from tests.clubs import TASTES, write_clubs


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr(blend, "_EPOCHS", 0)


@pytest.fixture
def clubs(tmp_path):
    def train(**world):
        config = load_config(str(write_clubs(tmp_path, **world)), ())
        data = load(config.dataset, config.groups)
        return split_data(data, config.split, 0, Goal(candidates="listed")).train

    return train


def listed(train, count):
    groups = np.arange(count)
    return Queries(train, train.groups.members.take(groups), groups.astype(np.uint64), groups)


def with_groups(users, members, own, **goal):
    """Training data from the users' and the groups' items, each a string in time order."""
    both = split_of([*users, *own]).train
    both = replace(both, goal=Goal(**goal))
    parts = np.split(np.arange(both.n_users), [len(users)])
    train, groups = (replace(both.take(part), numbers=None) for part in parts)
    return replace(train, groups=GroupHistories(Rows.of_lists(members), groups))


@pytest.mark.parametrize("name", ["blend", "group-ease"])
def test_scores_depend_on_neither_jobs_nor_the_batch_and_serve_guests(clubs, name):
    train = clubs()
    queries = listed(train, 70)
    with threads(1):
        scores = fitted(train, name).predict(queries).scores
    with threads(2):
        scorer = fitted(train, name)
        np.testing.assert_array_equal(scorer.predict(queries).scores, scores)
    alone = scorer.predict(queries.take(np.array([66]))).scores
    np.testing.assert_allclose(alone[0], scores[66], rtol=1e-3, atol=1e-7)

    # Two guests with a taste, as further rows of the histories, and a group with nothing known.
    liked = [train.item_ids.index(f"i{TASTES * pick + 2}") for pick in range(4)]
    rows = Rows.concatenate([train.rows, Rows.of_lists([liked[:2], liked[2:], []])])
    ids = [*train.user_ids, "guest 1", "guest 2", "guest 3"]
    known = replace(train, rows=rows, user_ids=ids, times=None, ratings=None)
    members = Rows.of_lists([[train.n_users, train.n_users + 1], [train.n_users + 2]])
    scores = scorer.predict(Queries(known, members, np.zeros(2, np.uint64))).scores
    assert np.isfinite(scores).all()
    assert {int(train.item_ids[o][1:]) % TASTES for o in np.argsort(-scores[0])[:5]} == {2}


def test_a_hidden_row_leaves_the_features_that_its_absence_would(clubs):
    train = clubs(returns=0.3)
    queries = training_queries(train).queries
    shown = queries.histories.groups.histories
    for at in np.flatnonzero(shown.rows.lengths)[:3]:
        one, (members, own) = queries.take(np.array([at])), train.groups
        others = own.keep(own.rows.owners() != shown.numbers[at])
        outsiders = train.keep(~np.isin(train.rows.owners(), members.row(shown.numbers[at])))
        blind = Graph(replace(outsiders, groups=GroupHistories(members, others)))
        found = [GroupFeatures(Walks(graph, one)) for graph in (Graph(train), blind)]
        np.testing.assert_allclose(
            *(f.matrix(slice(blind.n_items), slice(None)) for f in found), atol=1e-5
        )


@pytest.mark.parametrize(("returns", "least", "most"), [(0, 0, 0.03), (0.4, 0.3, 0.7)])
def test_blend_learns_whether_groups_return_to_their_own_items(clubs, returns, least, most):
    train = clubs(returns=returns)
    queries = listed(train, 60)
    chances, own = fitted(train, "blend").model.score_groups(queries), queries.own_items
    assert chances.sum(axis=1) == pytest.approx(1)
    assert least < chances[own.owners(), own.values].sum() / len(queries) < most


def test_an_item_with_no_training_row_comes_last_however_many_hidden_ones_have_none():
    own = [[f"only {group}", "A", "BC"[group % 2]] for group in range(40)]
    train = with_groups(["AD", "BD", "CE"], [[0, 1], [1, 2]] * 20, own, candidates="all")
    train = replace(train, item_ids=[*train.item_ids, "tested"])
    own = replace(train.groups.histories, item_ids=train.item_ids)
    train = replace(train, groups=train.groups._replace(histories=own))
    scores = fitted(train, "blend").predict(listed(train, 2)).scores
    assert (scores[:, -1] < scores[:, :-1].min(axis=1)).all()


@pytest.mark.parametrize(
    ("users", "least", "most"), [(["AB", "CD"], 0, 0), (["AB", "CDWXYZ"], 0.1, 0.9)]
)
def test_where_members_share_the_groups_record_a_hidden_item_leaves_them_too(users, least, most):
    queries, hidden = training_queries(with_groups(users, [[0, 1]] * 30, ["ABCD"] * 30))
    theirs = queries.histories.rows.join(queries.members)
    stays = [np.isin(hidden.row(at), theirs.row(at)).mean() for at in range(len(queries))]
    assert least <= np.mean(stays) <= most


def test_a_forecast_is_shown_nothing_of_its_future():
    train = with_groups(["WXYZ"], [[0]], ["ABCD"], split="global-time")
    queries, hidden = training_queries(train)

    def letters(rows, at):
        return "".join(sorted(train.item_ids[item] for item in rows.row(at)))

    parts = queries.own_items, queries.histories.rows, hidden
    assert {tuple(letters(rows, at) for rows in parts) for at in range(len(queries))} == {
        *(("ABC", "WXY", "D"), ("AB", "WX", "C"), ("A", "W", "B")),
        *(("", "", "A"), ("", "", "ABCD")),
    }


def test_the_sample_of_items_stands_for_them_all():
    rng = np.random.default_rng(0)
    weights = np.tile(rng.pareto(1, 1_000).astype(np.float32), (400, 1))
    weights[:, 1], certain = 0, np.tile(np.arange(1_000) == 0, (400, 1))
    items, offsets = training_set._priority_sample(weights, certain, rng)
    assert (items[:, 0] == 0).all() and not offsets[:, 0].any() and 1 not in items
    heavy = weights[0] > 0.3
    assert (np.exp(offsets) * heavy[items]).sum(axis=1).mean() == pytest.approx(
        heavy.sum(), rel=0.02
    )


def test_blend_learns_the_true_chances_from_a_sample_that_favours_popular_items(monkeypatch):
    monkeypatch.setattr(training_set, "ITEMS", 10)
    monkeypatch.setattr(training_set, "QUERIES", 2_000)
    rng, chances = np.random.default_rng(0), 1 / np.arange(1, 201)
    own = [[f"i{item}"] for item in rng.choice(200, 2_000, p=chances / chances.sum())]
    users = [[f"i{item}" for item in range(200)], []]
    train = with_groups(users, [[1]] * 2_000, own, candidates="all", next_items=1)
    new_group = Queries(train, Rows.of_lists([[1]]), np.zeros(1, np.uint64))
    found = fitted(train, "blend").model.score_groups(new_group)[0]
    top = by_id(train, found, [f"i{item}" for item in range(5)])
    assert sum(top) == pytest.approx(chances[:5].sum() / chances.sum(), abs=0.05)


@pytest.mark.parametrize("next_items", [1, 500])
def test_chances_stay_within_one_however_many_items_are_to_come(clubs, next_items):
    train = clubs()
    train = replace(train, goal=Goal(candidates="all", next_items=next_items))
    chances = fitted(train, "blend").model.score_groups(listed(train, 20))
    assert 0 <= chances.min() <= chances.max() <= 1
    assert (chances.max() > 0.99) == (next_items > 1)


@pytest.mark.parametrize("option", [{"aggregate": "least-misery"}, {"max_items": 50}])
def test_blend_refuses_the_options_that_it_cannot_honour(clubs, option):
    with pytest.raises(CgrsError, match=next(iter(option))):
        fitted(clubs(), "blend", **option)


def test_blend_says_when_it_has_nothing_to_learn_from():
    with pytest.raises(CgrsError, match="blend cannot learn"):
        fitted(with_groups(["A", "B"], [[0, 1]], ["C"]), "blend")


def test_group_ease_is_ease_on_users_and_groups_as_rows():
    users, own = ["ABC", "BCD", "AE", ""], ["FG", "GHA", "FHB", ""]
    train = with_groups(users, [[0, 3], [1, 2], [2, 3], [0, 2]], own, candidates="all")
    rows = np.array([[item in row for item in train.item_ids] for row in users + own], float)
    inverse = np.linalg.inv(rows.T @ rows + 2 * np.eye(train.n_items))
    profiles = [rows[4] + rows[0] / 3, (rows[0] + rows[2]) / 5]
    expected = profiles @ (np.eye(train.n_items) - inverse / inverse.diagonal())
    scores = fitted(train, "group-ease", l2=2).predict(listed(train, 4)).scores
    np.testing.assert_allclose(scores[[0, 3]], expected, atol=1e-6)


def test_the_virtual_user_has_the_groups_own_items_at_weight_one():
    train = with_groups(["AB", "AC", "A", "", "", "D"], [[3, 4]], ["A"], candidates="group-unseen")
    scores = fitted(train, "grs").predict(listed(train, 1)).scores[0]
    assert by_id(train, scores, "BCD") == pytest.approx([1 / 4, 1 / 4, 0])
