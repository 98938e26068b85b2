"""The kernels' short cuts against whole count matrices, on data large enough to take them all."""

from functools import cache

import numpy as np
import pytest

from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.split import numbered
from cgrs_cli.recommenders import user_table
from cgrs_cli.recommenders.paper import statistics
from tests.builders import fitted, groups_of

USERS, ITEMS = 600, 2600
GROUPS = [[0], [1, 2], [3, 4, 5], list(range(10, 17))]


@cache
def data():
    """A few very popular items, a long tail, and light users who keep to a niche of five items."""
    rng = np.random.default_rng(0)
    chances = np.outer(rng.lognormal(size=USERS), 14 / (np.arange(ITEMS) + 8) ** 1.1)
    niches = rng.integers(ITEMS // 5, size=ITEMS) == rng.integers(40, size=(USERS, 1))
    users, items = np.nonzero(rng.random(chances.shape) < chances + 0.7 * niches)
    rows = Rows.of_lengths(np.bincount(users, minlength=USERS), items)
    names = [list(map(str, range(n))) for n in (USERS, ITEMS)]
    whole = Histories(rows, rng.integers(2, size=len(items)), *names, seed=0)
    train = numbered(whole, whole.keep(np.zeros(len(items), bool))).train
    early, late = (train.matrix(train.times == moment) for moment in (0, 1))
    counts = {"association": (early + late).T @ (early + late), "precedence": early.T @ late}
    return train, {name: k.toarray().astype(float) for name, k in counts.items()}


def log_scores(counts, support, items, weights, factors):
    top = np.sort(weights[:, None] * counts[items] / support.clip(1), axis=0)[::-1][:factors]
    with np.errstate(divide="ignore"):
        return np.log(support / USERS) + np.log(top).sum(axis=0)


@pytest.mark.parametrize("held_rows", [0, 150, ITEMS])
@pytest.mark.parametrize("name", ["association", "precedence"])
@pytest.mark.parametrize("factors", [1, 2, 9, 50])
def test_the_virtual_user_and_its_scores(factors, name, held_rows, monkeypatch):
    monkeypatch.setattr(statistics, "HELD_BYTES", held_rows * ITEMS)
    monkeypatch.setattr(user_table, "MAX_SCORES", 0)
    train, counts = data()[0].take(np.arange(USERS)), data()[1][name]
    model = fitted(
        train, "grs", statistics=name, top_factors=factors, virtual_user="weighted"
    ).model
    assert 0 < model.counts.wide.shape[1] < ITEMS
    queries = groups_of(train, *GROUPS)
    found, profiles = model.score_groups(queries), model.profiles(queries)

    for group, members in enumerate(GROUPS):
        weights, items = np.zeros(train.n_items), profiles.items.row(group)
        for own in map(train.rows.row, members):
            scores = np.exp(log_scores(counts, train.support, own, np.ones(len(own)), factors))
            scores[own] = 1
            weights += scores / len(members)
        span = profiles.items.span(slice(group, group + 1))
        np.testing.assert_allclose(profiles.weights(USERS)[span], weights[items], rtol=1e-12)
        expected = log_scores(counts, train.support, items, weights[items], factors)
        if factors == 1:
            np.testing.assert_allclose(found[group], np.exp(expected), rtol=1e-12)
        else:
            np.testing.assert_allclose(found[group], expected, rtol=0, atol=1e-9)


def test_many_large_factors_do_not_overflow():
    train = Histories(Rows.of_lists([range(300)] * 200), None, ["u"] * 200, ["i"] * 300, seed=0)
    scores = fitted(train, "association", top_factors=250).table.scores.scores
    np.testing.assert_allclose(scores, 1)


def long_tail():
    """Items of up to nine users, so that the counts of some probes stay below 4 and others not."""
    rng = np.random.default_rng(0)
    users = np.maximum(900 // np.arange(2, 3502), np.linspace(9, 1, 3500).astype(int))
    appeal = np.log(np.arange(USERS) + 1)[:, None] - rng.gumbel(size=(USERS, len(users)))
    consumed = appeal.argsort(axis=0).argsort(axis=0) < users
    rows = Rows.of_lists([np.flatnonzero(row) for row in consumed])
    return Histories(rows, None, ["u"] * USERS, ["i"] * len(users), seed=0)


def test_p_values():
    train = long_tail()
    counts = (train.matrix().T @ train.matrix()).toarray().astype(float)
    assert len(train.population) == USERS
    assert set(counts[:2048, 2100:3000].max(axis=1)) >= {3, 4}
    model, queries = fitted(train, "cgrs").model, groups_of(train, *GROUPS)
    profiles, found = model.profiles(queries), model.score_groups(queries)
    is_probe, weights = model.draw_probes(profiles.items, queries.seeds), profiles.numerators(USERS)
    for group, members in enumerate(GROUPS):
        span = profiles.items.span(slice(group, group + 1))
        items, probing = profiles.items.values[span], is_probe[span]
        covered = [
            1
            + np.sort(weights[span][~probing] * row[items[~probing]]).searchsorted(scaled, "right")
            for row in counts[items[probing]]
            for scaled in [row * len(members) * USERS]
        ]
        expected = np.sum(covered, axis=0) / (len(covered) * ((~probing).sum() + 1))
        assert found[group].tolist() == expected.tolist()
