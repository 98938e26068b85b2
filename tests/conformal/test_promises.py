"""On independent groups, every promise is kept, and little of it is wasted."""

import numpy as np
import pytest

from cgrs_cli import conformal
from cgrs_cli.compute.seeds import derive_many
from cgrs_cli.conformal import matrices
from cgrs_cli.conformal.guarantees import GUARANTEES
from tests.conformal.worlds import mean_loss, world

FORMS = {"probabilities": lambda chances: chances, "scores": lambda chances: chances.max(axis=1)}


def true_risks(guarantee, form, levels, epsilon, groups, trials, delta=None):
    """For rules from many calibration sets, their mean loss on one large set of new groups."""
    chances, relevant = world(10**6, 4000, levels=levels)
    order = matrices._order(GUARANTEES[guarantee], form(chances), derive_many(4000, "new"), 50)
    truth, risks = matrices._truth(relevant, ~np.isnan(order.scores), None), []
    for trial in range(trials):
        chances, relevant = world(trial, groups, levels=levels)
        rule = conformal.calibrate(
            form(chances), relevant, guarantee, epsilon, delta=delta, seed=trial
        ).rule
        tally = rule.tally(order, truth, np.zeros(4000, int), np.array([0, 30]))
        losses = rule.guarantee.loss(tally.within())
        risks.append(0 if np.isnan(losses).all() else np.nanmean(losses))
    return np.array(risks)


@pytest.mark.parametrize("levels", [3, None])
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("guarantee", ["coverage", "member-coverage", "hit"])
def test_the_expected_loss_from_both_sides(guarantee, form, levels):
    # Risk control leaves at most 2/(n + 1) of ε unused.
    risks = true_risks(guarantee, FORMS[form], levels, 0.2, groups=39, trials=100)
    assert 0.2 - 2 / 40 <= risks.mean() <= 0.2


@pytest.mark.parametrize("levels", [8, None])
@pytest.mark.parametrize("guarantee", GUARANTEES)
def test_a_promise_with_confidence_fails_in_at_most_delta_of_trials(guarantee, levels):
    risks = true_risks(guarantee, FORMS["scores"], levels, 0.2, groups=150, trials=150, delta=0.1)
    assert np.mean(risks > 0.2) <= 0.1
    assert risks.mean() > 0.13


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("guarantee", GUARANTEES)
def test_the_lists_themselves_keep_the_promise(guarantee, form):
    (chances, relevant), (new, truth) = world(0, 1500, levels=8), world(1, 1500, levels=8)
    lists = conformal.calibrate(FORMS[form](chances), relevant, guarantee, 0.2).lists(
        FORMS[form](new)
    )
    assert mean_loss(guarantee, lists, truth) == pytest.approx(0.195, abs=0.025)


def test_each_stratum_keeps_the_promise_that_the_pool_breaks():
    (chances, relevant), (new, truth) = world(0, 800), world(1, 800)
    strata = np.array(["easy", "hard"] * 400)
    scale = np.where(strata == "hard", 0.3, 1)[:, None]
    scores, new = chances.max(axis=1) * scale, new.max(axis=1) * scale
    pooled = conformal.calibrate(scores, relevant, epsilon=0.2).lists(new)
    apart = conformal.calibrate(scores, relevant, epsilon=0.2, strata=strata).lists(new, strata)
    assert mean_loss("coverage", pooled[1::2], truth[1::2]) > 0.3
    for first in (0, 1):
        found = mean_loss("coverage", apart[first::2], truth[first::2])
        assert found == pytest.approx(0.2, abs=0.02)
