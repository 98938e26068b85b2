import numpy as np
import pytest

from cgrs_cli import api
from cgrs_cli.errors import UsageError
from cgrs_cli.serving.titles import Titles

TITLES = {
    "1": "Toy Story (1995)",
    "2": "Toy Story 2 (1999)",
    "3": "Lion King, The (1994)",
    "4": "Sabrina (1954)",
    "5": "Sabrina (1995)",
    "6": "Amélie (Fabuleux destin d'Amélie Poulain, Le) (2001)",
    "7": "300 (2007)",
    "300": "Schindler's List (1993)",
    "10": "Boot, Das (1981)",
    "11": "Star Wars: Episode IV - A New Hope (1977)",
    "12": "Chasing Amy (1997)",
    "13": "Chasing Amy (1997)",
    "14": "Heat, The (2013)",
    "15": "Heat (1995)",
    "9": "Never Rated (2000)",
}


@pytest.fixture(scope="module")
def titles():
    return Titles(list(TITLES), list(TITLES.values()), np.array([1] * 14 + [0]))


@pytest.mark.parametrize(
    ("text", "item"),
    [
        ("toy story", "1"),
        ("Toy Story 2", "2"),
        ("The Lion King", "3"),
        ("Sabrina (1995)", "5"),
        ("sabrina 1954", "4"),
        ("Amelie", "6"),
        ("Schindlers List", "300"),
        ("schindler’s", "300"),
        ("Heat", "15"),
        ("3", "3"),
        ("#300", "300"),
        ("300 (2007)", "7"),
    ],
)
def test_titles_are_found_as_people_type_them(titles, text, item):
    assert [list(TITLES)[found] for found in titles.typed([text])[text]] == [item]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Sabrina", r"several items; choose from #4 Sabrina \(1954\); #5 Sabrina \(1995\)"),
        ("300", "several items; choose from #300 Schindler.*; #7 300"),
        ("Toy Stroy", "did you mean #1 Toy Story"),
        ("Never Rated", "fits no item"),
        ("???", "fits no item; give titles or ids"),
    ],
)
def test_a_title_that_fits_several_items_or_none_gets_suggestions(titles, text, message):
    with pytest.raises(UsageError, match=message):
        titles.typed([text])


def test_all_unknown_titles_are_told_at_once(titles):
    with pytest.raises(UsageError, match=r"'Toy Stroy' fits no.*\n'Sabrina' fits several"):
        titles.typed(["Toy Stroy", "Amelie", "Sabrina"])


@pytest.mark.parametrize(
    ("title", "year", "found", "barred"),
    [
        ("The Lion King", 1994, "3", "3"),
        ("The Lion King", 2019, "", ""),
        ("The Lion King", 1995, "", "3"),
        ("Das Boot", 1981, "10", "10"),
        ("Le Fabuleux Destin d'Amélie Poulain", 2001, "6", "6"),
        ("Star Wars", 1977, "11", "11"),
        ("Star Wars", None, "11", "11"),
        ("Toy Story: The First", 1995, "1", "1"),
        ("Toy", 1995, "", ""),
        ("300", None, "7", "7"),
        ("Sabrina", None, "4 5", "4 5"),
        ("Chasing Amy", 1997, "12 13", "12 13"),
    ],
)
def test_an_exported_title_must_fit_whole_and_in_its_year(titles, title, year, found, barred):
    ids = [" ".join(list(TITLES)[item] for item in own) for own in titles.exported(title, year)]
    assert ids == [found, barred]


def test_a_guest_of_four_items_counts_as_much_as_a_member_of_many(ratings):
    advisor = api.fit("demo", "item-knn", any_rating=True)
    heavy, shares = ratings.user.value_counts().index[100:120], []
    for member, other in zip(heavy[:10], heavy[10:], strict=True):
        named = [f"#{item}" for item in ratings.item[ratings.user == other][-4:]]
        advice = advisor.recommend([member], guests=[named])
        assert not {f"#{pick.item}" for pick in advice.items} & set(named)
        alone = [advisor.recommend([member], top=20), advisor.recommend(top=20, guests=[named])]
        picks = {pick.item for pick in advice.items}
        shares.append([len(picks & {pick.item for pick in one.items}) for one in alone])
    of_member, of_guest = np.mean(shares, axis=0)
    assert of_guest > 0.5 * of_member > 0


def test_a_title_that_fits_only_in_part_is_told(monkeypatch):
    said = []
    monkeypatch.setattr(
        "cgrs_cli.console.log.warning", lambda form, *parts: said.append(form % parts)
    )
    titles = Titles(["1", "2"], ["Up Close (1996)", "Heat (1995)"], np.ones(2))
    assert titles.typed(["Up", "heat"]) == {"Up": [0], "heat": [1]}
    assert said == ["'Up' is taken to mean #1 Up Close (1996)"]
