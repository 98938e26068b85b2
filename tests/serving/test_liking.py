"""Liking, on invented ratings whose true chances are known."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit

from cgrs_cli import api
from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.serving.liking import _cut_at_random_moments

USERS, ITEMS, RETURNERS, DAY = 800, 120, 30, 86_400
_rng = np.random.default_rng(0)
CHANCES = expit(_rng.normal(0, 1.5, (USERS, 1)) + _rng.normal(0, 1.2, ITEMS))


@pytest.fixture(scope="module")
def pairs():
    """Each user rates 25 items on one day. A few come back at the end, and then like nothing."""
    rng, rows = np.random.default_rng(1), []
    for user in range(USERS):
        for place, item in enumerate(rng.permutation(ITEMS)[: 25 + 10 * (user < RETURNERS)]):
            day, liked = (
                (user, rng.random() < CHANCES[user, item]) if place < 25 else (USERS, False)
            )
            rows.append((user, item, 5 if liked else 3, 10**9 + day * DAY + place))
    return pd.DataFrame(rows, columns=["user", "item", "rating", "time"])


def fitted(pairs, folder, method="popular", **more):
    pairs.to_csv(folder / "ratings.csv", index=False)
    config = {"dataset": {"path": folder / "ratings.csv"}, "ratings": {"like": 4}}
    return api.fit(config, method, **more)


def worst_gap(said, true):
    """Between the means of the two, in any fifth of the range."""
    gaps = pd.Series(np.subtract(said, true)).groupby(np.multiply(said, 5).astype(int)).mean()
    return gaps.abs().max()


@pytest.mark.parametrize(("method", "dropped"), [("blend", []), ("popular", ["time"])])
def test_liking_is_calibrated_even_if_those_who_came_back_are_odd(pairs, tmp_path, method, dropped):
    advisor = fitted(pairs.drop(columns=dropped), tmp_path, method)
    lists = advisor.recommend_many([[user] for user in range(RETURNERS, 300)], ITEMS)
    picks = [(int(advice.members[0]), pick) for advice in lists for pick in advice.items]
    said = [pick.liking for _, pick in picks]
    true = [CHANCES[user, int(pick.item)] for user, pick in picks]
    assert worst_gap(said, true) < 0.05
    assert np.corrcoef(said, true)[0, 1] > 0.9


def test_a_guest_who_rates_nothing_gets_the_mean_of_everyones_chances(pairs, tmp_path):
    advisor = fitted(pairs[pairs.user >= RETURNERS], tmp_path)
    picks = advisor.recommend(top=ITEMS, guests=["#1; #2"]).items
    true = [CHANCES[:, int(pick.item)].mean() for pick in picks]
    said = [pick.liking for pick in picks]
    assert np.mean(said) == pytest.approx(np.mean(true), abs=0.03)
    assert np.polyfit(said, true, 1)[0] == pytest.approx(1, abs=0.1)


def test_there_is_no_liking_without_likes_or_with_nothing_to_learn_from(pairs, tmp_path):
    assert fitted(pairs, tmp_path, any_rating=True).recommend([1]).items[0].liking is None
    assert fitted(pairs.drop_duplicates("user"), tmp_path).recommend([1]).items[0].liking is None


def test_a_history_is_cut_between_two_visits_and_nothing_later_is_known():
    times = np.tile(np.r_[10**12 + np.arange(15), np.arange(5)], 50)
    rows = Rows.of_lengths([20] * 50, np.tile(np.arange(20), 50))
    known, held = _cut_at_random_moments(Histories(rows, times, range(50), range(20), seed=0))
    assert np.array_equal(known, times < 5)
    assert np.array_equal(held, (times >= 10**12) & (times < 10**12 + 10))
