from dataclasses import replace

import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from cgrs_cli.protocol.drawn import drawn_halves
from cgrs_cli.recommenders.baselines.ridge import Regression, between
from tests.builders import fitted, groups_of, means, split_of
from tests.recommenders import logs


@pytest.mark.parametrize("users", [8, 60])
@pytest.mark.parametrize("l2", [np.full(20, 3.0), np.linspace(1, 9, 20)])
def test_ease_weights_are_ridge_regressions_on_the_other_items(users, l2):
    matrix = (np.random.default_rng(0).random((users, 20)) < 0.3).astype(np.float32)
    weights = Regression(sparse.csr_array(matrix)).weights(l2)
    for item in range(20):
        others = np.arange(20) != item
        ridge = Ridge(alpha=1, fit_intercept=False).fit(
            (matrix / np.sqrt(l2))[:, others], matrix[:, item]
        )
        assert weights[others, item] == pytest.approx(ridge.coef_ / np.sqrt(l2[others]), abs=1e-5)
    assert not weights.diagonal().any()

    solution = Regression(sparse.csr_array(matrix)).solve(l2)
    wider = sparse.csr_array(np.hstack([matrix, matrix]))
    np.testing.assert_allclose(solution.scores(wider), matrix @ weights, atol=1e-5)
    found = between(solution, np.array([3, 25]), np.array([7, 3, 30]))
    np.testing.assert_allclose(found, [[weights[3, 7], 0, 0], [0, 0, 0]], atol=1e-5)


def test_item_knn_sums_similarities_over_each_items_neighbours(demo_split):
    train = demo_split.train
    consumed = train.matrix().toarray().astype(float)
    norms = np.sqrt(train.support.clip(1))
    similarity = consumed.T @ consumed / (np.outer(norms, norms) + 2)
    np.fill_diagonal(similarity, 0)
    np.put_along_axis(similarity, np.argsort(-similarity, axis=0, kind="stable")[15:], 0, axis=0)
    found = (
        fitted(train, "item-knn", neighbours=15, shrink=2)
        .model.score_histories(demo_split.train.take(np.arange(50)))
        .scores
    )
    np.testing.assert_allclose(found, consumed[:50] @ similarity, atol=1e-5)


def ndcg(split, name, **options):
    halves = drawn_halves(split, "random", 2, 400, "any")
    return means(fitted(split.train, name, **options), halves)["ndcg@10"]


@pytest.mark.parametrize(("name", "note"), [("ease", "models only"), ("blend", "has only")])
def test_items_past_the_limit_do_not_crowd_out_the_others(name, note):
    split = logs.parted(logs.long_tailed(120))
    assert ndcg(split, name, max_items=200) > 0.93 * ndcg(split, "ease")
    assert f"{note} the 200 most popular" in fitted(split.train, name, max_items=200).model.notes[0]


def test_items_past_the_limit_of_ease_keep_their_place_at_any_penalty():
    split = logs.parted(logs.long_tailed(120))
    assert ndcg(split, "ease", max_items=200, l2=1e6) > 1.5 * ndcg(split, "popular")
    rest = fitted(split.train, "ease", max_items=50).table.scores.scores[0, 50:]
    assert np.all(np.diff(rest) <= 0)
    assert rest[0] > rest[-1]


def test_the_search_for_the_penalty_moves_both_ways():
    """It starts at 128 on both. Noise calls for a large penalty, and a pattern for a small one."""
    noise = logs.parted(logs.rated(200)).train
    bundles = np.random.default_rng(0).random((300, 12)) < 0.4
    clean = split_of([np.flatnonzero(row.repeat(3)).tolist() for row in bundles]).train
    assert fitted(noise, "ease").model.chosen["l2"] >= 512
    assert fitted(clean, "ease").model.chosen["l2"] <= 32


def test_ease_learns_from_likes_alone():
    train = logs.parted(logs.rated(), like=4).train
    likes = train.matrix(train.ratings >= 4)
    found = fitted(train, "ease", l2=50).table.scores.scores
    np.testing.assert_allclose(found, likes @ Regression(likes).weights(50), atol=1e-5)


def test_trending_halves_a_pair_with_each_half_life():
    day = logs.DAY
    train = split_of([{"A": 0, "B": 4 * day}, {"A": 2 * day, "C": 3 * day}, {}]).train
    scores = fitted(train, "trending", half_life=2).predict(groups_of(train, [2])).scores[0]
    assert dict(zip(train.item_ids, scores, strict=True)) == pytest.approx(
        {"A": 0.25 + 0.5, "B": 1, "C": 0.5**0.5}
    )


def test_trending_suits_its_half_life_to_the_data():
    fast, slow = (
        fitted(logs.parted(logs.fast_moving(life=life), "global-time", 0.9).train, "trending")
        for life in (3, 1_000)
    )
    assert fast.model.chosen["half_life"] < 3
    assert slow.model.chosen["half_life"] > 2 * fast.model.chosen["half_life"]


def test_mf_predicts_ratings_on_their_own_scale():
    split = logs.parted(logs.rated())
    train, test = split.train, split.test
    predicted = fitted(train, "mf").table.scores.scores
    errors = predicted[test.rows.owners(), test.rows.values] - test.ratings
    item_means = train.matrix(train.ratings).sum(axis=0) / train.support
    assert errors.std() < 0.7 * (item_means[test.rows.values] - test.ratings).std()
    assert abs(errors.mean()) < 0.05
    rescaled = fitted(replace(train, ratings=20 * train.ratings + 7), "mf").table.scores.scores
    np.testing.assert_allclose(rescaled, 20 * predicted + 7, atol=0.01)
