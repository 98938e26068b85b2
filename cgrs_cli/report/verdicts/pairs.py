"""One method against another, for each kind and size of group."""

import pandas as pd

from cgrs_cli.report import quantities
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.statistics import holm
from cgrs_cli.report.verdicts.verdict import outcomes
from cgrs_cli.report.wording import groups_phrase, lower_first, signed_span

NO_POPULAR = "It needs the method popular, on the same groups."


def differences(study: Study, metrics: list[str], pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """The pairs' differences in means, with their tests where there are any.

    `gain` is the difference, turned so that a positive one is good for the first of the pair.
    """
    cell = ["metric", "kind", "size"]
    means = pd.concat(map(study.means, metrics))[["method", *cell, "mean"]].dropna()
    rivals = means.rename(columns={"method": "rival", "mean": "rival_mean"})
    cases = pd.DataFrame(pairs, columns=["method", "rival"], dtype="str").merge(means).merge(rivals)
    tests = study.comparisons.drop(columns="difference")
    cases = cases.merge(tests, how="left", on=["method", "rival", *cell])
    difference = cases["mean"] - cases["rival_mean"]
    signs = cases["metric"].map(quantities.sign).astype(float)
    return cases.assign(difference=difference, gain=difference * signs)


def contests(study: Study, metrics: list[str], pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """`differences` as the cases of a verdict, corrected as one family of tests."""
    cases = differences(study, metrics, pairs)
    cases["subject"] = cases["method"] + " against " + cases["rival"]
    cases["p"] = holm(cases["p"])
    return cases.assign(outcome=outcomes(cases["gain"], cases["p"]))


def describe_gap(some: pd.DataFrame) -> str:
    """The range of the differences, and both means where the gap is widest."""
    widest = some.loc[some["difference"].abs().idxmax()]
    spec = quantities.number_format(widest["metric"])
    means = f"{widest['mean']:{spec}} against {widest['rival_mean']:{spec}}"
    if len(some) > 1:
        means += f" for {groups_phrase(widest['kind'], widest['size'])}"
    title = lower_first(quantities.title(widest["metric"]))
    return f"the difference in {title} is {signed_span(some['difference'], spec)} ({means})"


def on_the_tests(cases: pd.DataFrame) -> list[str]:
    remarks = {
        "A test needs two groups or more.": cases["p"].isna(),
        "Without per_group.csv the tests are unpaired, and so weaker.": cases["paired"].eq(False),
    }
    return [remark for remark, applies in remarks.items() if applies.any()]
