"""The losses of the guarantees where groups share many members, or differ widely in size.

Each line is a case, with the largest mean loss of any method at ε = 0.1 for each guarantee.

Usage: python -m benchmarks.overlap [REPEATS]
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cgrs_cli import api

GUARANTEES = ["coverage", "member-coverage", "hit"]


def cases(folder: Path) -> Iterator[tuple[str, str, dict[str, Any]]]:
    """Each case's name, the slice to look at, and its config."""
    data, rng = api.load("ml100k"), np.random.default_rng(0)
    users = np.repeat(data.user_ids, np.diff(data.indptr))
    pairs = pd.DataFrame({"user": users, "item": data.items})
    for count, size in ((20, 2), (20, 10), (50, 5), (100, 10), (200, 100), (943, 450)):
        path = folder / f"{count}-users.csv"
        pairs[pairs.user.isin(rng.permutation(data.user_ids)[:count])].to_csv(path, index=False)
        config = {"dataset": {"path": path}, "groups": {"sizes": size, "count": 200}}
        yield f"{count} users of 100K, groups of {size}", "all", config

    config = {"dataset": "ml-latest-small", "split": "global-time", "groups": {"sizes": [2, 5, 10]}}
    yield "latest-small, `global-time`, groups of 2, 5 and 10", "all", config

    config = {"dataset": "ml-100k", "groups": {"sizes": 10, "kinds": "divergent"}}
    yield "100K, divergent groups of 10", "all", config

    groups = [",".join(rng.permutation(data.user_ids)[:size]) for size in [2] * 300 + [20] * 100]
    (folder / "groups.txt").write_text("".join(f"g{n} {g}\n" for n, g in enumerate(groups)))
    config = {"dataset": "ml-100k", "groups": {"file": folder / "groups.txt"}}
    yield "100K, 100 listed groups of 20 beside 300 pairs", "size=20", config


def main(repeats: int) -> None:
    shared = {"repeats": repeats, "guarantees": GUARANTEES, "epsilons": 0.1, "cutoffs": 10}
    print("| Case | " + " | ".join(f"`{name}`" for name in GUARANTEES) + " |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for number, (name, part, config) in enumerate(cases(Path(folder))):
            table = api.run(config | shared, Path(folder, str(number))).guarantees
            table = table[table.slice == part].sort_values("loss")
            worst = table.groupby("guarantee").last().loc[GUARANTEES]
            cells = (f"{row.loss:.3f} ± {row.ci_high - row.loss:.3f}" for row in worst.itertuples())
            print(f"| {name} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
