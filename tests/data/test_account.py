"""Every line and byte is accounted for, and all kinds of table take the same forms."""

import bz2
import gzip
import json
import lzma
import random
import re

import pandas as pd
import pytest

from cgrs_cli.data.groups.members import read_groups
from cgrs_cli.data.load import load
from cgrs_cli.data.reading import delimited, source
from cgrs_cli.data.reading.ratings import read_ratings
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.errors import CgrsError
from cgrs_cli.protocol.settings import GroupSettings
from cgrs_cli.recommenders.outside.score_files import owner_in, read_scores
from tests.data.views import pairs

KINDS = {
    "of data": "{n},{n},ok\n",
    "blank": " ,,\n",
    "bad": "{n}\n",
    "within quotes": '{n},{n},"first, second\nthird, fourth, fifth"\n',
}


@pytest.fixture(autouse=True)
def _small_blocks(monkeypatch):
    monkeypatch.setattr(source, "HEAD_CHARACTERS", 100)
    monkeypatch.setattr(source, "BLOCK_CHARACTERS", 60)


@pytest.mark.parametrize("seed", range(10))
def test_the_account_is_that_of_the_lines_that_were_written(read, seed):
    kinds = random.Random(seed).choices(list(KINDS), [20, 1, 1, 1], k=300)
    lines = [KINDS[kind].format(n=n) for n, kind in enumerate(kinds)]
    content = "".join(["Skip me\nA title\nuser,item,note\n", *lines])
    data = read(content, bad_rows="drop", skip_lines=1)
    rows = {str(n) for n, kind in enumerate(kinds) if kind in ("of data", "within quotes")}
    assert set(data.user_ids) == rows
    total, counts = re.search(r"(\d+) lines \((.*?)\)", data.description.reading).groups()
    stated = {what: int(count) for count, what in re.findall(r"(\d+) ([a-z ]+)", counts)}
    others = {kind: kinds.count(kind) for kind in KINDS} | {"of data": len(rows)}
    assert stated == others | {"skipped": 1, "above it": 1, "header": 1}
    assert int(total) == content.count("\n")


def test_a_reading_that_loses_a_line_is_refused(read, monkeypatch):
    whole = delimited.part_of_rows
    monkeypatch.setattr(
        delimited, "part_of_rows", lambda file, rows, *rest: whole(file, list(rows)[1:], *rest)
    )
    with pytest.raises(CgrsError, match="2 lines were accounted for, of the 3"):
        read("user,item\n1,a\n2,b\n")


@pytest.mark.parametrize("first", range(0, 40, 3))
def test_stray_quotes_swallow_no_row_wherever_they_stand(read, first):
    notes = {first: '"Worth it', first + 1 + first % 5: 'at 12"'}
    content = "user\titem\tnote\n" + "".join(f"u{n}\t{n}\t{notes.get(n, '')}\n" for n in range(50))
    with pytest.raises(CgrsError, match=f"line {first + 2}: .*quotes: false"):
        read(content, bad_rows="drop")


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress])
def test_every_stream_is_read_or_the_file_is_refused(read, pack):
    first, second = pack(b"user,item\n1,a\n"), pack(b"2,b\n")
    for padding in (b"", bytes(4), bytes(200_000)):
        assert pairs(read(first + padding + second + padding)) == [("1", "a"), ("2", "b")]
    for damaged in (second[:-3], b"?" + second[1:], second[:12] + bytes(9) + second[21:], b"2,b"):
        with pytest.raises(CgrsError, match="damaged or cut short"):
            read(first + damaged)


def test_json_takes_keys_and_types_from_every_line(read):
    rows = [{"user": n, "item": n} for n in range(30)]
    rows += [{"user": 2**63 + n, "item": n} for n in range(9)]
    late = [{"user": 2**64 + n, "item": "007", "note": 1} for n in (1, 2)]
    late += [{"user": 2**64 + n, "item": 7} for n in range(3, 9)]
    data = read("".join(json.dumps(row) + "\n" for row in rows + late))
    assert set(data.user_ids) == {str(row["user"]) for row in rows + late}
    assert ({"007", "7"} <= set(data.item_ids), "'note'" in data.description.reading) == (
        True,
        True,
    )


def test_ids_that_a_float_has_rounded_are_refused(read):
    frame = pd.DataFrame({"user": [7.1e18, 7.2e18], "item": [1, 2]})
    with pytest.raises(CgrsError, match="was rounded"):
        read(frame.to_parquet())


def test_a_column_with_no_name_is_told_from_all_of_its_values(read):
    content = "".join(f"{n % 7},{n},{'' if n < 50 else 4}\n" for n in range(200))
    with pytest.raises(CgrsError, match=r"rating is missing. 50 of 200"):
        read(content)


FORMS = {
    "csv": lambda frame: frame.to_csv(index=False),
    "spreadsheet": lambda frame: "\ufeffExport\n\n" + frame.to_csv(sep=";", decimal=","),
    "double colons": lambda frame: frame.to_csv(index=False).replace(",", "::"),
    "xz": lambda frame: lzma.compress(frame.to_csv(index=False, sep="\t").encode()),
    "json lines": lambda frame: frame.to_json(orient="records", lines=True),
    "parquet": lambda frame: frame.to_parquet(),
}


