"""What is held out for calibration, and what follows from how much and when."""

import numpy as np
import pytest

from cgrs_cli import api
from cgrs_cli.serving.titles import Titles

PLUGIN = """
import numpy as np

class Counts:
    def fit(self, train):
        self.counts = np.asarray(train.matrix().sum(axis=0), float).ravel()

    def score_users(self, users):
        return np.tile(self.counts, (len(users), 1))
"""


def shop(path, length, time=lambda day: 1_600_000_000 + 86_400 * day):
    """400 users take an item a day, by popularity. Each one's next ten are returned too."""
    rng, weights = np.random.default_rng(0), 1 / np.arange(20, 220)
    taken = [rng.choice(200, length + 10, False, weights / weights.sum()) for _ in range(400)]
    rows = [
        f"u{user},{item},{time(day)}"
        for user, items in enumerate(taken)
        for day, item in enumerate(items[:length])
    ]
    path.write_text("\n".join(["user,item,time", *rows]))
    return {"dataset": {"path": path}}, [set(map(str, items[length:])) for items in taken]


def test_chances_are_for_the_whole_horizon_where_fewer_items_were_held_out(tmp_path):
    config, later = shop(tmp_path / "shop.csv", 15)
    pairs = [(user, user + 1) for user in range(0, 400, 2)]
    answers = api.fit(config, "popular").recommend_many([[f"u{u}" for u in p] for p in pairs])
    picks = [
        (pick.chance, pick.item in later[first] | later[second])
        for (first, second), advice in zip(pairs, answers, strict=True)
        for pick in advice.items
    ]
    chance, observed = np.mean(picks, axis=0)
    assert observed > 0.2 and chance == pytest.approx(observed, abs=0.05)


def test_a_plugin_gets_a_promise_where_every_user_returns(tmp_path, monkeypatch):
    (tmp_path / "returning_counts.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    config, _ = shop(tmp_path / "shop.csv", 20)
    advice = api.recommend(config, "u1,u2", "returning_counts:Counts", promise="hit", epsilon=0.3)
    assert advice.calibration_groups > 100 and advice.set_size < advice.candidates / 2


@pytest.mark.parametrize(("step", "returns"), [(0.6, True), (0.4, False)])
def test_a_pause_in_serial_dates_is_half_a_day(tmp_path, step, returns):
    config, _ = shop(tmp_path / "shop.csv", 10, lambda day: 45_000 + step * day)
    assert (api.fit(config, "popular").answerer.calibrator.fit.has_returned == returns).all()


def test_a_title_that_fits_only_in_part_is_told(monkeypatch):
    said = []
    monkeypatch.setattr(
        "cgrs_cli.console.log.warning", lambda form, *parts: said.append(form % parts)
    )
    titles = Titles(["1", "2"], ["Up Close (1996)", "Heat (1995)"], np.ones(2))
    assert (titles.find("Up"), titles.find("heat")) == (0, 1)
    assert said == ["'Up' is taken to mean #1 Up Close (1996)"]
