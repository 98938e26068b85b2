from dataclasses import replace

import numpy as np
import pytest

from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.protocol.histories import Histories
from tests.builders import fitted


@pytest.mark.parametrize("neighbours", [1, 4, 1000])
@pytest.mark.parametrize("like", [None, 4])
def test_scores_sum_the_similarities_of_neighbours_that_are_liked(like, neighbours):
    """The first items meet most of the catalogue and the last only a few. Ties abound."""
    rng = np.random.default_rng(0)
    consumed = rng.random((200, 300)) < 3 / (np.arange(300) + 4)
    ratings = rng.integers(1, 6, consumed.shape).astype(np.float32)
    rows = Rows.of_lists([np.flatnonzero(row) for row in consumed])
    train = Histories(rows, None, ["u"] * 200, ["i"] * 300, 0, ratings[consumed], Goal(like=like))

    liked = (consumed & (ratings >= (like or 0))).astype(float)
    norms = np.sqrt(liked.sum(axis=0).clip(1))
    similarity = liked.T @ liked / (np.outer(norms, norms) + 2)
    np.fill_diagonal(similarity, 0)
    farther = np.argsort(-similarity, axis=0, kind="stable")[neighbours:]
    np.put_along_axis(similarity, farther, 0, axis=0)

    model = fitted(train, "item-knn", neighbours=neighbours, shrink=2).model
    np.testing.assert_allclose(model.score_histories(train).scores, liked @ similarity, atol=1e-5)


def test_nothing_is_learnt_where_nothing_is_liked(demo_split):
    train = demo_split.train
    unloved = replace(train, ratings=np.ones(len(train.rows.values), np.float32), goal=Goal(like=4))
    assert not fitted(unloved, "item-knn").model.score_histories(train).scores.any()
