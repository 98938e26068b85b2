import numpy as np
import pandas as pd
import pytest


@pytest.fixture(scope="session")
def ratings(demo):
    """The demo as a table, in order of time."""
    columns = {
        "user": np.repeat(demo.user_ids, np.diff(demo.indptr)),
        "item": np.array(demo.item_ids)[demo.items],
        "rating": demo.ratings,
        "timestamp": demo.times // 10**6,
    }
    return pd.DataFrame(columns).sample(frac=1, random_state=0).sort_values("timestamp")


@pytest.fixture(scope="session")
def few_users(ratings, tmp_path_factory):
    """A config of 150 users, on which any method is fitted quickly."""
    path = tmp_path_factory.mktemp("few") / "few.csv"
    ratings[ratings.user.astype(int).le(150) & ratings.item.astype(int).le(500)].to_csv(
        path, index=False
    )
    return {"dataset": {"path": str(path)}, "groups": {"count": 100}}
