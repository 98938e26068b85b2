import numpy as np
import pytest

from cgrs_cli.data.catalogue import CATALOGUE, Synthetic
from cgrs_cli.data.load import load
from cgrs_cli.data.settings import DatasetSettings
from cgrs_cli.data.synthetic import generate
from tests.data.views import seconds


@pytest.fixture
def demo():
    return load(DatasetSettings(name="demo"))


def test_the_demo_is_labelled_and_has_its_shape(demo):
    about = demo.description
    assert (about.name, about.synthetic, about.timed) == ("synthetic-demo", True, True)
    assert (about.users, about.items, about.ratings) == (1_000, 800, 50_400)
    assert len(set(demo.titles)) == 800


def test_the_demo_is_seeded():
    first, second = (generate(CATALOGUE["synthetic-demo"]) for _ in range(2))
    assert np.array_equal(first.items.codes, second.items.codes)
    assert np.array_equal(first.times, second.times)


def gini(counts):
    return np.abs(counts[:, None] - counts).mean() / counts.mean() / 2


def statistics(data):
    """What the demo is meant to share with MovieLens 100K."""
    activity, popularity = np.diff(data.indptr), np.bincount(data.items)
    users = np.repeat(np.arange(len(activity)), activity)
    item_means = (np.bincount(data.items, data.ratings) / popularity)[popularity >= 20]
    times = np.full((len(activity), len(popularity)), np.nan)
    times[users, data.items] = seconds(data)
    first, last = np.nanmin(times, axis=1), np.nanmax(times, axis=1)
    cut = np.nanquantile(times, 0.7)
    top = times[:, np.argsort(popularity)[-100:]]
    before = (top[:, :, None] < top[:, None, :]).sum(axis=0)
    stars = np.bincount(data.ratings.astype(int))[1:] / len(users)
    return {
        "density": data.description.density,
        "Gini of users": gini(activity),
        "Gini of items": gini(popularity),
        **{f"share of {star} stars": share for star, share in enumerate(stars, 1)},
        "spread of users' means": (np.bincount(users, data.ratings) / activity).std(),
        "spread of items' means": item_means.std(),
        "share rated on the first day": np.mean(seconds(data) - first[users] < 86_400),
        "users on both sides of a cut": np.mean((first < cut) & (last >= cut)),
        "agreement on the order": np.maximum(before, before.T).sum() / (before + before.T).sum(),
    }


def test_the_demo_resembles_movielens(demo, real_data):
    real = load(DatasetSettings(path=real_data / "ml-100k/u.data"))
    assert statistics(demo) == pytest.approx(statistics(real), rel=0.1)


def test_the_demo_has_skew_and_a_time_order(demo):
    found = statistics(demo)
    assert found["Gini of users"] == pytest.approx(0.47, abs=0.02)
    assert found["Gini of items"] == pytest.approx(0.63, abs=0.02)
    assert found["share of 4 stars"] == pytest.approx(0.342, abs=0.001)
    assert found["agreement on the order"] > 0.65


def test_users_who_choose_alike_rate_alike(demo):
    ratings = np.full((1_000, 800), np.nan)
    ratings[np.repeat(np.arange(1_000), np.diff(demo.indptr)), demo.items] = demo.ratings
    ratings -= np.nanmean(ratings, axis=0)
    ratings -= np.nanmean(ratings, axis=1, keepdims=True)
    top = ratings[:, np.argsort(np.bincount(demo.items))[-40:]]
    chosen, liked = np.corrcoef(~np.isnan(top.T)), np.corrcoef(np.nan_to_num(top.T))
    pairs = np.triu_indices(40, 1)
    assert np.corrcoef(chosen[pairs], liked[pairs])[0, 1] > 0.3


def test_the_generator_meets_a_heavy_tailed_shape():
    popularity = {1: 2_500, 10: 1_800, 100: 800, 500: 100, 3_000: 6, 6_000: 1}
    activity = {1: 2_000, 100: 350, 2_500: 55, 5_000: 20}
    rows = generate(Synthetic("synthetic-test", 400_000, activity, popularity))
    by_user, by_item = np.bincount(rows.users.codes), np.bincount(rows.items.codes)
    assert len(np.unique(rows.users.codes.astype(int) * 6_000 + rows.items.codes)) == 400_000
    assert by_user.min() >= 20
    assert by_user.max() == 2_000
    assert by_item.min() >= 1
    assert by_item.max() == pytest.approx(2_500, rel=0.1)
    assert np.median(by_item) == pytest.approx(6, abs=1)
