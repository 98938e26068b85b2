import numpy as np
import pytest
from scipy import sparse
from sklearn.linear_model import Ridge

from cgrs_cli.recommenders.baselines.ridge import Regression
from tests.builders import fitted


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


@pytest.mark.parametrize("name", ["ease", "blend"])
def test_items_past_the_limit_back_off_to_popularity_and_the_model_says_so(demo_split, name):
    recommender = fitted(demo_split.train, name, max_items=100)
    rest = recommender.model.score_histories(demo_split.train.take(np.array([0]))).scores[0, 100:]
    assert np.all(np.diff(rest) <= 0)
    assert rest[0] > rest[-1]
    assert "100 most popular" in recommender.fit_info["notes"][0]
