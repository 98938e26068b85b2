import json
import sys
import threading
import time
from pathlib import Path

import numpy as np
import pytest

from cgrs_cli import api
from cgrs_cli.errors import UsageError

PLUGIN = """
import numpy as np

class Counting:
    fits = 0

    def fit(self, train):
        type(self).fits += 1
        self.matrix = train.matrix().toarray()

    def score_users(self, users):
        return self.matrix[users] @ self.matrix.T @ self.matrix


class OfGroups(Counting):
    def score_groups(self, groups):
        return [self.score_users(members).sum(axis=0) for members in groups]


class Saved(Counting):
    def save(self):
        return {"matrix": self.matrix}

    def load(self, arrays, train):
        self.matrix = arrays["matrix"]


def mean(scores, weights):
    return weights @ scores


def unserved(top):
    served = np.cumsum(top.member_relevant, axis=1)[top.member_totals > 0] > 0
    return np.append(1, 1 - served.mean(axis=0)) if len(served) else np.zeros(top.k + 1)


unserved.promise, unserved.order = "on average, {share} of the members are served", "hit"
"""


@pytest.fixture
def mine(tmp_path, monkeypatch):
    (tmp_path / "served.py").write_text(PLUGIN)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "served", raising=False)
    return lambda name: getattr(sys.modules["served"], name)


@pytest.mark.parametrize("name", ["Counting", "OfGroups"])
def test_a_model_is_fitted_once_a_step_and_refuses_guests(name, few_users, mine):
    advisor = api.fit(few_users, f"served:{name}")
    for members in ([1], [2, 3], [4, 5]):
        advice = advisor.recommend(members, 3, promise="hit", epsilon=0.3)
        assert 3 <= advice.set_size < advice.candidates
    assert mine(name).fits == 4
    with pytest.raises(UsageError, match="cannot serve a guest"):
        advisor.recommend([1], guests=["#159"])


@pytest.mark.parametrize(("name", "refits"), [("Saved", 0), ("Counting", 1)])
def test_the_hook_spares_the_refit(name, refits, few_users, mine):
    first = api.recommend(few_users, [1, 2], f"served:{name}", 5, 0.3)
    mine(name).fits = 0
    assert api.recommend(few_users, [1, 2], f"served:{name}", 5, 0.3) == first
    assert mine(name).fits == refits


def test_an_aggregation_and_a_guarantee_of_ones_own_give_the_built_in_list(few_users, mine):
    own = {
        "methods": [{"name": "ease", "aggregate": "served:mean"}],
        "guarantees": "served:unserved",
    }
    theirs = api.recommend(few_users, [1, 2, 3], "ease", None, 0.3, own, "unserved")
    ours = api.recommend(few_users, [1, 2, 3], "ease", None, 0.3, promise="hit")
    assert [pick.item for pick in theirs.items] == [pick.item for pick in ours.items]
    assert theirs.track_record == ours.track_record != []
    assert theirs.confidence.startswith("On average, 70% of the members are served")


def test_a_method_and_a_promise_may_be_objects(few_users, mine):
    named = api.recommend(few_users, [1, 2], "served:Counting", 5, 0.3, promise="served:unserved")
    given = api.recommend(few_users, [1, 2], mine("Counting"), 5, 0.3, promise=mine("unserved"))
    assert given.items == named.items and "members are served" in given.confidence


def test_weights_from_a_groups_file_count_or_are_refused(cgrs):
    Path("groups.csv").write_text("group,user,weight\na,1,1000\na,2,1\nb,1,1\nb,2,1\n")
    asked = "recommend demo --format json --top 30 --promise hit --epsilon 0.3 --method"
    weighted, even = json.loads(cgrs(f"{asked} item-knn --groups groups.csv").stdout)
    alone = api.recommend("demo", [1], "item-knn", top=20)

    def shared(advice):
        return len({p["item"] for p in advice["items"][:10]} & {p.item for p in alone.items})

    assert shared(weighted) > shared(even)
    assert weighted["track_record"] != even["track_record"], "calibration groups have weights too"
    refused = cgrs(f"{asked} cgrs --groups groups.csv")
    assert refused.exit_code == 2 and "cannot use members' weights" in refused.stderr


def test_new_categories_are_not_served_from_the_cache(tmp_path):
    class OfDramas:
        def fit(self, train):
            self.scores = np.array([own == ("Drama",) for own in train.categories], float)

        def score_users(self, users):
            return np.tile(self.scores, (len(users), 1))

        def save(self):
            return {"scores": self.scores}

        def load(self, arrays, train):
            self.scores = arrays["scores"]

    ratings, titles = tmp_path / "ratings.csv", tmp_path / "titles.csv"
    rows = [f"{user},{(user + step) % 9}" for user in range(40) for step in range(4)]
    ratings.write_text("\n".join(["user,item", *rows]))
    for drama in (7, 8):
        rows = [f"{item},Film,{'Drama' if item == drama else 'War'}" for item in range(9)]
        titles.write_text("\n".join(["item,title,genres", *rows]))
        advisor = api.fit({"dataset": {"path": ratings, "titles": titles}}, OfDramas)
        assert advisor.recommend([0], top=1).items[0].item == str(drama)


def test_the_models_of_all_steps_are_called_one_at_a_time(few_users):
    busy = threading.Lock()

    class Alone:
        def fit(self, train):
            self.support = train.support

        def score_groups(self, groups):
            assert busy.acquire(blocking=False)
            time.sleep(0.01)
            busy.release()
            return np.tile(self.support, (len(groups), 1))

    answers = api.fit(few_users, Alone).recommend_many([range(4, 6 + n) for n in range(4)], 1)
    assert [len(advice.items) for advice in answers] == [1] * 4
