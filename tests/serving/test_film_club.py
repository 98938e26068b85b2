"""Guests from files, filters, liking and reasons, on invented films of three genres."""

import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from cgrs_cli import api
from cgrs_cli.errors import UsageError
from cgrs_cli.serving.explanations import _particular
from cgrs_cli.serving.guests import Guest
from cgrs_cli.serving.request import Member, Request
from cgrs_cli.serving.strata import GroupStratum
from cgrs_cli.serving.titles import Titles

GENRES = ["Comedy", "Drama", "Horror"]
LETTERBOXD = "Date,Name,Year,Letterboxd URI,Rating"


@pytest.fixture(autouse=True)
def in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def year(film):
    return 1900 + film


@pytest.fixture(scope="module")
def club(tmp_path_factory):
    """Film f is of genre f % 3. User u watches all genres, but likes mostly genre u % 3."""
    folder, rng, rows = tmp_path_factory.mktemp("club"), np.random.default_rng(0), []
    for user in range(300):
        for day, film in enumerate(rng.permutation(90)[: 20 + user % 20]):
            liked = rng.random() < (0.9 if film % 3 == user % 3 else 0.2)
            time = 10**9 + day * 10**8 // (20 + user % 20)
            rows.append((user, film, 5 if liked else rng.choice([1, 3]), time))
    pd.DataFrame(rows, columns=["user", "item", "rating", "time"]).to_csv(
        folder / "ratings.csv", index=False
    )
    films = [f"{film},Film {film} ({year(film)}),{GENRES[film % 3]}" for film in range(90)]
    (folder / "films.csv").write_text("\n".join(["item,title,genres", *films]))
    dataset = {"path": str(folder / "ratings.csv"), "titles": str(folder / "films.csv")}
    config = {"dataset": dataset, "ratings": {"like": 4, "dislike": 2}, "relevance": "no-misery"}
    (folder / "club.yaml").write_text(json.dumps(config))
    return folder / "club.yaml"


@pytest.fixture(scope="module")
def advisor(club):
    return api.fit(club)


def export(path, genre, more=()):
    """Of someone who saw the first 30 films, and liked only those of one genre."""
    rows = [f"2024-01-01,Film {f},{year(f)},u,{5 if f % 3 == genre else 1}" for f in range(30)]
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text("\n".join([LETTERBOXD, *rows, *more]))
    return path


def films(advice):
    return [int(pick.item) for pick in advice.items]


def test_a_file_gives_a_guest_whose_dislikes_count(advisor):
    for genre in (0, 2):
        advice = advisor.recommend(top=90, guest_files=export("anna.csv", genre))
        assert advice.members == ["anna"] and sorted(films(advice)) == list(range(30, 90))
        assert {film % 3 for film in films(advice)[:10]} == {genre}
        assert all(int(item.item) % 3 == genre for pick in advice.items for item in pick.support)


def test_titles_that_the_data_lacks_are_counted_and_listed(cgrs, club):
    export("a/ratings.csv", 0, ["2024-01-01,Film 40,2019,u,5", "2024-01-01,Film 41,1942,u,5"])
    Path("ratings.csv").write_text("Nothing Known\n")
    asked = f"recommend {club} --method ease --guest-file a/ratings.csv --guest-file ratings.csv"
    assert "30 titles, rated out of 5. The data lacks 2 more: Film 40 (2019)" in cgrs(asked).stdout
    advice = json.loads(cgrs(f"{asked} --top 90 --format json").stdout)
    assert advice["members"] == ["a/ratings.csv", "ratings.csv"]
    assert advice["exports"]["ratings.csv"]["unknown"] == ["Nothing Known"]
    listed = {pick["item"] for pick in advice["items"]}
    assert "40" in listed and "41" not in listed, "a year apart, it may well be the same film"


@pytest.mark.parametrize(
    ("text", "ratings"),
    [
        ("Const,Your Rating,Title,Year\nt,4,Film 1,1901\nt,1,Film 2,1902", (2, 1)),
        ("title,rating\nFilm 1,4\nFilm 2,", (4, None)),
        ("Film 1, 8\nFilm 2, 5", (4, 2.5)),
        ("Film 1, 80\nFilm 2, 100", (4, 5)),
    ],
)
def test_a_scale_is_mapped_in_proportion(advisor, text, ratings):
    Path("ben.csv").write_text(text)
    assert advisor.resolver.request((), files="ben.csv").members[0].guest.ratings == ratings


def test_what_a_guest_rated_below_min_rating_is_only_barred(club):
    advisor = api.fit(club, "popular", {"dataset.min_rating": 3})
    advice = advisor.recommend(top=90, guest_files=export("anna.csv", 0))
    assert len(advice.guests["anna"]) == 10 and min(films(advice)) == 30


