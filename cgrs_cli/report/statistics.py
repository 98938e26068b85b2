"""Student's t tests on whole tables at once, and Holm's correction."""

from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import stdtr, stdtrit

ALPHA = 0.05

_TEST_COLUMNS = {
    **dict.fromkeys(["kind", "size", "metric", "method", "rival"], "str"),
    **dict.fromkeys(["difference", "margin", "n", "p"], "float"),
}


def holm(p: pd.Series) -> pd.Series:
    """Adjusted p-values. NaN, a test that could not be made, is no part of the family.

    >>> holm(pd.Series([0.04, 0.01, None, 0.03])).tolist()
    [0.06, 0.03, nan, 0.06]
    """
    values = p.to_numpy(float)
    order = np.argsort(values)[: p.count()]
    adjusted = np.full(len(values), np.nan)
    adjusted[order] = np.maximum.accumulate(values[order] * np.arange(len(order), 0, -1))
    return pd.Series(adjusted.clip(max=1), p.index)


def standard_error(margin: pd.Series, n: pd.Series) -> pd.Series:
    """Of a mean of `n` values whose 95% interval reaches `margin` to either side."""
    return margin / stdtrit(n - 1, 0.975)


def two_sided(difference: pd.Series, error: pd.Series, freedom: pd.Series) -> pd.Series:
    t = (difference / error).mask((difference == 0) & (error == 0), 0)
    return 2 * stdtr(freedom, -t.abs())


def excess_tests(losses: pd.DataFrame) -> pd.Series:
    """One-sided p-values, against a loss of at most ε."""
    t = (losses["loss"] - losses["epsilon"]) / standard_error(losses["margin"], losses["n"])
    return stdtr(losses["n"] - 1, -t)


def welch_tests(first: pd.DataFrame, second: pd.DataFrame) -> pd.Series:
    """Two-sided p-values for means of different groups, each given as mean, margin and n."""
    a, b = (standard_error(side["margin"], side["n"]) ** 2 for side in (first, second))
    freedom = (a + b) ** 2 / (a**2 / (first["n"] - 1) + b**2 / (second["n"] - 1))
    return two_sided(first["mean"] - second["mean"], np.sqrt(a + b), freedom.fillna(1))


def paired_tests(samples: pd.DataFrame) -> pd.DataFrame:
    """Test `method - rival` on the units that both have, for each metric, kind and size."""
    by_method = {
        method: rows.drop(columns="method").set_index(["kind", "size", "unit"])
        for method, rows in samples.groupby("method", sort=False)
    }
    moments = []
    for method, rival in combinations(by_method, 2):
        cells = (by_method[method] - by_method[rival]).groupby(["kind", "size"])
        wide = {"difference": cells.mean(), "error": cells.sem(), "n": cells.count()}
        long = {name: t.rename_axis(columns="metric").unstack([0, 1]) for name, t in wide.items()}
        moments.append(pd.DataFrame(long).reset_index().assign(method=method, rival=rival))
    if not moments:
        return pd.DataFrame(columns=list(_TEST_COLUMNS)).astype(_TEST_COLUMNS)
    tests = pd.concat(moments).query("n > 1").reset_index(drop=True)
    tests["margin"] = tests["error"] * stdtrit(tests["n"] - 1, 0.975)
    tests["p"] = two_sided(tests["difference"], tests["error"], tests["n"] - 1)
    mirrored = tests.assign(
        method=tests["rival"], rival=tests["method"], difference=-tests["difference"]
    )
    return pd.concat([tests, mirrored], ignore_index=True)[list(_TEST_COLUMNS)]


def unpaired_tests(means: pd.DataFrame) -> pd.DataFrame:
    """The same from means and their intervals alone. These are weaker, since groups differ more
    than methods do."""
    cell = ["kind", "size", "metric"]
    pairs = means.merge(means, on=cell, suffixes=("", "_rival"))
    pairs = pairs[pairs["method"] != pairs["method_rival"]]
    rivals = pairs.filter(like="_rival").rename(columns=lambda name: name.removesuffix("_rival"))
    tests = pairs.assign(
        rival=rivals["method"],
        difference=pairs["mean"] - rivals["mean"],
        margin=np.hypot(pairs["margin"], rivals["margin"]),
        p=welch_tests(pairs, rivals),
    )
    return tests[list(_TEST_COLUMNS)].dropna(subset="p")
