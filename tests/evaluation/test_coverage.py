"""Calibrated sets keep their promise, and waste little of it."""

import numpy as np
import pytest

from cgrs_cli.evaluation import panel as evaluating
from cgrs_cli.evaluation.panel import Evaluation, column_names
from cgrs_cli.protocol.panels import sampled_panel
from cgrs_cli.protocol.settings import SplitSettings
from cgrs_cli.protocol.split import split_data
from tests.builders import fitted

EPSILONS = [0.1, 0.3]
MISS_RATES = [column_names([1], EPSILONS).index(f"calibrated_miss_rate@{e}") for e in EPSILONS]


def two_valued(train):
    """Heavily tied: an item is among the twenty most popular, or it is not."""
    recommender = fitted(train, "popular")
    recommender.model.shares = (np.arange(train.n_items) < 20).astype(float)
    return recommender


@pytest.fixture(scope="module", params=["random", "temporal"])
def trials(demo, request):
    splits = [split_data(demo, SplitSettings(kind=request.param), seed) for seed in range(80)]
    return [(split, [fitted(split.train, "cgrs"), two_valued(split.train)]) for split in splits]


@pytest.mark.parametrize("kind", ["random", "similar", "divergent", "outlier"])
def test_coverage_from_both_sides(trials, kind):
    rates = []
    for split, recommenders in trials:
        panel = sampled_panel(split, kind, 3, 200, "any")
        tables = [
            Evaluation(split, r, "any", [1], EPSILONS, False).of(panel)[0] for r in recommenders
        ]
        # One direction only: the two halves' errors would cancel.
        rates.append([table[panel.halves == 0][:, MISS_RATES].mean(axis=0) for table in tables])
    mean, error = np.mean(rates, axis=0), np.std(rates, axis=0, ddof=1) / np.sqrt(len(rates))
    assert np.all(mean <= EPSILONS + 2 * error)
    assert np.all(mean >= np.array(EPSILONS) - 0.025)


def test_a_second_scoring_pass_changes_nothing(demo_split, monkeypatch):
    panel = sampled_panel(demo_split, "random", 3, 300, "any")
    evaluation = Evaluation(
        demo_split, fitted(demo_split.train, "cgrs"), "any", [5], EPSILONS, True
    )
    kept = evaluation.of(panel)[0]
    monkeypatch.setattr(evaluating, "KEPT_BYTES", 0)
    np.testing.assert_array_equal(evaluation.of(panel)[0], kept)
