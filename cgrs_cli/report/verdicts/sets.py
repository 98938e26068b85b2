"""Claims about sets: that they miss at most ε of the relevant items, and that they are small."""

import numpy as np
import pandas as pd

from cgrs_cli.report.metrics import SET_SIZE
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.statistics import holm, standard_error, two_sided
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

_NO_CGRS = "It needs a cgrs method."


def own_sets_are_valid(study: Study) -> Verdict:
    claim = "The sets of cgrs are valid"
    cases = study.sets[study.sets["sets"] == "paper"]
    if cases.empty:
        return unjudged(claim, _NO_CGRS)
    return _validity(claim, study, cases.assign(subject=cases["method"]))


def calibrated_sets_are_valid(study: Study) -> Verdict:
    claim = "Calibrated sets are valid"
    if study.repeats == 1:
        return unjudged(
            claim,
            "In one split the two halves of the users calibrate one another, and their errors "
            "cancel. Run with --set repeats=5 or more.",
        )
    cases = study.sets[study.sets["sets"] == "calibrated"]
    return _validity(claim, study, cases.assign(subject="calibrated"))


def _validity(claim: str, study: Study, cases: pd.DataFrame) -> Verdict:
    """Failing to find an excess is not enough to hold: the interval must all but rule one out."""
    excess = cases["miss_rate"] - cases["epsilon"]
    tolerance = (cases["epsilon"] / 10).clip(upper=0.01)
    found = np.select(
        [cases["margin"].isna(), cases["exceeds"], excess + cases["margin"] <= tolerance],
        [Outcome.UNJUDGED.value, Outcome.FAILS.value, Outcome.HOLDS.value],
        Outcome.UNCLEAR.value,
    )
    cases = cases.assign(outcome=found, excess=excess)
    outcome, remarks = overall(cases["outcome"]), []
    suspects = cases[(excess - cases["margin"] > tolerance) & ~cases["exceeds"]]
    if len(suspects) and outcome != Outcome.FAILS:
        outcome = Outcome.UNCLEAR
        remarks.append(
            f"Some intervals lie wholly above ε, {places(suspects, cases)}, though not "
            "significantly after Holm's correction. More repeats would settle it."
        )

    def describe(some: pd.DataFrame) -> str:
        usual = some[some["epsilon"] == study.focus.epsilon]
        if (some["outcome"] == Outcome.HOLDS).all() and len(usual):
            return f"at ε = {study.focus.epsilon:g} the miss rate is {span(usual['miss_rate'])}"
        worst = some.loc[some["excess"].idxmax()]
        figure = (
            f"at worst {worst['method']} misses {worst['miss_rate']:.3f} at ε = "
            f"{worst['epsilon']:g}, for {groups_phrase(worst['kind'], worst['size'])}"
        )
        if not worst["exceeds"]:
            return figure
        return (
            f"the miss rate is significantly above ε {places(some, cases)}, with ε = "
            f"{span(some['epsilon'], 'g')}; {figure}"
        )

    return judge(claim, study, cases, describe, remarks, outcome)


def own_sets_are_small(study: Study) -> Verdict:
    """The bar is a blind pick of candidates, which needs the share 1 - m of them to miss m."""
    claim, epsilon = "The sets of cgrs are smaller than chance", study.focus.epsilon
    cases = study.sets[(study.sets["sets"] == "paper") & (study.sets["epsilon"] == epsilon)]
    if cases.empty:
        return unjudged(claim, _NO_CGRS)
    blind = 1 - cases["miss_rate"].clip(lower=epsilon)
    saved = blind * cases["candidates"] - cases["set_size"]
    p = two_sided(saved, standard_error(cases["set_size_margin"], cases["n"]), cases["n"] - 1)
    cases = cases.assign(subject=cases["method"], blind=blind, outcome=outcomes(saved, holm(p)))

    def describe(some: pd.DataFrame) -> str:
        return (
            f"at ε = {epsilon:g} they hold {span(some['set_size'], ',.0f')} items, "
            f"{span(some['set_size'] / some['candidates'], '.0%')} of the candidates, where a "
            f"blind pick needs {span(some['blind'], '.0%')}"
        )

    return judge(claim, study, cases, describe, [_beside_calibrated(study, cases)])


def _beside_calibrated(study: Study, own: pd.DataFrame) -> str:
    both = own[["kind", "size", "set_size"]].merge(study.means(SET_SIZE), on=["kind", "size"])
    both["ratio"] = both["mean"] / both["set_size"]
    best = both.groupby("method", sort=False)["ratio"].mean().idxmin()
    rows = both[both["method"] == best]
    return (
        f"The smallest calibrated sets, those of {best}, hold {span(rows['mean'], ',.0f')} items: "
        f"{span(rows['ratio'], '.2f')} times as many."
    )
