import io
import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cgrs_cli import api
from cgrs_cli.data.location import data_folder
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.protocol.split import training_mask, whole_histories
from cgrs_cli.serving.fitting import calibration_pool


def history(data, name):
    user = data.user_ids.index(name)
    return {data.item_ids[item] for item in data.items[data.indptr[user] : data.indptr[user + 1]]}


def test_picks_are_new_to_the_members_and_supported_by_their_items(cgrs, demo):
    advice = json.loads(cgrs("recommend demo --members 1,2,3 --format json").stdout)
    seen = history(demo, "1") | history(demo, "2") | history(demo, "3")
    p_values = [pick["p_value"] for pick in advice["items"]]
    assert (advice["method"], len(advice["items"])) == ("blend", 10)
    assert advice["candidates"] == len(demo.item_ids) - len(seen)
    assert p_values == sorted(p_values, reverse=True)
    for pick in advice["items"]:
        assert pick["item"] not in seen
        assert pick["title"] == demo.titles[demo.item_ids.index(pick["item"])]
        assert pick["support"] and {item["item"] for item in pick["support"]} <= seen


def test_the_set_is_the_items_whose_p_value_exceeds_epsilon(cgrs):
    asked = "recommend demo --members 7,8 --method popular --format csv"
    everything = pd.read_csv(io.StringIO(cgrs(f"{asked} --top 5000").stdout))
    result = cgrs(f"{asked} --epsilon 0.3")
    chosen = pd.read_csv(io.StringIO(result.stdout))
    assert chosen.item.tolist() == everything.item[everything.p_value > 0.3].tolist()
    assert 0 < len(chosen) < len(everything)
    assert "at most 30%" in result.stderr


def test_a_stored_model_answers_the_same_in_any_order_of_members_and_damage_is_mended(cgrs):
    asked = "recommend demo --set seed=5 --method ease --format csv --members"
    first, stored = cgrs(f"{asked} 4,5"), cgrs(f"{asked} '5, 4'")
    for path in (data_folder() / "models").glob("[!.]*"):
        path.write_bytes(path.read_bytes()[:500])
    mended = cgrs(f"{asked} 4,5")
    assert first.stdout == stored.stdout == mended.stdout
    assert ["Fitting" in result.stderr for result in (first, stored, mended)] == [True, False, True]


@pytest.mark.parametrize("members", [[0], [1, 2, 3], list(range(0, 1000, 25))])
def test_nothing_is_held_out_from_the_members(demo, members):
    _, fitted = api.fit("demo", "popular").fit(members)
    assert (
        fitted.split.train.rows.lengths[members].tolist() == np.diff(demo.indptr)[members].tolist()
    )
    assert set(np.flatnonzero(fitted.split.test.rows.lengths)) == set(
        calibration_pool(1000, members, 0)
    )


@pytest.mark.parametrize("method", ["cgrs", "ease", "blend"])
def test_sets_cover_what_members_go_on_to_consume(demo, method, monkeypatch):
    # The advisor knows the first 60% of the members' histories, and the rest is their future.
    others = np.delete(np.arange(1000), calibration_pool(1000, [], 0))
    asking = np.random.default_rng(0).permutation(others)[:200]
    everything = whole_histories(demo, 0, Goal())
    future = ~training_mask(everything, "temporal", 0.6, "test")
    future &= everything.rows.repeat(np.isin(np.arange(1000), asking))
    ends = np.append(0, np.cumsum(~future))[demo.indptr]
    description = replace(demo.description, checksum="the past")
    past = replace(
        demo,
        indptr=ends,
        items=demo.items[~future],
        times=demo.times[~future],
        ratings=demo.ratings[~future],
        description=description,
    )
    monkeypatch.setattr("cgrs_cli.serving.advisor.load", lambda _: past)
    advisor, misses = api.fit("demo", method), []
    for members in np.array(demo.user_ids)[asking].reshape(-1, 2).tolist():
        wanted = (
            set()
            .union(*(history(demo, m) for m in members))
            .difference(*(history(past, m) for m in members))
        )
        chosen = {pick.item for pick in advisor.recommend(members, epsilon=0.3).items}
        misses.append(len(wanted - chosen) / len(wanted))
    assert np.mean(misses) == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--members 1,nobody,007", "has no user 'nobody', '007'"),
        ("--members 1,1", "'1' is named twice"),
        ("--members ,", "from 1 to"),
        ("--members 1 --method blnd", "did you mean 'blend'?"),
    ],
)
def test_refusals(cgrs, options, message):
    result = cgrs(f"recommend demo {options}")
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_with_too_few_users_to_calibrate_it_says_so(cgrs):
    Path("few.csv").write_text("user,item\na,x\na,y\nb,y\nb,z\nc,x\nc,w\nd,v\n")
    result = cgrs(
        "recommend demo --set dataset.path=few.csv --members a,b --method grs --epsilon 0.5"
    )
    assert "holds 2 of 2 candidates" in result.stdout
    assert "says nothing" in result.stdout
