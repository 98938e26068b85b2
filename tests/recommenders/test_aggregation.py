import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import rankdata

from cgrs_cli.recommenders import list_builders
from cgrs_cli.recommenders.aggregation import STRATEGIES

SCORES = np.array([[4.0, 2.0, 0.0, 2.0], [-1.0, 1.0, 3.0, 2.0]])
KEYS = np.arange(4, dtype=np.uint32)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("average", [1.5, 1.5, 1.5, 2]),
        ("least-misery", [-1, 1, 0, 2]),
        ("most-pleasure", [4, 2, 3, 2]),
        ("multiplicative", np.sqrt([0, 1 / 4, 0, 3 / 8])),
        ("borda", (rankdata(SCORES, axis=1) - 1).sum(axis=0) / 8),
        ("fairness", [-1, -4, -2, -3]),
    ],
)
def test_by_hand(name, expected):
    assert STRATEGIES[name](SCORES, KEYS) == pytest.approx(expected)


@st.composite
def tables(draw):
    rng = np.random.default_rng(draw(st.integers(0, 10**6)))
    scores = rng.random((draw(st.integers(1, 4)), draw(st.integers(8, 20))))
    return scores, draw(st.integers(2, 8))


def assert_greedy(picks, n_items, value):
    """Each pick is as good as any item that was left."""
    assert len(set(picks)) == len(picks)
    for place, pick in enumerate(picks):
        best = max(
            value(picks[:place], item) for item in range(n_items) if item not in picks[:place]
        )
        assert value(picks[:place], pick) == pytest.approx(best)


@given(tables())
def test_gfar_against_its_definition(table):
    scores, places = table
    borda = (places - rankdata(-scores, axis=1)).clip(0)
    relevant = borda / borda.sum(axis=1, keepdims=True)

    def served(earlier, item):
        return (1 - np.prod(1 - relevant[:, [*earlier, item]], axis=1)).sum()

    assert_greedy(list_builders.gfar(scores, places).tolist(), scores.shape[1], served)


@given(tables())
def test_ep_fuzzda_against_its_definition(table):
    utility, places = table

    def gain(earlier, item):
        owed = utility[:, [*earlier, item]].sum() / len(utility) - utility[:, earlier].sum(axis=1)
        return np.minimum(utility[:, item], owed.clip(0)).sum()

    assert_greedy(list_builders.ep_fuzzda(utility, places).tolist(), utility.shape[1], gain)


@pytest.mark.parametrize("name", ["fairness", "gfar", "ep-fuzzda"])
def test_a_list_of_a_hundred_is_followed_by_the_average(name):
    scores = np.random.default_rng(0).random((3, 250))
    found = STRATEGIES[name](scores, np.arange(250, dtype=np.uint32))
    averages = scores.mean(axis=0)[np.argsort(-found)]
    assert sorted(-found) == list(range(1, 251))
    assert np.all(np.diff(averages[100:]) < 0)
    assert not np.all(np.diff(averages[:100]) < 0)
