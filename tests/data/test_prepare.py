import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgrs_cli.data.prepare import Origin, prepare
from cgrs_cli.data.rows import Ids, RatingRows
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.errors import CgrsError
from tests.data.views import pairs, seconds

ROW = st.tuples(st.sampled_from(["1", "10", "2"]), st.sampled_from("abcd"), st.integers(-5, 5))


@given(st.lists(ROW, min_size=1, max_size=30))
def test_pairs_merge_at_their_earliest_time_in_any_order(rows):
    users, items, times = map(list, zip(*rows, strict=True))
    codes = np.arange(len(rows))
    table = RatingRows(Ids.of(codes, users), Ids.of(codes, items), times=np.array(times))
    data = prepare(table, DatasetSettings(name="demo"), Origin())

    earliest = {(user, item): time for user, item, time in sorted(rows, reverse=True)}
    assert pairs(data) == sorted(earliest)
    assert sum(data.description.dropped.values()) == len(rows) - len(earliest)
    if len(set(earliest.values())) > 1:
        assert data.times.tolist() == [earliest[pair] for pair in sorted(earliest)]
    else:
        assert data.times is None


def test_filters_repeat_until_both_hold(read):
    rows = "a,x,5\na,y,5\nb,x,5\nb,y,5\nb,y,4\nc,y,5\nc,z,5\nd,z,5\nd,x,1\n"
    data = read(rows, min_rating=4, min_user_items=2, min_item_users=2)
    assert pairs(data) == [("a", "x"), ("a", "y"), ("b", "x"), ("b", "y")]
    assert (data.description.users, data.description.items, data.description.density) == (2, 2, 1)
    assert data.description.dropped == {
        "below min_rating": 1,
        "repeated pairs": 1,
        "users below min_user_items": 2,
        "items below min_item_users": 1,
    }
    assert [a.dtype for a in (data.indptr, data.items)] == [np.int64, np.int32]


def test_a_filter_that_leaves_nothing_is_named(read):
    with pytest.raises(CgrsError, match=r"no ratings are left.*min_rating"):
        read("a,x,5\n", min_rating=6)


def test_a_pair_in_both_files_stays_in_training_at_its_training_time(read, save):
    test = save("user,item,time\na,x,1\na,y,30\na,new,40\nstranger,x,50\n", "test.csv")
    data = read("user,item,time\na,x,10\nb,y,20\n", test=test)
    assert pairs(data) == [("a", "new"), ("a", "x"), ("a", "y"), ("b", "y")]
    assert data.held_out.tolist() == [True, False, True, False]
    assert seconds(data) == [40, 10, 30, 20]
    assert data.description.dropped == {
        "test pairs also in training": 1,
        "users with no training items": 1,
    }


def test_test_pairs_count_towards_no_filter_and_lend_no_times(read, save):
    test = save("user,item,time\na,z,1\nb,y,2\n", "test.csv")
    data = read("a,x\na,y\nb,x\n", test=test, min_user_items=2)
    assert (pairs(data), data.times) == ([("a", "x"), ("a", "y"), ("a", "z")], None)


@pytest.mark.parametrize(("test", "message"), [("a,x\n", "nothing to test"), ("x,a\n", "no item")])
def test_a_useless_test_file_is_refused(read, save, test, message):
    with pytest.raises(CgrsError, match=message):
        read("a,x\nb,y\n", test=save(test, "test.csv"))


@given(st.lists(st.tuples(ROW, st.integers(1, 5)), min_size=1, max_size=30))
def test_a_pair_keeps_its_latest_rating_and_the_mean_of_a_tie(rated):
    rows, ratings = zip(*rated, strict=True)
    users, items, times = map(list, zip(*rows, strict=True))
    ids = Ids.of(np.arange(len(rows)), users), Ids.of(np.arange(len(rows)), items)
    table = RatingRows(*ids, np.array(ratings), np.array(times))
    data = prepare(table, DatasetSettings(name="demo"), Origin())

    latest = {(user, item): time for user, item, time in sorted(rows)}
    expected = [
        np.mean([rating for row, rating in rated if row == (*pair, latest[pair])])
        for pair in pairs(data)
    ]
    assert data.ratings.dtype == np.float32
    assert data.ratings.tolist() == pytest.approx(expected)


def test_a_test_rating_never_replaces_a_training_rating(read, save):
    test = save("user,item,rating,time\na,x,1,90\na,y,2,91\n", "test.csv")
    data = read("user,item,rating,time\na,x,5,10\nb,y,4,20\n", test=test)
    assert data.ratings.tolist() == [5, 2, 4]


def filtered(data):
    return [(data.user_ids[user], data.item_ids[item]) for user, item in data.filtered]


def test_filtered_holds_each_pair_that_min_rating_dropped_once(read):
    rows = ["b,x,1", "a,y,2", "a,y,1", "a,x,5", "a,x,1", "b,y,4", "a,gone,1", "Gone,x,1"]
    for order in (rows, rows[::-1]):
        data = read("\n".join(order), min_rating=4)
        assert (pairs(data), filtered(data)) == ([("a", "x"), ("b", "y")], [("a", "y"), ("b", "x")])
    assert read("\n".join(rows)).filtered is None
