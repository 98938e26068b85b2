"""The standard job's groups in LensKit: one ItemKNN, members' scores averaged, and four metrics.

The `plain` script scores each group's members; the `cached` one scores each user only once.

Usage: lenskit_peer.py PAIRS.CSV plain|cached GROUPS_A_SIZE
"""

import sys
from functools import cache

import numpy as np
import pandas as pd
from lenskit.data import ItemList, from_interactions_df
from lenskit.knn import ItemKNNScorer
from lenskit.metrics import NDCG, Precision, Recall, RecipRank


def main(path: str, style: str, count: str) -> None:
    rng = np.random.default_rng(0)
    ratings = pd.read_csv(path, header=0, names=["user_id", "item_id"])
    train = ratings.groupby("user_id").sample(frac=0.6, random_state=0)
    seen, wanted = (
        {user: items.to_numpy() for user, items in part.groupby("user_id").item_id}
        for part in (train, ratings.drop(train.index))
    )
    scorer = ItemKNNScorer(feedback="implicit", save_nbrs=100)
    scorer.train(from_interactions_df(train))
    items = np.unique(ratings.item_id)
    catalogue = ItemList(item_ids=items)

    def score(user: int) -> np.ndarray:
        return np.nan_to_num(scorer(ItemList(item_ids=seen[user]), catalogue).scores())

    scores = cache(score) if style == "cached" else score
    metrics, users, rows = (
        [Precision(10), Recall(10), NDCG(10), RecipRank()],
        np.array(list(seen)),
        [],
    )
    for size in range(2, 11):
        for _ in range(int(count)):
            members = rng.choice(users, size, replace=False)
            consumed = np.concatenate([seen[user] for user in members])
            free = ~np.isin(items, consumed)
            mean = np.mean([scores(user) for user in members], axis=0)
            ranking = ItemList(item_ids=items[free], scores=mean[free]).top_n(100)
            relevant = np.setdiff1d(np.concatenate([wanted[user] for user in members]), consumed)
            truth = ItemList(item_ids=relevant)
            rows.append([metric.measure_list(ranking, truth) for metric in metrics])
    print(np.mean(rows, axis=0))


if __name__ == "__main__":
    main(*sys.argv[1:])
