from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cgrs_cli.conformal.calibration import Calibration, too_few
from cgrs_cli.conformal.sets import count_inside

pairs = st.tuples(st.sampled_from([-np.inf, 0.0, 0.5, 1.0]), st.integers(0, 5))


def arrays(some_pairs):
    return np.array([p[0] for p in some_pairs]), np.array([p[1] for p in some_pairs], np.uint32)


@given(st.lists(st.lists(pairs, min_size=1, max_size=7), max_size=19), st.lists(pairs, min_size=1))
def test_p_values_and_sets_against_the_formula(groups, candidates):
    counts = np.array([len(group) for group in groups], int)
    calibration = Calibration(*arrays([pair for group in groups for pair in group]), counts)
    exact = [
        Fraction(1 + sum(Fraction(sum(s <= pair for s in group), len(group)) for group in groups))
        / (len(groups) + 1)
        for pair in candidates
    ]
    epsilons = ["0.05", "0.1", "0.25", "0.5", "0.9"]
    bars = calibration.thresholds([float(epsilon) for epsilon in epsilons])

    assert calibration.p_values(*arrays(candidates)) == pytest.approx([float(p) for p in exact])
    sizes = count_inside(np.array([0, len(candidates)]), *arrays(candidates), bars)[0]
    assert sizes.tolist() == [sum(p > Fraction(epsilon) for p in exact) for epsilon in epsilons]


def test_the_finite_sample_correction():
    # With uniform scores, the chance of a miss is the threshold itself.
    scores = np.random.default_rng(0).random((5000, 10))
    keys, one_each = np.zeros(10, np.uint32), np.ones(10, int)
    corrected = [Calibration(row, keys, one_each).thresholds([0.1]).scores[0] for row in scores]
    uncorrected = np.sort(scores)[:, 1]  # the strictest threshold with misses / n ≤ ε
    assert np.mean(corrected) == pytest.approx(1 / 11, abs=0.004)
    assert np.mean(uncorrected) == pytest.approx(2 / 11, abs=0.005)


@pytest.mark.parametrize(("groups", "everything"), [(0, True), (8, True), (9, False)])
def test_too_few_groups_give_every_candidate(groups, everything):
    calibration = Calibration(np.ones(groups), np.ones(groups, np.uint32), np.ones(groups, int))
    assert too_few(groups, 0.1) == everything
    assert (calibration.thresholds([0.1]).scores[0] == -np.inf) == everything
