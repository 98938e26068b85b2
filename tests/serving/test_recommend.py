import io
import json
from pathlib import Path

import pandas as pd
import pytest

from cgrs_cli import api

ASK = "recommend demo --method item-knn"


def table(result):
    return pd.read_csv(io.StringIO(result.stdout), dtype={"item": str, "group": str})


def test_picks_are_new_to_the_members_and_supported_by_what_they_liked(cgrs, demo, ratings):
    asked = f"{ASK} --members 1,2,3 --set ratings.like=4 --format json"
    advice, own = json.loads(cgrs(asked).stdout), ratings[ratings.user.isin(["1", "2", "3"])]
    assert (advice["promise"], advice["horizon"], len(advice["items"])) == (None, 10, 10)
    assert advice["candidates"] == len(demo.item_ids) - own.item.nunique()
    for column in ("score", "p_value", "chance"):
        values = [pick[column] for pick in advice["items"]]
        assert values == sorted(values, reverse=True)
    for pick in advice["items"]:
        liked = own.item[own.user.isin(pick["for_members"]) & (own.rating >= 4)]
        assert pick["item"] not in set(own.item)
        assert pick["title"] == demo.titles[demo.item_ids.index(pick["item"])]
        assert pick["support"] and {item["item"] for item in pick["support"]} <= set(liked)


def test_the_table_shows_chances_and_the_other_forms_keep_scores_and_p_values(cgrs):
    lines = cgrs(f"{ASK} --members 1,2").stdout.splitlines()
    assert lines[2].split() == ["rank", "item", "title", "liking", "chance", "for", "because", "of"]
    assert max(map(len, lines)) <= 100
    columns = "rank item title score p_value support chance for_members liking"
    assert table(cgrs(f"{ASK} --members 1,2 --format csv")).columns.tolist() == columns.split()


@pytest.mark.parametrize("promise", ["", "--promise member-coverage", "--promise hit"])
def test_the_list_is_the_items_whose_p_value_exceeds_epsilon(cgrs, promise):
    asked = f"recommend demo --members 7,8 --method popular --format csv {promise}"
    longer, result = table(cgrs(f"{asked} --epsilon 0.1")), cgrs(f"{asked} --epsilon 0.3")
    assert table(result).item.tolist() == longer.item[longer.p_value > 0.3].tolist()
    assert 0 < len(table(result)) < len(longer)
    assert "at least 70%" in result.stderr


@pytest.mark.parametrize(
    ("options", "promise", "epsilon"),
    [("--epsilon 0.2", "coverage", 0.2), ("--promise hit", "hit", 0.1)],
)
def test_a_list_that_is_cut_short_says_so(cgrs, options, promise, epsilon):
    advice = json.loads(cgrs(f"{ASK} --members 1,2 {options} --top 3 --format json").stdout)
    assert (advice["promise"], advice["epsilon"], len(advice["items"])) == (promise, epsilon, 3)
    assert advice["set_size"] > 3
    assert "whole list, and not for the first 3 alone" in advice["confidence"]


def test_an_empty_list_names_an_epsilon_that_gives_one():
    advisor = api.fit("demo", "item-knn", any_rating=True)
    empty = advisor.recommend(range(1, 9), promise="precision")
    assert (empty.epsilon, empty.items) == (0.3, [])
    assert "wrong too often" in empty.confidence
    other = float(empty.confidence.partition("ε = ")[2].split()[0])
    assert advisor.recommend(range(1, 9), epsilon=other, promise="precision").items
    assert not advisor.recommend(range(1, 9), epsilon=other - 0.05, promise="precision").items


def test_nothing_that_a_member_rated_is_listed_whatever_the_filters(cgrs, ratings):
    asked = f"{ASK} --members 1,2,3 --set dataset.min_rating=4 --top 300 --format csv"
    rated = set(ratings.item[ratings.user.isin(["1", "2", "3"])])
    for guest in ("", "--guest '#5'"):
        listed = set(table(cgrs(f"{asked} {guest}")).item)
        assert len(listed) == 300 and not listed & rated


