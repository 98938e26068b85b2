import pytest

from cgrs_cli.data.reading.exports import read_export
from cgrs_cli.errors import CgrsError

LETTERBOXD = "Date,Name,Year,Letterboxd URI"
IMDB = "Const,Your Rating,Date Rated,Title,Original Title,Title Type,IMDb Rating,Year,Genres"


def test_letterboxds_ratings(save):
    content = f'{LETTERBOXD},Rating\n2024-01-05,"Lamp, The",1999,x,0.5\n2024-01-06,1917,,y,4\n'
    assert read_export(save(content)) == (
        [("Lamp, The", 1999, 0.5), ("1917", None, 4)],
        (0.5, 5),
        {},
    )


def test_letterboxds_watched_films_have_no_ratings(save):
    content = f"{LETTERBOXD}\n" + "".join(f"2024-01-05,Lamp {n},1999,x\n" for n in range(3000))
    assert read_export(save(content)).rows == [(f"Lamp {n}", 1999, None) for n in range(3000)]


def test_a_film_may_be_called_as_a_column_is(save):
    assert read_export(save(f"{LETTERBOXD}\n2024-01-05,Name,2022,x\n")).rows == [
        ("Name", 2022, None)
    ]


def test_a_diary_gives_each_film_once_with_its_last_rating(save):
    entries = [(1999, "2"), (1999, "4.5"), (1999, ""), (2021, "")]
    content = f"{LETTERBOXD},Rating,Rewatch,Tags,Watched Date\n" + "".join(
        f"2024-01-05,Lamp,{year},x,{rating},Yes,,2024-01-04\n" for year, rating in entries
    )
    assert read_export(save(content)).rows == [("Lamp", 1999, 4.5), ("Lamp", 2021, None)]


def test_imdbs_own_rating_is_not_the_persons(save):
    content = f'{IMDB}\ntt01,3,2024-01-01,Die Lampe,The Lamp,Film,8.7,1999,"Drama, War"\n'
    originals = {("Die Lampe", 1999): "The Lamp"}
    assert read_export(save(content)) == ([("Die Lampe", 1999, 3)], (1, 10), originals)


@pytest.mark.parametrize(
    "content",
    [
        'title,year,rating\n"Lamp, The",1999,4.5\nScary Movie,2003\n300\n',
        "My films\n\nRating;Film\n4,5;Lamp, The (1999)\n;Scary Movie (2003)\nN/A;300\n",
        "Lamp, The,1999,4.5\nScary Movie, 2003\n\n300",
        '"Lamp, The";4,5;1999\r\nScary Movie;;2003\r\n300;;\r\n',
        '"Lamp, The","1999","4,5"\n"Scary Movie","2003",""\n"300","",""\n',
        "Lamp, The,1999.0,\uff14.\uff15\nScary Movie,2003.0,n/a\n300,NaN,NaN\n",
        "Lamp, The (1999) - 4,5\nScary Movie \uff082003\uff09\n300\n",
        "Lamp, The (1999) (V); 4.5\nScary Movie (2003) [director's cut]\n300\n",
        "Lamp, The (1999); 4.5\nScary Movie (2003).\n300\n",
        "Title\nLamp, The (1999)\t4.5\nScary Movie (2003)\n300\n",
        '{"title": "Lamp, The", "year": 1999, "rating": 4.5}\n'
        '{"title": "Scary Movie", "year": 2003}\n{"title": 300}\n',
    ],
)
def test_plain_tables_and_lists(save, content):
    rows = [("Lamp, The", 1999, 4.5), ("Scary Movie", 2003, None), ("300", None, None)]
    assert read_export(save(content)) == (rows, None, {})


def test_numbers_and_marks_within_titles_stay(save):
    titles = ["Lamp 2049", "20,000 Herons", '"Lamp" Returns', "Film", "9,000", "Yes; No", "NaN"]
    assert read_export(save("\n".join(titles))).rows == [(title, None, None) for title in titles]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("title,rating\nLamp,good\n", "line 2: the rating 'good' is not a plain number"),
        (f"{LETTERBOXD},Rating\n2024-01-05,Lamp,1999,x,8\n", "not a number from 0.5 to 5"),
        ("title,year,rating\nLamp, The,1999\n", "line 2: 'The' is not a year"),
        ("title,year\nLamp,1999\n,2003\n", "line 3: the title is missing"),
        ("Date,Name,Tags\n2024-01-05,Best,\n\nPosition,Name,Year\n1,Lamp,1999\n", "second header"),
        ("Lamp,1999,4,5\n", "both 4 and 5 could be the rating"),
        ("Titel,Year\nLamp,1999\n", "line 1: none of the columns .* is known as the title"),
        ("Lamp (1999); 1/5\n", "line 1: the rating '1/5' is not a plain number"),
        ("Lamp (1999); 1; awful\n", "line 1: the rating '1; awful' is not a plain number"),
        ("title,rating\nLamp,4\nHeron,5\nTotal,9\n", "line 4: .*a row of totals"),
        ("Film,Year,Out of 10\nLamp,1999,1\nHeron,2003,\n", "'Out of 10' may hold the ratings"),
        ("title\n", "has no titles"),
        ("Lamp; " * 200, "too long to be a title"),
    ],
)
def test_faults(save, content, message):
    with pytest.raises(CgrsError, match=message):
        read_export(save(content))
