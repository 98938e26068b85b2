"""Whether each guarantee is kept where it was promised, and what happens where it was not."""

from collections.abc import Iterator
from dataclasses import replace

import pandas as pd

from cgrs_cli.report.promises import PROMISES, SIGNS, stratum
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.verdicts.bounds import judge_losses, loss_range, worst_case
from cgrs_cli.report.verdicts.verdict import Outcome, Verdict, best_methods, finding, unjudged
from cgrs_cli.report.wording import groups_phrase, listing, lower_first, percent, span, upper_first

_ONE_SPLIT = (
    "In one split the two halves calibrate one another, and their errors cancel. "
    "Run with --set repeats=5 or more."
)


def on_guarantee(study: Study, name: str) -> Iterator[Verdict]:
    rows, loss = study.losses_of(name), PROMISES[name].loss
    claim, promised = f"The {name} guarantee is kept", rows[rows["promised"]]
    shown = promised[~promised["rare"]]
    if promised.empty:
        kind = groups_phrase(study.protocol["calibration.kind"])
        verdict = unjudged(claim, f"It is promised for {kind} alone, and none were tested.")
    elif shown.empty:
        verdict = unjudged(claim, "Few groups or none got a list, so there is no loss to judge.")
    else:
        verdict = _kept(claim, study, shown.assign(subject=name), loss)
    headline, *others = _usefulness(study, name)
    remarks = [*others, *_rare_lists(promised), *_confidence(study, name)]
    scope = f"{verdict.scope}. {headline}" if verdict.scope else f"({headline})"
    yield replace(verdict, scope=scope, findings=verdict.findings + remarks)
    if len(shifted := rows[~rows["promised"] & ~rows["rare"]]):
        yield _under_shift(study, name, shifted)


def _kept(claim: str, study: Study, cases: pd.DataFrame, loss: str) -> Verdict:
    if study.repeats > 1:
        return judge_losses(claim, study, cases, loss)
    usual = cases[cases["epsilon"] == cases["guarantee"].map(study.focus.epsilon_of)]
    measured = [f"{upper_first(loss_range(usual, loss))}."] if len(usual) else []
    return Verdict(claim, Outcome.UNJUDGED, "in one split", [*measured, _ONE_SPLIT])


def _usefulness(study: Study, name: str) -> Iterator[str]:
    """First a headline, on the method that was asked for or else on the best. Then sentences."""
    rows, at = study.losses_of(name, in_focus=True), f"At ε = {study.focus.epsilon_of(name):g}"
    column = next(iter(PROMISES[name].measures))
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
    if len(means) > 1 and rows[column].any():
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


def _under_shift(study: Study, name: str, rows: pd.DataFrame) -> Verdict:
    loss, source = PROMISES[name].loss, groups_phrase(study.protocol["calibration.kind"])
    findings = []
    for kind, own in rows.groupby("kind", sort=False):
        findings.append(
            f"For {groups_phrase(kind)}, the loss is significantly above ε in "
            f"{own['exceeds'].sum():,} of {len(own):,} cases; {worst_case(own, loss)}."
        )
    above = rows.loc[rows["exceeds"], "kind"].unique()
    headline = f"above ε for {listing(above)} groups" if len(above) else "never clearly above ε"
    findings.append(f"Nothing is promised for them, since the thresholds come from {source}.")
    return finding(f"{PROMISES[name].title} on other kinds of group", study, headline, findings)


def on_slices(study: Study) -> Iterator[Verdict]:
    rows = study.losses[(study.losses["slice"] != "all") & ~study.losses["rare"]]
    if len(promised := rows[rows["promised"]]):
        strata = listing(dict.fromkeys(promised["slice"].map(stratum)))
        claim = f"The guarantees are kept in each slice by {strata}"
        yield _kept(claim, study, promised.assign(subject=promised["guarantee"]), "Loss")
    others = rows[~rows["promised"] & (rows["method"] == study.reference.title)]
    if len(others):
        yield _unpromised(study, others)


def _unpromised(study: Study, rows: pd.DataFrame) -> Verdict:
    subject = f"Slices that {study.reference.title} makes no promise for"
    above = rows[rows["exceeds"]]
    if above.empty:
        sentence = f"{upper_first(worst_case(rows, 'Loss'))}."
        return finding(subject, study, "never clearly above ε", [sentence])
    findings = []
    for name, own in rows.groupby("guarantee", sort=False):
        parts = [
            f"{span(part['loss'], '.2f')} in {label}"
            for label, part in own.groupby("slice", sort=False)
            if part["exceeds"].any()
        ]
        if parts:
            findings.append(
                f"With the {name} guarantee at ε = {study.focus.epsilon_of(name):g}, the "
                f"{lower_first(PROMISES[name].loss)} is {listing(parts)}."
            )
    strata = set(above["slice"].map(stratum))
    if more := strata - {"member", *study.variant.calibrated_by}:
        by = ", ".join(sorted(more.union(study.variant.calibrated_by)))
        findings.append(f"To promise ε within these strata, run with calibration.by: [{by}].")
    if "member" in strata:
        findings.append("The member-coverage guarantee makes a promise to the worst-served member.")
    worst = above.loc[(above["loss"] - above["epsilon"]).idxmax()]
    headline = (
        f"at worst {worst['guarantee']} has a loss of {worst['loss']:.2f} at ε = "
        f"{worst['epsilon']:g}, in {worst['slice']}"
    )
    return finding(subject, study, headline, findings)
