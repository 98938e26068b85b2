import numpy as np
import pytest

from cgrs_cli.data.catalogue import CATALOGUE, Synthetic
from cgrs_cli.data.load import load
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.data.synthetic import generate


@pytest.fixture
def demo():
    return load(DatasetSettings(name="demo"))


def test_the_demo_is_labelled_and_has_its_shape(demo):
    about = demo.description
    assert (about.name, about.synthetic, about.timed) == ("synthetic-demo", True, True)
    assert (about.users, about.items, about.ratings) == (1_000, 800, 33_000)
    assert len(set(demo.titles)) == 800


def test_the_demo_is_seeded():
    first, second = (generate(CATALOGUE["synthetic-demo"]) for _ in range(2))
    assert np.array_equal(first.items.codes, second.items.codes)
    assert np.array_equal(first.times, second.times)


def test_the_demo_has_tastes_and_a_time_order(demo):
    users = np.repeat(np.arange(1_000), np.diff(demo.indptr))
    times = np.full((1_000, 800), np.nan)
    times[users, demo.items] = demo.times
    top = times[:, np.argsort(np.bincount(demo.items))[-60:]]
    likeness = np.corrcoef(~np.isnan(top.T)) - np.eye(60)
    assert np.median(likeness.max(axis=1)) > 0.2
    before = (top[:, :, None] < top[:, None, :]).sum(axis=0)
    assert np.maximum(before, before.T).sum() / (before + before.T).sum() > 0.8


def test_the_generator_meets_a_heavy_tailed_shape():
    popularity = {1: 2_500, 10: 1_800, 100: 800, 500: 100, 3_000: 6, 6_000: 1}
    rows = generate(Synthetic("synthetic-test", 5_000, 400_000, 2_000, popularity))
    by_user, by_item = np.bincount(rows.users.codes), np.bincount(rows.items.codes)
    assert len(np.unique(rows.users.codes.astype(int) * 6_000 + rows.items.codes)) == 400_000
    assert by_user.min() >= 20
    assert by_user.max() == 2_000
    assert by_item.min() >= 1
    assert by_item.max() == pytest.approx(2_500, rel=0.1)
    assert np.median(by_item) == pytest.approx(6, abs=1)
