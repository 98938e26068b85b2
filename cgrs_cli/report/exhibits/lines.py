"""Rows of `Study.losses` as the lines of a chart."""

import pandas as pd

from cgrs_cli.report.exhibits.chart import Series
from cgrs_cli.report.exhibits.view import View


def method_lines(view: View, rows: pd.DataFrame, x: str) -> list[Series]:
    """A line a method, through the columns `x` and `y`. `y_margin` and `ringed` may be absent."""
    rows = rows.reindex(columns=["method", x, "y", "y_margin", "ringed"]).dropna(subset="y")
    by_method = dict(iter(rows.sort_values(x).groupby("method")))
    return [
        Series(
            method.title,
            method.look,
            own[x].astype(float).tolist(),
            own["y"].tolist(),
            own["y_margin"].tolist(),
            alarms=own["ringed"].eq(True).tolist(),
        )
        for method in view.study.methods
        if (own := by_method.get(method.title)) is not None
    ]
