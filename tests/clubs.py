"""Invented groups with histories of their own, in the files that a user would give."""

import numpy as np

TASTES, ITEMS_OF_A_TASTE, USERS_OF_A_TASTE = 6, 20, 30
CONFIG = """
dataset: {path: users.csv}
groups: {file: members.txt, train: train.csv, test: test.csv, negatives: negatives.txt}
methods: [popular]
cutoffs: [5, 10]
epsilons: [0.2]
"""


def write_clubs(folder, groups=180, returns=0.0, seed=0):
    """Each club has one taste, six training rows and two test rows.

    A row repeats an earlier one with the chance `returns`. Every fifth user has no history.
    """
    rng, items = np.random.default_rng(seed), TASTES * ITEMS_OF_A_TASTE
    weights = 1 / np.arange(2, ITEMS_OF_A_TASTE + 2)

    def rows(owner, taste, count, returns=0.0):
        picks = rng.choice(ITEMS_OF_A_TASTE, count, replace=False, p=weights / weights.sum())
        for at in np.flatnonzero(rng.random(count) < returns):
            picks[at] = picks[rng.integers(at)] if at else picks[at]
        times = 10**9 + np.sort(rng.choice(10**6, count, replace=False))
        return [
            f"{owner},i{pick * TASTES + taste},{rng.integers(1, 6)},{time}"
            for pick, time in zip(picks, times, strict=True)
        ]

    files = {
        "users.csv": ["user,item,rating,time"],
        "members.txt": [],
        "train.csv": ["group,item,rating,time"],
        "test.csv": ["group,item,rating,time"],
        "negatives.txt": [],
    }
    for user in range(TASTES * USERS_OF_A_TASTE):
        files["users.csv"] += rows(f"u{user}", user % TASTES, 4) if user % 5 else []
    for group in range(groups):
        taste = group % TASTES
        members = rng.choice(USERS_OF_A_TASTE, 2 + group % 4, replace=False) * TASTES + taste
        own = rows(f"g{group}", taste, 8, returns)
        files["members.txt"].append(f"g{group} " + ",".join(f"u{user}" for user in members))
        files["train.csv"] += own[:6]
        files["test.csv"] += own[6:]
        for row in own[6:]:
            negatives = " ".join(f"i{item}" for item in rng.integers(items, size=30))
            files["negatives.txt"].append("({},{}) ".format(*row.split(",")[:2]) + negatives)
    for name, lines in files.items():
        (folder / name).write_text("\n".join(lines) + "\n")
    (folder / "clubs.yaml").write_text(CONFIG)
    return folder / "clubs.yaml"
