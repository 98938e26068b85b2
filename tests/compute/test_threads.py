import threading
import weakref

import numpy as np
import pytest

from cgrs_cli.compute.threads import parallel_map, threads


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_work_within_work_keeps_its_order(jobs):
    def row(i):
        return parallel_map(lambda j: parallel_map(lambda k: (i, j, k), range(3)), range(4))

    with threads(jobs):
        found = parallel_map(row, range(6))
    assert found == [[[(i, j, k) for k in range(3)] for j in range(4)] for i in range(6)]


def test_an_idle_thread_takes_work_from_a_busy_one():
    both = threading.Barrier(2, timeout=30)
    with threads(2):
        found = parallel_map(lambda n: parallel_map(lambda _: both.wait(), range(n)), [0, 2])
    assert sorted(found[1]) == [0, 1]


def test_an_error_within_shared_work_reaches_the_caller():
    with threads(2), pytest.raises(ZeroDivisionError):
        parallel_map(lambda i: parallel_map(lambda j: 1 / (i + j), range(9)), range(3))


def test_work_that_was_taken_back_keeps_no_array_alive():
    def is_freed(_):
        array = np.zeros(3)
        left = weakref.ref(array)
        parallel_map(array.item, range(3))
        del array
        return left() is None

    with threads(1):
        assert parallel_map(is_freed, range(2)) == [True, True]
