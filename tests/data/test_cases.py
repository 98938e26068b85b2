"""Small files, all invented, in the forms that are most easily misread."""

import re
from pathlib import Path

import pytest
import yaml

from cgrs_cli.data.groups.members import read_groups
from cgrs_cli.data.load import load
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.errors import CgrsError

CASES = Path(__file__).parent / "cases"
USUAL = (6, 9, 24)


def read(name, **keys):
    return load(DatasetSettings(path=CASES / name, **keys))


def size(data):
    return data.description.users, data.description.items, data.description.ratings


@pytest.mark.parametrize(
    ("name", "expected"),
    [("adjacency-list/train.txt", (4, 7, 12)), ("json-lines/reviews.jsonl", USUAL)],
)
def test_what_is_plain_is_read(name, expected):
    assert size(read(name)) == expected


@pytest.mark.parametrize(
    ("name", "problem", "hint", "expected"),
    [
        (
            "bad-skip-hint/held-out.rating",
            "may hold row numbers",
            "columns: [user, item, rating, time]",
            (12, 9, 12),
        ),
        (
            "few-bad-rows/rounded.csv",
            "line 11: .*rounded.* 1 of 24 rows",
            "bad_rows: drop",
            (6, 9, 23),
        ),
        (
            "few-bad-rows/guests.csv",
            "line 6: .*missing. 2 of 24 rows",
            "bad_rows: drop",
            (6, 9, 22),
        ),
        ("footer-or-rule/footer.csv", "line 26: .*totals", "bad_rows: drop", USUAL),
        ("footer-or-rule/rule.csv", "line 2: .*ruled line", "bad_rows: drop", USUAL),
        (
            "item-first/ratings.csv",
            "may hold Amazon's items",
            "columns: [item, user, rating, time]",
            USUAL,
        ),
        ("item-lists/commas.txt", "line 1: .*holds several values", "layout: lists", USUAL),
        ("item-lists/spaces.txt", "line 1: .*holds several values", "layout: lists", USUAL),
        ("item-lists/seq.inter", "line 2: .*holds several values", "layout: lists", USUAL),
        ("label-zero/clicks.inter", "30 of 54 rows are labelled 0", "min_rating: 1", USUAL),
    ],
)
def test_the_hint_of_a_refusal_gives_the_right_result(name, problem, hint, expected):
    with pytest.raises(CgrsError, match=f"{problem}.*{re.escape(hint.partition(': ')[2])}"):
        read(name)
    assert size(read(name, **yaml.safe_load(hint))) == expected


@pytest.mark.parametrize("bad_rows", ["refuse", "drop"])
def test_mixed_separators_are_named(bad_rows):
    with pytest.raises(CgrsError, match=r"line 1: the user '11 326 2' .*separator: space"):
        read("spaces-then-tab/ratings.txt", bad_rows=bad_rows)


def test_a_header_of_unknown_words_is_not_taken_for_a_rating():
    with pytest.raises(CgrsError, match=r"line 1: .*dataset.header"):
        read("text-header/loans.csv")
    assert size(read("text-header/loans.csv", header=True, columns=["user", "item"])) == (3, 3, 6)
    assert size(read("text-header/loans.csv", header=False)) == (4, 4, 7)


def test_months_are_not_decimal_numbers():
    with pytest.raises(CgrsError, match=r"time_format: .*'%m.%Y'"):
        read("month-year/ratings.csv")
    years = read("month-year/ratings.csv", time_format="%m.%Y").times.astype("datetime64[us]")
    assert sorted(years.astype("datetime64[Y]").astype(str)) == ["2020"] * 12 + ["2021"] * 12


def test_dates_under_an_unknown_name_are_asked_about_where_they_matter(cgrs):
    name = "unknown-time-column/sales.csv"
    data = f"ml100k --set 'dataset.path={CASES / name}'"
    run = f"run {data} --set groups.sizes=2 --set methods=popular --dry-run"
    assert cgrs(run).exit_code == 0
    for line in (f"{run} --set split=leave-one-out", f"recommend {data} --members 1"):
        question = r"'t_dat' may hold the times.*{time: 1}.*{time: null}"
        assert re.search(question, cgrs(line).stderr)
    assert "ignored: 't_dat'" in read(name, columns={"time": None}).description.reading
    timed = read(name, columns={"time": 1})
    assert (size(timed), timed.description.timed) == (USUAL, True)


def test_group_ids_with_gaps_are_not_taken_for_members():
    users = read("group-ids-with-gaps/ratings.csv").user_ids
    with pytest.raises(CgrsError, match=r"may hold groups or members. Give the file a header"):
        read_groups(CASES / "group-ids-with-gaps/groups.csv", users)


def test_members_without_history_stay():
    users = read("members-without-history/ratings.csv").user_ids
    groups = read_groups(CASES / "members-without-history/groups.txt", users).groups
    assert [len(set(members) & set(users)) for members in groups.values()] == [2, 2, 2, 3]
    assert set().union(*groups.values()) - set(users) == {"77", "78"}
