"""Whether each guarantee is kept where it was promised."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from cgrs_cli.report.promises import PROMISES, SIGNS, stratum
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.verdicts.bounds import judge_losses, loss_range
from cgrs_cli.report.verdicts.verdict import Outcome, Verdict, best_methods
from cgrs_cli.report.wording import groups_phrase, listing, percent, span, upper_first

_ONE_SPLIT = (
    "In one split the two halves calibrate one another, and their errors cancel. "
    "Run with --set repeats=5 or more."
)


def on_guarantee(study: Study, name: str) -> Verdict:
    rows, loss = study.losses_of(name), PROMISES[name].loss
    source, promised = study.protocol["calibration.kind"], rows[rows["promised"]]
    claim = f"The {name} guarantee is kept" + (f" for {groups_phrase(source)}" if source else "")
    shown = promised[~promised["rare"]]
    if promised.empty:
        verdict = Verdict(claim, Outcome.UNJUDGED, "since none were tested", [])
    elif shown.empty:
        verdict = Verdict(claim, Outcome.UNJUDGED, "since few groups or none got a list", [])
    else:
        verdict = _kept(claim, study, shown.assign(subject=name), loss)
    headline, *others = _usefulness(study, name)
    remarks = [*others, *_rare_lists(promised), *_confidence(study, name)]
    scope = f"{verdict.scope}. {headline}"
    return replace(verdict, scope=scope, findings=verdict.findings + remarks)


def on_promised_slices(study: Study) -> Iterator[Verdict]:
    rows = study.losses.query("slice != 'all' and promised and not rare")
    if len(rows):
        strata = listing(rows["slice"].map(stratum).unique())
        claim = f"The guarantees are kept in each slice by {strata}"
        yield _kept(claim, study, rows.assign(subject=rows["guarantee"]), "Loss")


def _kept(claim: str, study: Study, cases: pd.DataFrame, loss: str) -> Verdict:
    if study.repeats > 1:
        return judge_losses(claim, study, cases, loss)
    usual = cases[cases["epsilon"] == cases["guarantee"].map(study.focus.epsilon_of)]
    measured = [f"{upper_first(loss_range(usual, loss))}."] if len(usual) else []
    return Verdict(claim, Outcome.UNJUDGED, "in one split", [*measured, _ONE_SPLIT])


def _usefulness(study: Study, name: str) -> Iterator[str]:
    """First a headline, on the method that was asked for or else on the best. Then sentences."""
    rows, at = study.losses_of(name, in_focus=True), f"At ε = {study.focus.epsilon_of(name):g}"
    rows = rows[rows["promised"]] if rows["promised"].any() else rows
    column = next(iter(PROMISES[name].measures))
    if not rows["length"].any():
        yield f"{at}, no method gives a list"
        return
    means = SIGNS[column] * rows.groupby("method", sort=False)[column].mean()
    asked = study.asked_for and study.asked_for.title
    shown = asked if asked in means else means.idxmax()
    verb, noun = ("finds", "relevant items") if column == "found" else ("needs", "items")
    yield f"{at}, {shown} {verb} {span(rows.loc[rows['method'] == shown, column], ',.1f')} {noun}"

    for method in dict.fromkeys([shown, study.reference.title]):
        if len(own := rows[rows["method"] == method]):
            share = f"gives {span(own['answered'], '.0%')} of the groups a list"
            if column == "length":
                share = (
                    f"that is {span(own['length'] / own['candidates'], '.1%')} of the candidates"
                )
            yield f"{at}, {method} {verb} {span(own[column], ',.1f')} {noun} a group, and {share}."
    if len(means) > 1:
        most = "most relevant items are found" if column == "found" else "fewest items are needed"
        yield f"The {most} by {best_methods(rows, column, SIGNS[column])}."


def _rare_lists(rows: pd.DataFrame) -> Iterator[str]:
    if 0 < len(rare := rows[rows["rare"]]) < len(rows):
        yield (
            f"{len(rare):,} more cases, with ε = {span(rare['epsilon'], 'g')}, do not count: few "
            "groups or none got a list."
        )


def _confidence(study: Study, name: str) -> Iterator[str]:
    if delta := study.delta(name):
        yield (
            f"This promise is made with {percent(1 - delta)} confidence, so {percent(delta)} of "
            "calibrations may break it. Only the mean loss is judged here."
        )
