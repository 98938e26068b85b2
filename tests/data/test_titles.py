import pytest

from cgrs_cli.errors import CgrsError

RATINGS = "user,item\n1,10\n1,20\n2,30\n"


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ('movieId,title,genres\r\n10,"Lamp, The",A|B\r\n20,Amélie,C|D\r\n99,Unrated,E\r\n', {}),
        ("10::Lamp, The::A|B\n20::Amélie::C\n", {}),
        ("10|Lamp, The|1995||0\n20|Amélie|2001||1\n".encode("latin-1"), {"encoding": "latin-1"}),
        ("item_id:token\tmovie_title:token_seq\n10\tLamp, The\n20\tAme\u0301lie\n", {}),
        ("Films;\n\nName;ID\nLamp, The;10\nAmélie;20.0\n;\n", {}),
        ("Lamp, The\t10\nAmélie\t20\n", {"title_columns": ["title", "item"]}),
    ],
)
def test_layouts(read, save, content, keys):
    assert read(RATINGS, titles=save(content, "t"), **keys).titles == ["Lamp, The", "Amélie", ""]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("item,title\n10,Lamp, The\n", r"line 2: .* has 3 cell\(s\), not 2"),
        ("10,Lamp, The\n20,Heron\n", r"line 2: .* has 2 cell\(s\), not 3"),
        ("item,title\n10,Lamp\n10,Heron\n", "line 3: item '10' already has the title 'Lamp'"),
        ("item,title\n010,Lamp\n", "a title for none of the rated items"),
        ("10,2003,Lamp\n20,1999,Heron\n", "line 1: with no header.*dataset.title_columns"),
        ("Films\n10,Lamp\n20,Heron\n", "line 1: .*Mend the line$"),
        ("Nr,Film\n10,Lamp\n20,Heron\n", "line 1: .*a header such as 'item,title'"),
        ("item,Titel\n10,Lamp\n", "known as the title.*dataset.title_columns"),
    ],
)
def test_faults(read, save, content, message):
    with pytest.raises(CgrsError, match=message):
        read(RATINGS, titles=save(content, "t"))


def flags(*places):
    return "|".join("1" if at in places else "0" for at in range(19))


@pytest.mark.parametrize(
    ("content", "keys"),
    [
        ("movieId,title,genres\n10,A,Action|Sci-Fi\n20,B,War\n30,C,(no genres listed)\n", {}),
        ("10::A::Action|Sci-Fi\n20::B::War\n", {}),
        (f"10|A|1995||x|{flags(1, 15)}\n20|B|1995||x|{flags(17)}\n", {}),
        ("item_id:token\ttitle:token_seq\tclass:token_seq\n10\tA\tAction Sci-Fi\n20\tB\tWar\n", {}),
        ('item,title,category\n10,A,"Action, Sci-Fi"\n20,B,War\n30,C,\n', {}),
        ("item,title,genre\n10,A,Action\n20,B,War\n10,A,Sci-Fi\n10,A,Action\n", {}),
        ("item;title;genres\n10;A;['Action', 'Sci-Fi']\n20;B;['War']\n30;C;[]\n", {}),
        (
            '{"id": 10, "title": "A", "categories": ["Action", "Sci-Fi"]}\n'
            '{"id": 20, "title": "B", "categories": ["War"]}\n',
            {},
        ),
        ("id;name;genres\n10;A;[['Action'], ['Sci-Fi']]\n20;B;[{'id': 7, 'name': 'War'}]\n", {}),
        ("10,A,Action;Sci-Fi\n20,B,War\n", {"title_columns": ["item", "title", "category"]}),
    ],
)
def test_categories(read, save, content, keys):
    data = read(RATINGS, titles=save(content, "t"), **keys)
    assert data.categories == [("Action", "Sci-Fi"), ("War",), ()]
    assert data.description.checksum == read(RATINGS).description.checksum


def test_a_category_may_have_spaces_and_commas(read, save):
    titles = save("item\ttitle\tcategory\n10\tA\tFood, Wine|True Crime\n", "t")
    assert read(RATINGS, titles=titles).categories[0] == ("Food, Wine", "True Crime")


@pytest.mark.parametrize("content", ["10,A,1999\n", "item,title\n10,A\n", "id,name,genre\n10,A,\n"])
def test_no_categories(read, save, content):
    assert read(RATINGS, titles=save(content, "t")).categories is None


@pytest.mark.parametrize(
    "content",
    [
        "item_id:token\tmovie_title:token_seq\trelease_year:token\n"
        "10\tLamp\t1995\n20\tHeron\t2001\n30\tAsh\tunknown\n",
        "item,title,year\n10,Lamp,1995.0\n20,Heron (2001),2002.0\n30,Ash,\n",
        "item,title,release_date\n10,Lamp,1995-10-30\n20,Heron,01-Jan-2001\n30,Ash,\n",
    ],
)
def test_a_column_of_years_ends_the_titles(read, save, content):
    assert read(RATINGS, titles=save(content, "t")).titles == ["Lamp (1995)", "Heron (2001)", "Ash"]
