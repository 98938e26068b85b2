"""Write the files that the benchmark reads.

Usage: python -m benchmarks.inputs KIND ARGUMENT...
"""

import sys
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from cgrs_cli import api


def grouplens(folder: str, dataset: str) -> None:
    """A dataset as GroupLens would write it: ratings.csv, and ratings.dat with `::`."""
    data = api.load({"dataset": dataset})
    assert data.times is not None
    columns = {
        "userId": np.array(data.user_ids, int).repeat(np.diff(data.indptr)),
        "movieId": np.array(data.item_ids, int)[data.items],
        "rating": pa.array([f"{n / 2}" for n in range(1, 11)]).take(
            np.random.default_rng(0).integers(10, size=len(data.items))
        ),
        "timestamp": data.times // 10**6,
    }
    text = pa.BufferOutputStream()
    options = pyarrow.csv.WriteOptions(include_header=False, quoting_style="none")
    pyarrow.csv.write_csv(pa.table(columns), text, options)
    rows = text.getvalue().to_pybytes()
    Path(folder, "ratings.csv").write_bytes(",".join(columns).encode() + b"\n" + rows)
    Path(folder, "ratings.dat").write_bytes(rows.replace(b",", b"::"))


def pairs(path: str, setting: str) -> None:
    """The users and items of the dataset that a setting picks, for a peer to read."""
    data = api.load("ml100k", dict([setting.split("=", 1)]))
    users = np.arange(len(data.user_ids)).repeat(np.diff(data.indptr))
    pyarrow.csv.write_csv(pa.table({"user": users, "item": data.items}), path)


def sparse(path: str, items: str) -> None:
    """A shop with as many users as items. Each user has about 20, and each item at least one."""
    count, rng = int(items), np.random.default_rng(0)
    appeal = (np.arange(count) + 30.0) ** -0.8
    chosen = rng.choice(count, (count, 20), p=appeal / appeal.sum())
    chosen[:, 0] = rng.permutation(count)
    table = pa.table({"user": np.arange(count).repeat(20), "item": chosen.ravel()})
    pyarrow.csv.write_csv(table, path)


def groups(path: str, setting: str, count: str) -> None:
    """Groups of two to five of a dataset's users."""
    users = np.array(api.load("ml100k", dict([setting.split("=", 1)])).user_ids)
    rng = np.random.default_rng(0)
    rows = [rng.choice(users, size, replace=False) for size in rng.integers(2, 6, int(count))]
    Path(path).write_text("members\n" + "".join(",".join(row) + "\n" for row in rows))


def factors(folder: str) -> None:
    """Beside each file that `cgrs split` wrote, a model with 64 random factors."""
    rng = np.random.default_rng(0)
    for train in Path(folder).glob("*/train.csv"):
        table = pyarrow.csv.read_csv(train)
        users, items = (np.unique(table[name].to_numpy()).astype(str) for name in ("user", "item"))
        np.savez(
            train.with_name("model.npz"),
            users=users,
            items=items,
            user_factors=rng.normal(size=(len(users), 64)),
            item_factors=rng.normal(size=(len(items), 64)),
        )


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
