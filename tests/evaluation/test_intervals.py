import numpy as np
import pytest
from scipy import stats

from cgrs_cli.evaluation.intervals import estimate, moments


def test_one_repeat_gives_an_interval_over_groups_and_passes_over_nan():
    values = [0.1, 0.4, 0.35, 0.9]
    found = estimate(list(map(moments, [np.array([*values, np.nan])[:, None]])))
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (found.low[0], found.high[0]) == pytest.approx(expected)
    assert (found.groups[0], found.over) == (4, "groups")


def test_repeats_give_an_interval_over_their_means():
    tables = list(np.random.default_rng(0).random((3, 50, 1)))
    found = estimate(list(map(moments, tables)))
    expected = stats.ttest_1samp([table.mean() for table in tables], 0).confidence_interval()
    assert (found.low[0], found.high[0]) == pytest.approx(expected)
    assert (found.groups[0], found.over) == (150, "repeats")


def test_one_value_has_no_interval():
    found = estimate(list(map(moments, [np.array([[0.5]])])))
    assert (found.mean[0], np.isnan(found.low[0])) == (0.5, True)
