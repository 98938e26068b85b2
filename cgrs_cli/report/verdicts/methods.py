"""Claims that compare methods. A claim that makes no sense for a study yields nothing."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from cgrs_cli.report import quantities
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.statistics import holm, welch_tests
from cgrs_cli.report.verdicts.pairs import (
    NO_POPULAR,
    contests,
    describe_gap,
    differences,
    on_the_tests,
)
from cgrs_cli.report.verdicts.verdict import (
    Outcome,
    Verdict,
    best_methods,
    judge,
    outcomes,
    overall,
    unjudged,
)
from cgrs_cli.report.wording import groups_phrase, lower_first, signed_span, span


def on_accuracy(study: Study) -> Iterator[Verdict]:
    yield from _leads(study, study.focus.metric, "is the most accurate")
    yield from _beats_popular(study, study.focus.metric, "is more accurate than popular")
    yield from _size_matters(study)


def on_fairness(study: Study) -> Iterator[Verdict]:
    metric = f"zero_recall@{study.focus.cutoff}"
    for verdict in _beats_popular(study, metric, "leaves fewer members with no hit than popular"):
        fewest = f"Fewest are left with no hit by {best_methods(study.means(metric), 'mean', -1)}."
        yield replace(verdict, findings=[*verdict.findings, fewest])


def on_set_size(study: Study) -> Iterator[Verdict]:
    yield from _leads(study, quantities.SET_SIZE, "has the smallest calibrated sets")


def _against_popular(study: Study) -> list[tuple[str, str]]:
    return [(study.reference.title, rival.title) for rival in study.named("popular")[:1]]


def _beats_popular(study: Study, metric: str, predicate: str) -> Iterator[Verdict]:
    if study.reference.name == "popular":
        return
    claim = f"{study.reference.title} {predicate}"
    cases = contests(study, [metric], _against_popular(study))
    if cases.empty:
        yield unjudged(claim, NO_POPULAR)
    else:
        yield judge(claim, study, cases, describe_gap, on_the_tests(cases))


def _leads(study: Study, metric: str, predicate: str) -> Iterator[Verdict]:
    """The method that was asked for, or else the one with the best mean, must beat each other."""
    if len(study.methods) == 1:
        return
    claim = f"{study.asked_for.title if study.asked_for else 'One method'} {predicate}"
    rows, sign = study.means(metric), quantities.sign(metric)
    means = rows.pivot(index=["kind", "size"], columns="method", values="mean").dropna()
    if means.empty:
        yield unjudged(claim, "It needs all methods on the same groups.")
        return
    leader = study.asked_for.title if study.asked_for else (sign * means.mean()).idxmax()
    pairs = differences(study, [metric], [(leader, rival) for rival in means if rival != leader])
    # The family is that of all pairs, as in the tables: a leader may be picked after the fact.
    pairs["outcome"] = outcomes(pairs["gain"], pairs["p"].mask(pairs["differs"].eq(False), 1))
    cells = pairs.groupby(["kind", "size"], sort=False)
    cases = pairs.loc[cells["gain"].idxmin()].assign(subject=leader)
    cases["outcome"] = [_against_all(found) for _, found in cells["outcome"]]
    title, spec = lower_first(quantities.title(metric)), quantities.number_format(metric)

    def describe(some: pd.DataFrame) -> str:
        return (
            f"the {title} of {leader} is {span(some['mean'], spec)}, and differs from the best of "
            f"the rest ({', '.join(some['rival'].unique())}) by "
            f"{signed_span(some['difference'], spec)}"
        )

    family = ["These tests are corrected over all pairs of methods."] if means.shape[1] > 2 else []
    verdict = judge(claim, study, cases, describe, on_the_tests(pairs) or family)
    yield replace(verdict, scope=f"{verdict.scope}; best mean: {best_methods(rows, 'mean', sign)}")


def _against_all(found: pd.Series) -> str:
    weakest_first = (Outcome.FAILS, Outcome.UNJUDGED, Outcome.UNCLEAR, Outcome.HOLDS)
    return next(outcome.value for outcome in weakest_first if (found == outcome).any())


def _size_matters(study: Study) -> Iterator[Verdict]:
    """Larger groups have more relevant items, which lifts any method. So judge only the lead."""
    subject, metric = study.reference, study.focus.metric
    if subject.name == "popular" or all(len(sizes) == 1 for sizes in study.sizes.values()):
        return
    claim = f"Group size changes the lead of {subject.title} over popular"
    leads = differences(study, [metric], _against_popular(study)).astype({"size": int})
    sizes = leads.groupby("kind", sort=False)["size"]
    small, large = (leads.loc[at].set_index("kind") for at in (sizes.idxmin(), sizes.idxmax()))
    varied = small["size"] != large["size"]
    small, large = small[varied], large[varied]
    if small.empty:
        yield unjudged(claim, NO_POPULAR)
        return
    p = welch_tests(*(end.assign(mean=end["difference"]) for end in (large, small)))
    found = outcomes((large["difference"] - small["difference"]).abs(), holm(p))
    findings = []
    for kind in small.index:
        first, last = small.loc[kind], large.loc[kind]
        findings.append(
            f"{found[kind].capitalize()} for {groups_phrase(kind)}: the lead goes from "
            f"{signed_span([first['difference']])} at size {first['size']} to "
            f"{signed_span([last['difference']])} at size {last['size']}. "
            f"{quantities.title(metric)} goes from {first['mean']:.3f} to {last['mean']:.3f}, and "
            f"that of popular from {first['rival_mean']:.3f} to {last['rival_mean']:.3f}."
        )
    outcome = overall(found)
    scope = f"in {(found == outcome).sum()} of {len(found)} cases"
    if len(found) == 1:
        scope = f"between sizes {small['size'].item()} and {large['size'].item()}"
    yield Verdict(
        claim, outcome, scope, findings, study.provisional and outcome != Outcome.UNJUDGED
    )
