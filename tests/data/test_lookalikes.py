"""Lines that look like rows and are none, and rows that look like something else."""

import io
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from cgrs_cli.errors import CgrsError
from tests.data.test_hints import PAIRS, ROWS, follow, table
from tests.data.views import pairs


def zipped(**files):
    with zipfile.ZipFile(data := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(f"{name}.csv", text)
    return data.getvalue()


def parquet(**columns):
    pq.write_table(pa.table(columns), data := io.BytesIO())
    return data.getvalue()


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (table("17000{n:02}000,{u},{i}"), "columns: [time, user, item]"),
        (table("2020-01-0{r},{u},{i}"), "columns: [time, user, item]"),
        (table("{u},2020010{r},{i}"), "columns: [user, time, item]"),
        (table("{u},450{n:02},{i}"), "columns: [user, time, item]"),
        (table("{u},8812509{n:02}.5,{i}"), "columns: [user, time, item]"),
        (table("{r},{u},{i}"), "columns: [rating, user, item]"),
        (table("{u} {i} {r},5"), "separator: space"),
        (table("{u},{i}") + "11 Total,4\n", "bad_rows: drop"),
        (table("{u},{i}") + "#11,399\n", "bad_rows: drop"),
        (table("{u} {i}") + "(24 rows)\n", "bad_rows: drop"),
        ('user,item,"note\n' + table("{u},{i},ok")[:-1] + '"\n', "quotes: false"),
    ],
    ids=lambda value: value[:24],
)
def test_the_setting_that_is_offered_gives_the_rows(read, content, hint):
    assert pairs(follow(lambda **keys: read(content, **keys), hint)) == PAIRS


def test_lists_of_two_items_are_offered_as_lists(read):
    content = "".join(f"{user} {user + 300} {user + 400}\n" for user in range(6))
    assert len(pairs(follow(lambda **keys: read(content, **keys), "layout: lists"))) == 12


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("u7,i9\nuser,item\n" + table("u{u},i{i}"), "line 1: .*above the header"),
        ("7,9\nuser,item,rating\n" + table("{u},{i},{r}"), "line 1: .*above the header"),
        ("7;9\nuser,item\n" + table("{u},{i}"), "line 1: .*above the header"),
        ("0,1\n" + table("{u},{i}"), "may be data or column names"),
        ("col1,col2\n" + table("u{u},i{i}"), "may be data or column names"),
        ("user,item\n" + table("u{u},{i}") + "item,user\n300,u7\n", "line 26: .*another order"),
        ('user,item,note\na1,x,"big\n' + table("b,{i},ok") + 'c,y,12"\n', "line 2: .*like rows"),
        ('user,note,item\n1,"a, b,3\n' + table("{u},ok,{i}") + '2,c",4\n', "line 2: .*like rows"),
        ('user,items,note\n1,"3,4",a\n2,3,b\n3,4,c\n4,5,d\n', "several values. Remove the other"),
        (zipped(a=table("{u},{i}")) + zipped(b="1,2\n"), "several archives joined"),
        (parquet(user=[1], item=[2]) + parquet(user=[3], item=[4]), "Parquet files joined"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "bytes",
)
def test_what_would_lose_or_invent_rows_is_refused_even_if_bad_rows_may_go(read, content, message):
    with pytest.raises(CgrsError, match=message):
        read(content, bad_rows="drop")


def test_what_numpy_saves_by_default(read):
    np.savetxt(text := io.StringIO(), ROWS)
    assert pairs(read(text.getvalue())) == PAIRS


def test_a_review_may_have_commas_and_line_ends(read):
    content = "user,item,review\n" + table('ann,film{n},"Good\nI loved it, 5 of 5, yes"')
    assert len(pairs(read(content))) == 24


def test_isbns_with_hyphens_are_not_dates(read):
    assert len(pairs(read(table("{u},0-306-40{i}-2,{r}")))) == 24


def test_a_second_header_may_differ_in_case(read):
    assert read("user,item\nann,3\nUser,Item\nbob,4\n", bad_rows="drop").user_ids == ["ann", "bob"]


def test_a_user_may_be_called_user(read):
    assert read("user,item\nuser,3\nann,4\n").user_ids == ["ann", "user"]


def test_the_items_of_a_list_share_its_time(read):
    data = read(parquet(user=[1, 2], items=[[3, 4], [3]], time=[7, 8]), bad_rows="drop")
    assert pairs(data) == [("1", "3"), ("1", "4"), ("2", "3")]
    assert data.times.tolist() == [7_000_000, 7_000_000, 8_000_000]


def test_the_sentence_names_the_file_that_is_read_of_an_archive(read):
    data = read(zipped(ratings=table("{u},{i}"), ratings2="1,2\n"))
    assert data.description.reading.startswith("ratings.csv in ratings.csv was read")


def test_categories_that_are_nested_in_parquet(read, save):
    titles = save(parquet(item=[300], title=["A"], categories=[[["Books", "Sea's"]]]), "t")
    assert read(table("{u},{i}"), titles=titles).categories[0] == ("Books", "Sea's")


@pytest.mark.parametrize(
    ("above", "template", "below"),
    [
        ("6 9 24\n", "{u} {i} {r}", ""),
        ("16 308 24\n", "{u} {i} {r}00", ""),
        ("6 9 24\n", "{u} {i} {r}", "24 rows 0\n"),
        ("", "{u} {i}", "24 rows\n"),
        ("", "u{u} i{i}", "24 rows\n"),
        ("user,item\n", "u{u},{i}", "Count,24\n"),
    ],
)
def test_a_line_that_counts_the_rows_is_not_one(read, above, template, below):
    content = above + table(template) + below
    with pytest.raises(CgrsError, match="this counts the other rows"):
        read(content)
    assert pairs(read(content, bad_rows="drop")) == pairs(read(table(template)))
    assert len(pairs(read(content, layout="table"))) > 24


@pytest.mark.parametrize(
    "content",
    [
        "11 309 24\n" + table("{u} {i} {r}"),
        table("{u} {i}") + "16 POST\n",
        "user,item,rating\n"
        + "".join(f"{u},{i},3\n" for u in range(12) for i in "ab")
        + "24,Se7en,4",
        "user,item,time\n" + table("{u},{i},{n}") + "16,POST,24\n",
        table("{u} {i} {n}") + "16 309 24\n",
        "".join(f"{user} {user % 5}\n" for user in range(25)),
    ],
)
def test_a_row_may_have_the_number_of_the_others_or_a_word(read, content):
    assert len(pairs(read(content))) == 25


def test_a_file_with_no_items_is_refused_and_offered_no_other_column(read):
    rows = "".join(f"{n // 8},{n % 5 + 1},{1_600_000_000 + n}\n" for n in range(24))
    with pytest.raises(CgrsError, match=r"known as the item. Add such a column$"):
        read("user,rating,date\n" + rows)
    assert (
        len(pairs(follow(lambda **keys: read(rows, **keys), "columns: [user, item, time]"))) == 15
    )
