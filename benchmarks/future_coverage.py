"""How well `recommend` covers a future that it has not seen, on MovieLens 100K.

It is given the first 80% of every user's history, and asked about 300 random pairs. Their last 20%,
where the given data has those items, is what its sets should hold.

Usage: python -m benchmarks.future_coverage
"""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

from cgrs_cli import api

EPSILONS = (0.1, 0.3)


def main() -> None:
    data = api.load("ml100k")
    users, items = (
        np.repeat(data.user_ids, np.diff(data.indptr)),
        np.array(data.item_ids)[data.items],
    )
    ratings = pd.DataFrame({"user": users, "item": items, "timestamp": data.times})
    ratings = ratings.sample(frac=1, random_state=0)
    known = ratings.groupby("user").timestamp.rank(method="first", pct=True) <= 0.8
    future = ratings[~known].groupby("user").item.agg(set)
    rng = np.random.default_rng(0)
    pairs = [rng.choice(data.user_ids, 2, replace=False) for _ in range(300)]
    with tempfile.TemporaryDirectory() as folder:
        past = Path(folder, "past.csv")
        ratings[known].to_csv(past, index=False)
        for method in ("blend", "ease", "cgrs"):
            advisor, misses = api.fit({"dataset": {"path": past}}, method), []
            for first, second in pairs:
                picks = advisor.recommend([first, second], top=len(data.item_ids)).items
                wanted = future[first] | future[second]
                if p_values := [pick.p_value for pick in picks if pick.item in wanted]:
                    misses.append([np.mean(np.array(p_values) <= e) for e in EPSILONS])
            print(
                method, dict(zip(EPSILONS, np.mean(misses, axis=0).round(3).tolist(), strict=True))
            )


if __name__ == "__main__":
    main()