def test_a_dislike_is_only_barred_where_every_rating_counts(club):
    advisor = api.fit(club, "popular", any_rating=True)
    advice = advisor.recommend(top=90, guest_files=export("anna.csv", 0))
    assert len(advice.guests["anna"]) == 10 and min(films(advice)) == 30


@pytest.mark.parametrize(
    ("title", "matched", "barred"),
    [
        ("The Heron Returns", [1], [1]),
        ("Lamp Wars", [], [0, 1]),
        ("Dynamo: Reborn", [], [2]),
        ("Dynamo 1995", [2], [2]),
        ("Dynamo [1996]", [], [2]),
        ("Dynamo 2049", [], []),
        ("12. Dynamo", [2], [2]),
        pytest.param("1. " * 2_000 + "Dynamo", [2], [2], id="endless numbering"),
    ],
)
def test_a_title_with_no_year_bars_all_that_it_may_be(title, matched, barred):
    names = ["Lamp Wars: Dawn (1977)", "Lamp Wars: The Heron Returns (1980)", "Dynamo (1995) (V)"]
    assert Titles("abc", names, np.ones(3, int)).exported(title, None) == (matched, barred)


def test_a_guest_from_a_file_is_matched_by_users_who_show_their_dislikes(advisor):
    guest = Member("anna", guest=Guest(tuple(range(35)), (3.0,) * 35))
    stratum = GroupStratum.of(Request(None, [Member("1", 1), guest]), [21], [0, 25, 30, 99])
    assert (stratum.lightest, stratum.heaviest) == ((0, 25), (30, 99))
    train = advisor.calibrator.whole
    light, heavy = train.rows.lengths.argmin(), train.rows.lengths.argmax()
    ((place, shown),) = stratum.stand_ins(train, np.array([[heavy, light]])).items()
    assert place == 0 and sorted(shown.items) == sorted(train.rows.row(heavy))
    assert set(shown.ratings) == {1, 3, 5}


def test_filters_narrow_the_candidates(cgrs, club):
    filters = "--category comedy --category HORROR --years 1930-1939 --exclude 'Film 33; #35'"
    asked = f"recommend {club} --method ease --guest 'Film 30' {filters} --format json"
    advice = json.loads(cgrs(asked).stdout)
    assert sorted(pick["item"] for pick in advice["items"]) == ["32", "36", "38", "39"]
    assert advice["candidates"] == 4 and "pass the filter" in advice["confidence"]


def test_a_filter_that_leaves_nothing_or_is_misspelt_is_refused(advisor, few_users):
    with pytest.raises(UsageError, match="has no years"):
        api.recommend(few_users, [1], years="1990-")
    with pytest.raises(UsageError, match="did you mean 'comedy'"):
        advisor.recommend([1], categories="Comdy")
    with pytest.raises(UsageError, match="no item passes"):
        advisor.recommend([1], categories="Drama", years=1900)


def test_the_promise_is_calibrated_under_the_filter(club):
    """A random order holds 70% of the relevant items in 70% of the candidates, however many."""
    advisor = api.fit(club, "random")
    for filters in ({}, {"years": (1900, 1944)}):
        answers = advisor.recommend_many([[user] for user in range(20)], 1, 0.3, **filters)
        shares = [advice.set_size / advice.candidates for advice in answers]
        assert np.mean(shares) == pytest.approx(0.72, abs=0.1)


def test_a_member_of_more_weight_gets_more_of_the_list(advisor):
    first, second = (
        [film % 3 for film in films(advisor.recommend([0, 1], weights=weights))]
        for weights in ("9,1", [1, 9])
    )
    assert first.count(0) > 6 and second.count(1) > 6


def test_liking_is_the_least_of_the_members_chances_if_they_take_it(advisor):
    first, second, both = (
        {int(pick.item): pick.liking for pick in advisor.recommend(members, 90).items}
        for members in ([18], [19], [18, 19])
    )
    for own, chance in ((True, 0.9), (False, 0.2)):
        said = [liking for film, liking in first.items() if (film % 3 == 0) == own]
        assert np.mean(said) == pytest.approx(chance, abs=0.12)
    assert both == pytest.approx({f: min(first[f], second[f]) for f in both}, abs=1e-3)


def test_a_guest_with_no_ratings_is_not_taken_to_like_everything(advisor):
    Path("watched.csv").write_text("\n".join(titles := [f"Film {film}" for film in range(30)]))
    for guest in ({"guest_files": "watched.csv"}, {"guests": [titles]}):
        advice = advisor.recommend(top=90, **guest)
        assert np.mean([pick.liking for pick in advice.items]) == pytest.approx(0.43, abs=0.05)


def test_an_item_that_speaks_for_every_pick_gives_way_to_particular_ones():
    evidence = np.column_stack([np.ones(6), 0.6 * np.eye(6)])
    assert _particular(evidence).argmax(axis=1).tolist() == [0, 2, 3, 4, 5, 6]
