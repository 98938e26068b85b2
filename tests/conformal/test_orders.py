"""The orders from probabilities, and the lists and tallies that thresholds cut from an order."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import poisson_binom

from cgrs_cli.compute.ranking import ranks_of, top_items
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive_many, random_keys
from cgrs_cli.conformal import matrices
from cgrs_cli.conformal.guarantees import GUARANTEES
from cgrs_cli.conformal.probabilities import Probabilities
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.conformal.sample import Placed, Sample
from cgrs_cli.conformal.strata import Strata, size_bands
from tests.conformal.worlds import loss, world

CHANCES = world(0, 1, members=3, items=25)[0][0]
CANDIDATES = np.arange(25) % 6 > 0


def of_one_group(vetoes=None):
    return Probabilities.of(CHANCES, Rows.of_lists([[0, 1, 2]]), CANDIDATES[None], vetoes)


def test_the_shares_of_the_two_coverages():
    own, found = CHANCES[:, CANDIDATES], of_one_group()
    anyone = 1 - np.prod(1 - own, axis=0)
    assert found.share_of_relevant()[0, CANDIDATES] == pytest.approx(anyone / anyone.sum())
    shares = (own / own.sum(axis=1, keepdims=True)).sum(axis=0)
    assert found.share_of_members()[0, CANDIDATES] == pytest.approx(shares)
    for order in (found.share_of_relevant, found.share_of_members, found.greedy_gains):
        assert np.array_equal(np.isnan(order()[0]), ~CANDIDATES)


@pytest.mark.parametrize("needed", [1, 2, 3])
def test_the_chance_that_enough_members_want_an_item_and_none_vetoes_it(needed):
    vetoes = CHANCES[::-1] / 3
    found = of_one_group(vetoes)._replace(needed=np.array([needed])).chance_of_relevance()[0]
    expected = poisson_binom.sf(needed - 1, CHANCES.T) * np.prod(1 - vetoes, axis=0)
    assert found[CANDIDATES] == pytest.approx(expected[CANDIDATES])


def test_a_likely_veto_costs_more_than_a_miss():
    # Both items are relevant with a chance of 0.4, but the second is hated with a chance of 0.5.
    table, vetoes = np.array([[0.4, 0.8]]), np.array([[0, 0.5]])
    found = Probabilities.of(table, Rows.of_lists([[0]]), np.ones((1, 2), bool), vetoes)
    assert found.chance_of_relevance()[0] == pytest.approx([0.4, 0.4])
    safe, risky = found.share_of_relevant()[0]
    assert risky / safe == pytest.approx((0.4 / 0.9) ** 4)


@pytest.mark.parametrize("places", [4, 100])
def test_the_greedy_order_reaches_every_candidate(places):
    chances, offered = np.random.default_rng(0).random((3, 200)) ** 8 / 4, np.arange(200) % 6 > 0
    left, unserved, expected = set(np.flatnonzero(offered)), np.ones(3), np.full(200, np.nan)
    for place in range(len(left)):
        gains = unserved @ chances
        best = max(left, key=gains.__getitem__)
        expected[best], left = gains[best], left - {best}
        unserved = unserved * (1 - chances[:, best] * (place < places))
    found = Probabilities.of(chances, Rows.of_lists([[0, 1, 2]]), offered[None])
    np.testing.assert_allclose(found.greedy_gains(places)[0], expected)


@given(st.integers(0, 10**6), st.sampled_from([1, 3, 1000]), st.integers(1, 80))
def test_ranks_and_top_items_against_a_full_sort(seed, levels, count):
    rng, seeds = np.random.default_rng(seed), derive_many(1, seed)
    scores = rng.choice([-np.inf, *rng.normal(size=levels)], (1, 70))
    scores[0, rng.random(70) < 0.2] = np.nan
    keys, candidates = random_keys(seeds[0], 70), np.flatnonzero(~np.isnan(scores[0]))
    ranking = sorted(candidates, key=lambda o: (scores[0, o], keys[o]), reverse=True)
    assert top_items(scores, seeds, count)[0].tolist() == [*ranking, *[-1] * 80][:count]

    items = rng.permutation(candidates)[:count].tolist()
    found = ranks_of(scores, seeds, Rows.of_lists([items]))
    favoured = sorted(ranking, key=lambda o: (scores[0, o], o in items), reverse=True)
    assert found.ranks.tolist() == [ranking.index(o) + 1 for o in items]
    assert found.favoured.tolist() == [favoured.index(o) + 1 for o in items]
    assert found.order.tolist() == np.argsort(found.ranks).tolist()


@pytest.mark.parametrize("by_band", [False, True])
@pytest.mark.parametrize("members_known", [False, True])
@pytest.mark.parametrize("name", GUARANTEES)
def test_a_tally_counts_what_the_lists_hold(name, members_known, by_band):
    chances, relevant = world(0, 200, levels=4)
    chances[:, :, ::7], relevant[:, :, ::7] = np.nan, False
    guarantee, seeds, bands = GUARANTEES[name], derive_many(200, 0), np.array([0, 6, 15, 30])
    order = matrices._order(guarantee, chances if members_known else chances.max(axis=1), seeds, 4)
    truth = matrices._truth(relevant, ~np.isnan(order.scores), None)
    strata = Strata(np.arange(200) % 2, 2, bands if by_band else None)
    rule = Rule.calibrate(
        guarantee,
        Sample(Placed.of(guarantee, order, truth), truth, seeds),
        [0.1, 0.3],
        None,
        strata,
    )
    tally = rule.tally(order, truth, strata.of_groups, bands)

    for level in (0, 1):
        lists = rule.lists(order, level, strata.of_groups, bands)
        losses = [loss(name, *group) for group in zip(lists, relevant, strict=True)]
        expected = [np.nan if value is None else float(value) for value in losses]
        np.testing.assert_allclose(guarantee.loss(tally.within())[:, level], expected)
        assert tally.within().length[:, level].tolist() == list(map(len, lists))
    assert 0 < max(map(len, lists)) <= (4 if name == "precision" else 25)
    if by_band and guarantee.by_popularity:
        for band in range(3):
            assert np.nanmean(guarantee.loss(tally.within(band))[:, 1]) == pytest.approx(
                0.29, abs=0.015
            )


@pytest.mark.parametrize(
    ("counts", "expected"),
    [
        ({2: 300, 20: 100}, [(2, 2), (20, 20)]),
        ({2: 300, 20: 38}, [(2, 2), (20, 20)]),
        ({2: 300, 3: 60}, [(2, 3)]),
        ({2: 60, 3: 60, 4: 100, 5: 10, 300: 1}, [(2, 3), (4, 5), (300, 300)]),
        (
            {2: 300, 4: 300, 5: 12, 8: 12, 12: 12, 20: 12, 30: 12},
            [(2, 2), (4, 8), (12, 20), (30, 30)],
        ),
        ({4: 3}, [(4, 4)]),
    ],
)
def test_bands_of_sizes(counts, expected):
    sizes = np.repeat(list(counts), list(counts.values()))
    assert size_bands(sizes) == expected
