"""The standard job's groups in grouprec: EASE at a fixed penalty, one aggregation, four metrics.

It goes through grouprec's own `evaluate`, which builds a list of 20 and judges it for each member.
As in cgrs, 60% of the ratings train, every rating is relevant, and no member's item is offered.

Usage: grouprec_peer.py PAIRS.CSV average|gfar PENALTY GROUPS_A_SIZE
"""

import sys

import numpy as np
import pandas as pd
from grouprec.aggregators import AverageAggregator, GFARAggregator
from grouprec.backends import EASE
from grouprec.data import Dataset, Groups
from grouprec.eval import evaluate
from grouprec.pipeline import GroupRecommender
from grouprec.split import random_split

AGGREGATORS = {"average": AverageAggregator, "gfar": GFARAggregator}


def main(path: str, aggregation: str, penalty: str, count: str) -> None:
    data = Dataset(pd.read_csv(path))
    split, rng = random_split(data, test_frac=0.4, seed=0), np.random.default_rng(0)
    sizes = np.repeat(np.arange(2, 11), int(count))
    groups = Groups([rng.choice(split.train.users, size, replace=False) for size in sizes])
    recommender = GroupRecommender(EASE(reg=float(penalty)), AGGREGATORS[aggregation]())
    metrics = ["precision", "recall", "ndcg", "hr"]
    print(evaluate(recommender, data, groups, split, k=20, metrics=metrics).to_frame())


if __name__ == "__main__":
    main(*sys.argv[1:])