@pytest.mark.parametrize("form", FORMS)
def test_every_kind_of_table_takes_every_form_and_the_usual_names(save, form):
    def saved(*names):
        columns = [["a", "a", "b"], ["x", "y", "x"], [0.5, 2, 3]]
        return save(FORMS[form](pd.DataFrame(dict(zip(names, columns, strict=True)))), "file")

    path = saved("Customer ID", "movie_id", "stars")
    assert read_ratings(path, DatasetSettings(path=path)).ratings.tolist() == [0.5, 2, 3]
    path = saved("Household", "movie_id", "stars")
    assert read_ratings(path, DatasetSettings(path=path), True).users.names == ["a", "b"]
    groups = read_groups(saved("Household", "Customer ID", "Weight"), ["x", "y"])
    assert groups[:2] == ({"a": ["x", "y"], "b": ["x"]}, {"a": [0.5, 2], "b": [3]})
    for name, owner in (("Customer ID", "user"), ("Household", "group")):
        path = saved(name, "movie_id", "prediction")
        scored = read_scores(path)
        assert (owner_in(path), scored.owners, scored.items) == (owner, ["a", "b"], ["x", "y"])
        assert scored.rows([0, 1]).tolist() == [[0.5, 2], [3, scored.floor]]


@pytest.mark.parametrize("form", ["json lines", "parquet"])
def test_a_cell_may_hold_a_list_under_a_plural_name(read, save, form):
    lists = pd.DataFrame({"user": [1, 2], "items": [["a", "b c"], ["a"]]})
    assert pairs(read(FORMS[form](lists))) == [("1", "a"), ("1", "b c"), ("2", "a")]
    groups = pd.DataFrame({"group": ["g"], "members": [[2, 1]], "weights": [[3, 0.5]]})
    assert read_groups(save(FORMS[form](groups)), ["1", "2"])[:2] == (
        {"g": ["1", "2"]},
        {"g": [0.5, 3]},
    )


def test_weights_stand_beside_their_members_and_are_in_the_checksum(save):
    def groups(rows):
        file = save("group,user,weight\n" + rows, "groups.csv")
        ratings = DatasetSettings(path=save("user,item\nann,1\nbob,2\ncy,1\n"))
        return load(ratings, GroupSettings(file=file)).groups

    first = groups("g10,cy,1\ng2,bob,3\ng2,ann,0.5\n")
    assert (first.members.values.tolist(), first.weights.tolist()) == ([0, 1, 2], [0.5, 3, 1])
    assert groups("g2,ann,0.50\ng2,bob,3\ng10,cy,1\n").checksum == first.checksum
    assert groups("g2,ann,3\ng2,bob,0.5\ng10,cy,1\n").checksum != first.checksum
    for weight in ("0", "-1", "", "inf", "heavy"):
        with pytest.raises(CgrsError, match="line 3: the weight"):
            groups(f"g2,ann,1\ng2,bob,{weight}\n")


def test_scores_keep_their_digits_after_a_decimal_comma(save):
    scored = read_scores(save("user;item;score\n1;a;1,125\n1;b; -0,30000000000000004\n"))
    assert scored.rows([0]).tolist() == [[1.125, -(0.1 + 0.2)]]


@pytest.mark.parametrize("place", [0, 15, 30])
@pytest.mark.parametrize(
    ("row", "pair"),
    [
        ('a,b,"Big" fish', ("a", "b")),
        ('"a" ,"b" ,ok', ("a", "b")),
        ('a,  "b",ok', ("a", "b")),
        (' "a",b,ok', ("a", "b")),
        ('a,12",ok', ("a", '12"')),
        ('a,b,"open', None),
    ],
)
def test_odd_quotes_mean_the_same_wherever_they_stand(read, row, pair, place):
    rows = [f"u{n},i{n},ok" for n in range(30)]
    content = "\n".join(["user,item,note", *rows[:place], row, *rows[place:]])
    if pair:
        assert pairs(read(content))[0] == pair
    else:
        with pytest.raises(CgrsError, match=f"line {place + 2}: a quote opens"):
            read(content)


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("times", [["2020-01-31", "2020-02-01"], [1_600_000_000, 1_600_000_060]])
def test_times_under_an_unknown_name_are_not_passed_over(read, form, times):
    frame = pd.DataFrame({"user": ["a", "b"], "item": ["x", "y"], "price": [9, 8], "Datum": times})
    content = FORMS[form](frame)
    assert "'Datum' may hold the times" in read(content).unread_times
    assert read(content, columns={"time": "Datum"}).dated
    assert read(content, columns={"time": None}).unread_times is None
    for name in ("release_date", "isbn10", "order_id"):
        assert read(FORMS[form](frame.rename(columns={"Datum": name}))).unread_times is None
