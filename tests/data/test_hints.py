"""A refusal names a setting or an edit. Each is followed here, and must give the right result."""

import gzip
import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import yaml

from cgrs_cli import api
from cgrs_cli.data.groups.members import read_groups
from cgrs_cli.errors import CgrsError
from tests.data.views import pairs, seconds

USUAL = (6, 9, 24)
ROWS = [(user, 300 + (user + 2 * n) % 9, n + 1) for user in range(11, 17) for n in range(4)]
PAIRS = sorted((str(user), str(item)) for user, item, _ in ROWS)


def table(template):
    rows = (template.format(u=u, i=i, r=r, n=n) for n, (u, i, r) in enumerate(ROWS))
    return "".join(f"{row}\n" for row in rows)


@pytest.fixture
def case(tmp_path, monkeypatch):
    """Enter a copy of a case's folder, and give the function that loads it with more settings."""

    def enter(name):
        monkeypatch.chdir(shutil.copytree(Path(__file__).parent / "cases" / name, tmp_path / name))
        config = yaml.safe_load(Path("config.yaml").read_text())
        return lambda **keys: api.load(config | {"dataset": config["dataset"] | keys})

    return enter


def size(data):
    return data.description.users, data.description.items, data.description.ratings


def follow(load, hint, **keys):
    """Check that the refusal offers this setting, and load with it."""
    with pytest.raises(CgrsError) as refusal:
        load(**keys)
    key, _, value = hint.partition(": ")
    assert value in str(refusal.value).partition(f"dataset.{key}: ")[2], refusal.value
    return load(**keys | yaml.safe_load(hint))


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new, 1))


@pytest.mark.parametrize(
    ("name", "hint", "expected"),
    [
        ("date-in-the-item-column", "columns: [user, time, item]", USUAL),
        ("rating-in-the-item-column", "columns: [user, rating, item]", USUAL),
        ("equal-length-lists", "layout: lists", (20, 41, 240)),
        ("index-and-numbered-header", "header: true", (6, 11, 24)),
        ("json-late-key", "columns: {rating: null}", None),
        ("stray-quotes-swallow-rows", "quotes: false", (6, 11, 24)),
        ("word-among-numeric-users", "bad_rows: drop", USUAL),
    ],
)
def test_cases_that_need_a_setting(case, name, hint, expected):
    data = follow(case(name), hint)
    assert (
        size(data) == expected
        if expected
        else data.description.ratings + sum(data.description.dropped.values()) == 700
    )


@pytest.mark.parametrize("name", ["json-long-ids", "second-stream-padded", "serial-dates"])
def test_cases_that_read_as_they_are(case, name):
    assert size(case(name)()) == USUAL


def test_long_ids_keep_every_digit(case):
    assert "-7100000000000000011" in case("json-long-ids")().user_ids


def test_a_spreadsheets_days_are_dates(case):
    data = case("serial-dates")()
    assert (data.dated, str(data.times.min().astype("datetime64[us]"))[:10]) == (True, "2023-11-14")


def test_a_damaged_second_stream_is_refused(case):
    with pytest.raises(CgrsError, match="damaged"):
        case("second-stream-damaged")()


def test_spaces_and_tabs(case):
    data = follow(case("spaces-then-tab-hint"), "separator: space", separator=None)
    assert (size(data), data.dated, data.ratings.max()) == ((6, 11, 24), True, 5)


def test_parquet_parts_that_differ(case):
    load = case("parquet-parts-differ")
    with pytest.raises(CgrsError, match=r"b.parquet does not fit .* a.parquet"):
        load()
    first = pq.read_table("parts/a.parquet")
    pq.write_table(first.set_column(0, "user", first["user"].cast(pa.string())), "parts/a.parquet")
    assert len(follow(load, "columns: {rating: null}").user_ids) == 4


def test_each_file_has_its_own_encoding(case):
    load = case("two-encodings")
    with pytest.raises(CgrsError, match=r"dataset.encoding: cp1252.*titles_encoding: utf-8"):
        load(encoding="utf-8")
    data = load(titles_encoding="utf-8")
    assert (data.titles[0], "Zoë" in data.user_ids) == ("Café Noël 300", True)

    data = follow(case("two-encodings-ids"), "titles_encoding: latin-1", encoding="utf-8")
    assert (len(data.user_ids), data.groups.audit["members with no history"]) == (6, 0)
    assert data.titles[0] == "Café Noël 300"


def test_groups_items_may_be_lists_as_the_ratings_are(case):
    load = case("group-item-lists")
    assert [load().groups.audit[what] for what in ("groups", "training pairs")] == [8, 12]
    checksum = load().groups.checksum
    Path("pairs.csv").write_text("".join(f"{user},{item}\n" for user, item in pairs(load())))
    with pytest.raises(
        CgrsError,
        match="the header 'group,items'",
    ):
        load(path="pairs.csv", layout=None, bad_rows="drop")
    edit("group-items.dat", "", "group\titems\n")
    assert load(path="pairs.csv", layout=None).groups.checksum == checksum


def test_a_column_of_groups_items_is_renamed(case):
    load = case("group-items-column-name")
    with pytest.raises(CgrsError, match=r"venue_id.* Rename the right one to 'item'$"):
        load()
    edit("train.csv", "venue_id", "item")
    assert load().groups.audit["training pairs"] == 3


