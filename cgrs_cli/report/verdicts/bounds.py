"""Judging a claim that a loss is at most ε."""

from dataclasses import replace

import numpy as np
import pandas as pd

from cgrs_cli.report.results.study import Study
from cgrs_cli.report.verdicts.verdict import Outcome, Verdict, judge, overall, places
from cgrs_cli.report.wording import groups_phrase, lower_first, span

_TOLERANCE = 0.01


def judge_losses(claim: str, study: Study, cases: pd.DataFrame, loss: str) -> Verdict:
    """`cases` are rows of `Study.losses` with a subject, and `loss` is the title of their loss.

    Failing to find an excess is not enough to hold: the interval must all but rule one out.
    """
    excess = cases["loss"] - cases["epsilon"]
    tolerance = (cases["epsilon"] / 10).clip(upper=_TOLERANCE)
    found = np.select(
        [cases["margin"].isna(), cases["exceeds"], excess + cases["margin"] <= tolerance],
        [Outcome.UNJUDGED.value, Outcome.FAILS.value, Outcome.HOLDS.value],
        Outcome.UNCLEAR.value,
    )
    cases = cases.assign(outcome=found)
    outcome, remarks = overall(cases["outcome"]), []
    suspects = cases[(excess - cases["margin"] > tolerance) & ~cases["exceeds"]]
    if len(suspects) and outcome != Outcome.FAILS:
        outcome = Outcome.UNCLEAR
        remarks.append(
            f"Some intervals lie wholly above ε, {places(suspects, cases)}, though not "
            "significantly after Holm's correction. More repeats would settle it."
        )

    def describe(some: pd.DataFrame) -> str:
        usual = some[some["epsilon"] == some["guarantee"].map(study.focus.epsilon_of)]
        if (some["outcome"] == Outcome.HOLDS).all() and len(usual):
            return loss_range(usual, loss)
        if not some["exceeds"].any():
            return worst_case(some, loss)
        return (
            f"the {lower_first(loss)} is significantly above ε {places(some, cases)}, with ε = "
            f"{span(some['epsilon'], 'g')}; {worst_case(some, loss)}"
        )

    verdict = judge(claim, study, cases, describe, remarks, outcome)
    if outcome == Outcome.HOLDS and (cases["outcome"] != outcome).any():
        return replace(verdict, scope=f"{verdict.scope}, and fails in none")
    if outcome == Outcome.UNCLEAR:
        return replace(verdict, scope=f"from ε {verdict.scope}")
    return verdict


def loss_range(rows: pd.DataFrame, loss: str) -> str:
    return " and ".join(
        f"at ε = {epsilon:g} the {lower_first(loss)} is {span(own['loss'])}"
        for epsilon, own in rows.groupby("epsilon")
    )


def worst_case(rows: pd.DataFrame, loss: str) -> str:
    worst = rows.loc[(rows["loss"] - rows["epsilon"]).idxmax()]
    within = "" if worst["slice"] == "all" else f", in the slice {worst['slice']}"
    return (
        f"at worst the {lower_first(loss)} of {worst['method']} is {worst['loss']:.3f} at ε = "
        f"{worst['epsilon']:g}, for {groups_phrase(worst['kind'], worst['size'])}{within}"
    )
