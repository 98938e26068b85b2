"""Claims about rankings."""

from dataclasses import replace

import pandas as pd

from cgrs_cli.report import metrics
from cgrs_cli.report.results.methods import Method
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.statistics import holm, welch_tests
from cgrs_cli.report.verdicts.verdict import (
    Outcome,
    Verdict,
    judge,
    outcomes,
    overall,
    places,
    unjudged,
)
from cgrs_cli.report.wording import groups_phrase, span

_UNTESTED = "A paired test needs per_group.csv for both methods, and two groups or more."


def beats_grs(study: Study) -> Verdict:
    claim, metric = "cgrs is more accurate than grs", study.focus.metric
    cases = against_grs(study, [metric])
    if cases.empty:
        return unjudged(claim, "It needs a cgrs and a grs method on the same groups.")

    def describe(some: pd.DataFrame) -> str:
        return f"{metrics.title(metric)} differs by {span(some['difference'], '+.3f')}"

    remarks = _other_metrics(study) + _untested(cases)
    return judge(claim, study, cases, describe, remarks)


def against_grs(study: Study, names: list[str]) -> pd.DataFrame:
    """Each cgrs against the grs most like it, as one family of tests."""
    pairs = [
        (method.title, _most_like(method, study.named("grs")).title)
        for method in study.named("cgrs")
        if study.named("grs")
    ]
    cases = _differences(study, names, pairs)
    cases["subject"] = cases["method"] + " against " + cases["rival"]
    cases["p"] = holm(cases["p"])
    return cases.assign(outcome=outcomes(cases["difference"], cases["p"]))


def _most_like(method: Method, rivals: list[Method]) -> Method:
    def unlike(rival: Method) -> int:
        return sum(method.options.get(key) != value for key, value in rival.options.items())

    return min(rivals, key=unlike)


def _differences(study: Study, names: list[str], pairs: list[tuple[str, str]]) -> pd.DataFrame:
    """The pairs' differences in means, with their tests where there are any."""
    cell = ["metric", "kind", "size"]
    means = pd.concat(map(study.means, names))[["method", *cell, "mean"]].dropna()
    rivals = means.rename(columns={"method": "rival", "mean": "rival_mean"})
    cases = pd.DataFrame(pairs, columns=["method", "rival"], dtype="str").merge(means).merge(rivals)
    tests = study.comparisons.drop(columns="difference")
    cases = cases.merge(tests, how="left", on=["method", "rival", *cell])
    return cases.assign(difference=cases["mean"] - cases["rival_mean"])


def _other_metrics(study: Study) -> list[str]:
    names = [name for name in study.metrics if metrics.family(name) in metrics.ACCURACY]
    cases = against_grs(study, [name for name in names if name != study.focus.metric])
    cases = cases[cases["p"].notna()]
    if cases.empty:
        return []
    ahead, behind = (cases[cases["outcome"] == each] for each in (Outcome.HOLDS, Outcome.FAILS))
    one_kind = len(study.sizes) == 1
    losses = "; ".join(
        f"{metrics.title(metric)} " + (places(rows, cases) if one_kind else f"in {len(rows)}")
        for metric, rows in behind.groupby("metric", sort=False)
    )
    return [
        f"On the other {cases['metric'].nunique()} accuracy metrics it is significantly ahead in "
        f"{len(ahead)} of {len(cases)} cases, and behind in "
        + (f"{len(behind)} ({losses})." if losses else "none.")
    ]


def _untested(cases: pd.DataFrame) -> list[str]:
    return [_UNTESTED] if cases["p"].isna().any() else []


def one_method_leads(study: Study) -> Verdict:
    """The method with the highest mean must beat each of the others."""
    claim, metric = "One method is the most accurate", study.focus.metric
    means = study.means(metric).pivot(index=["kind", "size"], columns="method", values="mean")
    if len(study.methods) == 1 or means.dropna().empty:
        return unjudged(claim, "It needs two methods or more, all on the same groups.")
    leader = means.dropna().mean().idxmax()
    pairs = _differences(study, [metric], [(leader, rival) for rival in means if rival != leader])
    # The leader is picked after the fact, so the family is that of all pairs, as in the tables.
    p = pairs["p"].mask(pairs["differs"].eq(False), 1)
    pairs["outcome"] = outcomes(pairs["difference"], p)
    cells = pairs.groupby(["kind", "size"], sort=False)
    cases = pairs.loc[cells["difference"].idxmin()].assign(subject=leader)
    cases["outcome"] = [_against_all(found) for _, found in cells["outcome"]]

    def describe(some: pd.DataFrame) -> str:
        return (
            f"{metrics.title(metric)} of {leader} is {span(some['mean'])}, and differs from the "
            f"best of the rest ({', '.join(some['rival'].unique())}) by "
            f"{span(some['difference'], '+.3f')}"
        )

    family = ["These tests are corrected over all pairs of methods."] if means.shape[1] > 2 else []
    verdict = judge(claim, study, cases, describe, _untested(pairs) or family)
    return replace(verdict, scope=f"{verdict.scope}; {leader} has the highest mean")


def _against_all(found: pd.Series) -> str:
    weakest_first = (Outcome.FAILS, Outcome.UNJUDGED, Outcome.UNCLEAR, Outcome.HOLDS)
    return next(outcome.value for outcome in weakest_first if (found == outcome).any())


def size_matters(study: Study) -> Verdict:
    """Compare the smallest groups with the largest, for cgrs or else for the first method."""
    claim, metric = "Group size changes accuracy", study.focus.metric
    subjects = [method.title for method in study.named("cgrs") or study.methods[:1]]
    means = study.means(metric)
    means = means[means["method"].isin(subjects) & (means["size"] != "all")]
    means = means.astype({"size": int})
    sizes = means.groupby(["method", "kind"], sort=False)["size"]
    small, large = (
        means.loc[ends].set_index(["method", "kind"]) for ends in (sizes.idxmin(), sizes.idxmax())
    )
    varied = small["size"] != large["size"]
    small, large = small[varied], large[varied]
    if small.empty:
        return unjudged(claim, "It needs two group sizes or more.")
    change = large["mean"] - small["mean"]
    found = outcomes(change.abs(), holm(welch_tests(large, small)))
    findings = []
    for key in small.index:
        verb = "goes" if found[key] != Outcome.HOLDS else "rises" if change[key] > 0 else "falls"
        findings.append(
            f"{found[key].capitalize()} for {groups_phrase(key[1])}: {metrics.title(metric)} of "
            f"{key[0]} {verb} from {small['mean'][key]:.3f} at size {small['size'][key]} to "
            f"{large['mean'][key]:.3f} at size {large['size'][key]}."
        )
    findings.append("The number of relevant items changes with size too, which moves any method.")
    outcome = overall(found)
    scope = f"in {(found == outcome).sum()} of {len(found)} cases"
    if len(found) == 1:
        scope = f"between sizes {small['size'].item()} and {large['size'].item()}"
    provisional = study.repeats == 1 and outcome != Outcome.UNJUDGED
    return Verdict(claim, outcome, scope, findings, provisional)