def test_negatives_in_the_order_of_the_test_rows(case):
    load = case("negatives-by-line")
    with pytest.raises(CgrsError, match="give the file the header 'negatives'"):
        load()
    edit("negatives.txt", "", "negatives\n")
    Path("test.csv").write_text("group,item\ng3,305\ng1,303\ng2,304\n")
    data = load()
    rows = [[data.item_ids[item] for item in data.groups.negatives.row(row)] for row in range(3)]
    assert rows == [["307", "308", "309"], ["306", "309", "310"], ["306", "307", "308"]]
    edit("test.csv", "g3,305\n", "")
    with pytest.raises(CgrsError, match="3 lines of negatives cannot be matched"):
        load()


def test_the_audit_counts_repeated_negatives(case):
    assert case("repeated-negatives")().groups.audit["negatives that repeat within their line"] == 3


@pytest.mark.parametrize(
    ("content", "hint"),
    [
        (table("{n},{u},{i}"), "columns: [skip, user, item]"),
        (table("{u},1600000{n:03},{i}"), "columns: [user, time, item]"),
        (table("{u},{i},{r},{r}"), "columns: [user, item, rating, time]"),
        ("user,NAME,note\n" + table("{u},{i},{r}"), "columns: {item: NAME}"),
        ("user,item_id,movie_id\n" + table("{u},{i},0"), "columns: {item: 2}"),
        (table("{u},{i},good"), "columns: [user, item]"),
        ("user,item,time\n" + table("{u},{i},soon"), "columns: {time: null}"),
        ("My ratings\n" + table("{u},{i}"), "skip_lines: 1"),
        ("Week,7\nuser,item\n" + table("{u},{i}"), "skip_lines: 1"),
        ("0,1,2\n" + table("{u},{i},{r}"), "header: true"),
        ("user,item,note\n" + table('{u},{i},"open'), "quotes: false"),
        ("user,item,note\n" + table('{u},{i},"as in\n1,2,3"'), "quotes: multiline"),
        ("user,item,label\n" + table("{u},{i},1") + "11,9,0\n", "min_rating: 1"),
        (table("{u},{i}") + "12,\n", "bad_rows: drop"),
        (("user,item,é\n" + table("{u},{i},")).encode("cp1252"), "encoding: cp1252"),
        (gzip.compress(table("{u},{i}").encode("utf-16")), "encoding: utf-16"),
        ("user,item,time\n" + table("{u},{i},1{n:02}.5"), "time_format: order"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_setting_that_is_offered_gives_the_rows(read, content, hint):
    keys = {"columns": ["user", "item", "rating"]} if hint == "header: true" else {}
    assert pairs(follow(lambda **keys: read(content, **keys), hint, **keys)) == PAIRS


@pytest.mark.parametrize(
    ("times", "hint", "expected"),
    [
        (("18991231", "19700201"), "time_format: '%Y%m%d'", [-2_209_075_200, 2_678_400]),
        (("02.1970", "01.1971"), "time_format: '%m.%Y'", [2_678_400, 31_536_000]),
        (("01/02/1970", "02/01/1970"), "time_format: '%d/%m/%Y'", [2_678_400, 86_400]),
        (("0", "1600000000"), "time_format: seconds", [0, 1_600_000_000]),
        (("25568", "25570"), "time_format: days", [-86_400, 86_400]),
    ],
)
def test_a_format_that_is_offered_gives_the_dates(read, times, hint, expected):
    content = "user,item,time\n1,a,{}\n1,b,{}\n".format(*times)
    data = follow(lambda **keys: read(content, **keys), hint)
    assert (seconds(data), data.dated) == (expected, True)


@pytest.mark.parametrize("user", ["guest", "12 13"])
def test_an_odd_id_can_be_vouched_for(read, user):
    content = table("{u},{i}") + f"{user},300\n"
    assert user in follow(lambda **keys: read(content, **keys), "layout: table").user_ids


@pytest.mark.parametrize(
    ("titles", "hint"),
    [("300,1999,Lamp\n301,2003,Heron\n", "[item, skip, title]"), ("Lamp,300\n", "[title, item]")],
)
def test_the_columns_that_are_offered_give_the_titles(read, save, titles, hint):
    def load(**keys):
        return read(table("{u},{i}"), titles=save(titles, "titles.csv"), **keys)

    assert follow(load, f"title_columns: {hint}").titles[0] == "Lamp"


@pytest.mark.parametrize(
    ("header", "first"), [("group,members", ["11", "12"]), ("members", ["1", "11", "12"])]
)
def test_a_header_that_is_offered_gives_the_groups(save, header, first):
    content, users = "1,11,12\n2,13,14\n3,15,16\n", list(map(str, range(20)))
    with pytest.raises(CgrsError, match=f"'{header}'"):
        read_groups(save(content), users)
    assert read_groups(save(f"{header}\n{content}"), users).groups["1"] == first


def test_what_needs_dates_refuses_an_order(cgrs, save):
    save("user,item,time\n" + table("{u},{i},{n}"))
    save(
        "dataset: {path: ratings.csv}\ngroups: {sizes: [2], count: 5}\nmethods: [trending]",
        "c.yaml",
    )
    assert "times    only an order" in cgrs("preprocess c.yaml").stdout
    refused = cgrs("run c.yaml")
    assert (refused.exit_code, "dataset.time_format: seconds" in refused.stderr) == (2, True)
    assert cgrs("run c.yaml --set dataset.time_format=seconds").exit_code == 0