def test_many_groups_get_the_answers_that_each_would_get_alone(cgrs):
    groups = {"b": "1,2", "c": "9,4,5", "a": "3,700", "d": "2,1"}
    rows = [f'{name},"{members}"' for name, members in groups.items()]
    Path("groups.csv").write_text("\n".join(["group,members", *rows]))
    asked = f"{ASK} --promise hit --epsilon 0.5"
    answers = json.loads(cgrs(f"{asked} --groups groups.csv --format json").stdout)
    assert [advice["group"] for advice in answers] == sorted(groups)
    for advice in answers:
        alone = cgrs(f"{asked} --members {groups[advice['group']]} --format json")
        assert advice["items"] == json.loads(alone.stdout)["items"]
    rows = table(result := cgrs(f"{asked} --groups groups.csv --format csv"))
    assert rows.columns[0] == "group" and "at least 50% of the members" in result.stderr
    assert rows.item.tolist() == [pick["item"] for advice in answers for pick in advice["items"]]


def test_a_listed_member_may_have_no_history(cgrs):
    Path("groups.csv").write_text('group,members\na,"1,2,99999"\nb,"3,4"\n')
    result = cgrs(f"{ASK} --groups groups.csv --promise hit --top 2 --format json")
    assert "such as '99999', have no history" in result.stderr
    first, _ = json.loads(result.stdout)
    assert first["members"] == ["1", "2", "99999"] and first["calibration_groups"] > 50


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--members 1,nobody,007", "has no user 'nobody', '007'"),
        ("--members 1,1", "'1' is named twice"),
        ("--members ,", "from 1 to"),
        ("", "name one group"),
        ("--members 1 --groups groups.csv", "name one group"),
        ("--groups missing.csv", "no groups file missing.csv"),
        ("--guest ';'", "at least one title"),
        ("--guest 'zzz; #5' --guest qqq", "'qqq' fits no item"),
        ("--members 1,2 --weights 1", "for each of 1, 2"),
        ("--members 1,2 --weights 1,0", "above 0"),
        ("--members 1,2 --weights 1,nan", "above 0"),
        ("--groups groups.csv --weights 1,2", "column 'weight'"),
        ("--members 1 --category drama", "titles file gives none"),
        ("--members 1 --years 90s", "like 1990-1999"),
        ("--members 1 --exclude zzz", "fits no item"),
        ("--members 1 --horizon 5000000", "should be from 1 to"),
        ("--members 1 --promise hits", "did you mean 'hit'?"),
        ("--members 1 --method blnd", "did you mean 'blend'?"),
    ],
)
def test_refusals_come_before_any_fitting(cgrs, options, message):
    result = cgrs(f"recommend demo --set seed=77 {options}")
    assert (result.exit_code, message in result.stderr) == (2, True)
    assert "Fitting" not in result.stderr


@pytest.mark.parametrize("relevance", ["any", "majority", "all"])
def test_a_promise_says_which_items_and_members_it_leaves_out(relevance):
    advisor = api.fit("demo", "popular", {"relevance": relevance}, any_rating=True)
    said = advisor.recommend("1,2,3", 1, 0.5, "hit").confidence
    assert "new to the group count, and only members who have one" in said
    assert "each member's next 10 items" in said and ("shared" in said) == (relevance != "any")


def test_a_group_with_no_candidates_gets_no_promise_and_is_named(cgrs):
    rows = [f"u{user},i{item}" for user in range(40) for item in range(6) if item != user % 7]
    Path("full.csv").write_text("\n".join(["user,item", *rows]))
    Path("full.yaml").write_text("dataset: {path: full.csv}")
    Path("groups.csv").write_text('group,members\nsated,"u0,u1"\nhungry,"u0,u7"\n')
    asked = "recommend full.yaml --method popular --groups groups.csv --format csv --promise hit"
    said = cgrs(f"{asked} --epsilon 0.01").stderr
    assert "'sated': The members have had every item, so there is no list and no promise." in said
    assert "'hungry': The calibration groups cannot show" in said


def test_a_member_whom_a_filter_removed_is_refused_by_name(cgrs, ratings):
    counts = ratings.user.value_counts()
    light, heavy = counts.index[-1], counts.index[0]
    Path("groups.csv").write_text(f'group,members\na,"{heavy},{light}"\n')
    asked = f"{ASK} --set dataset.min_user_items={counts.min() + 1}"
    listed = f"--members {heavy},{light} --set groups.file=groups.csv"
    for who in ("--groups groups.csv", listed):
        result = cgrs(f"{asked} {who}")
        assert result.exit_code == 2 and f"removed 1 of the members ('{light}')" in result.stderr


def test_a_lone_id_need_not_be_text():
    advice = api.recommend("demo", 5, "popular", guests=7)
    assert advice.members == ["5", "guest"] and advice.guests["guest"][0].item == "7"
