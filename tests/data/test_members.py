import pytest

from cgrs_cli.data.groups.members import read_groups
from cgrs_cli.errors import CgrsError

USERS = ["007", "1", "2", "3", "7", "Ann Lee", "user5"]


@pytest.mark.parametrize(
    "content",
    [
        "10 1,2,3\n2 007,7\n",
        "2\t7, 007\r\n\r\n10\t3, 2, 1",
        "2: 007, 7\n10: 1, 2, 3\n",
        "2;007 7\n10;1 2 3\n",
        '2,"007,7"\n10,"1,2,3"\n',
        "2 007;7;\n10 1;2;3\n;;\n",
        "group,user\n10,3\n2,7\n10,1\n2,007\n10,2.0\n",
        "\ufeffOur households;;\n\nAge;User ID;Household\n9;007;2\n9;7;2\n9;1;10\n9;2;10\n9;3;10\n",
        ",group_id,user_id\n0,2,007\n1,2,7\n2,10,1\n3,10,2\n4,10,3\n",
        "group,members\n2,007,7\n10,1,2,3\n",
        "group,members\n2,\"['007', '7']\"\n10,\"[1, 2, 3]\"\n",
        "id,member 1,member 2,member 3\n2,007,7,\n10,1,2,3\n",
    ],
)
def test_groups_with_ids_come_in_the_order_of_their_ids(save, content):
    groups = read_groups(save(content), USERS).groups
    assert list(groups.items()) == [("2", ["007", "7"]), ("10", ["1", "2", "3"])]


@pytest.mark.parametrize(
    "content",
    ["7,007\n1,2,3\n", "7 007\n\n1  2 3\n", "sep=;\n7;007;\n1;2;3\n", "members\n7,007\n1,2,3\n"],
)
def test_groups_without_ids_are_numbered(save, content):
    assert read_groups(save(content), USERS).groups == {"1": ["007", "7"], "2": ["1", "2", "3"]}


def test_an_id_with_a_space_stays_whole(save):
    groups = read_groups(save("Ann Lee,7\nuser5,Bo Ek\n"), USERS).groups
    assert groups == {"1": ["7", "Ann Lee"], "2": ["Bo Ek", "user5"]}


@pytest.mark.parametrize(
    "content",
    [
        "0 77,78\n1 1,2,79\n",
        "0\t77 78\n1\t1 2 79\n",
        'group,members\n0,"[77, 78]"\n1,"[1, 2, 79]"\n',
        "group,user\n0,77.0\n0,78.0\n1,1.0\n1,2.0\n1,79.0\n",
    ],
)
def test_members_with_no_history_are_kept(save, content):
    assert read_groups(save(content), ["1", "2"]).groups == {
        "0": ["77", "78"],
        "1": ["1", "2", "79"],
    }


def test_a_word_among_numbers_is_no_member(save):
    with pytest.raises(CgrsError, match=r"line 3: 'households' is not a user.*all numbers"):
        read_groups(save("group,user\n0,1\n1,households\n"), ["1", "2"])


@pytest.mark.parametrize(
    ("content", "layout"),
    [
        ("5 1,2\n6 3,7\n", "each a line with its id and then its members; 2 lines (2 of data)"),
        ("1,2\n3,7\n", "each a line of members with no id; 2 lines (2 of data)"),
        (
            "Ours\nTeam;User\n5;1\n6;2\n",
            "under the header 'Team,User'; 4 lines (2 of data, 1 above it, 1 header)",
        ),
    ],
)
def test_the_reading_says_the_layout(save, content, layout):
    reading = read_groups(save(content, "homes.txt"), USERS).reading
    assert reading == f"homes.txt was read as 2 groups, {layout}."


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("1 2,3\n\n2 7,07\n", "line 3: '07' is not a user"),
        ("user9,user8\n1,2\n", "line 1: no user of the dataset is on this line"),
        ("2,3,4\n5,6,7\n9,10,11\n12,1,8\n", "line 1: the first column may hold groups or members"),
        ("group,user\na,1\na,2\nTotal,99\n", "line 4: .*a row of totals"),
        ("Report 2024\n5 1,2\n6 3,7\n", "line 1: this looks like a title"),
        ("g1,1,2\ng2,3\n", "line 1: the first column may hold groups or members"),
        ("a 1,2\nb 3,NaN\n", "line 2: the member 'NaN' is missing"),
        ("group,user\n1,7\ngroup,user\n2,3\n", "line 3: the header appears again"),
        ("a 1," + ",".join(f"u{n}" for n in range(10)), "only 1 of its 11 members are users"),
        ("1,7\n1,007\n2,3\n", "line 1: the first column may hold groups or members"),
        ("1,7,007\n2,7,user5\n3,007,user5\n", "line 1: .*'group,members'"),
        ("1 2,3\n2 7,007\n7,3\n", "line 3: this is not 'id member,member'"),
        ("1 2,3\n1 7,007\n", "line 2: there already is a group 1"),
        ("group,user\n1,7\n1,7\n", "line 3: '7' is in group 1 twice"),
        ("group,user\n1,7\n,3\n", "line 3: the group is missing"),
        ("group,user\n1,7\n2,\n", "line 3: '2' has no member"),
        ("club,user\n1,7\n", "line 1: no column is known as the group"),
        ("group,user\né,7\n".encode("cp1252"), "line 2: .*Save the file as UTF-8"),
        ("group,user\n", "has no groups"),
        ("", "is empty"),
    ],
)
def test_faults(save, content, message):
    with pytest.raises(CgrsError, match=message):
        read_groups(save(content), USERS)


def test_a_line_that_counts_the_groups_is_not_one(save):
    with pytest.raises(CgrsError, match=r"line 3: .*a row of totals"):
        read_groups(save("7 ann,bob\n8 bob,cy\n2 groups\n"), ["ann", "bob", "cy"])
