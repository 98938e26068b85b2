"""Findings on losses for which nothing was promised: other kinds of group, and most slices."""

from collections.abc import Iterator

import pandas as pd

from cgrs_cli.report.promises import PROMISES, stratum
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.verdicts.bounds import worst_case
from cgrs_cli.report.verdicts.verdict import Outcome, Verdict
from cgrs_cli.report.wording import groups_phrase, listing, lower_first, span, upper_first


def on_the_shift(study: Study, name: str) -> Iterator[Verdict]:
    rows, promise = study.losses_of(name).query("shifted and not rare"), PROMISES[name]
    if rows.empty:
        return
    findings = [
        f"For {groups_phrase(kind)}, the loss is significantly above ε in {own['exceeds'].sum():,} "
        f"of {len(own):,} cases; {worst_case(own, promise.loss)}."
        for kind, own in rows.groupby("kind", sort=False)
    ]
    source = groups_phrase(study.protocol["calibration.kind"])
    findings.append(f"Nothing is promised for them, since the thresholds come from {source}.")
    yield _finding(f"{promise.title} on other kinds of group", study, rows, findings)


def on_other_slices(study: Study) -> Iterator[Verdict]:
    rows = study.losses.query("not promised and not shifted and not rare")
    rows = rows[rows["method"] == study.reference.title]
    if rows.empty:
        return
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
    findings = findings or [f"{upper_first(worst_case(rows, 'Loss'))}."]
    strata = set(rows.loc[rows["exceeds"], "slice"].map(stratum))
    if more := strata - {"member"}:
        by = ", ".join(sorted(more.union(study.variant.calibrated_by)))
        findings.append(f"To promise ε within these strata, run with calibration.by: [{by}].")
    if "member" in strata:
        findings.append("The member-coverage guarantee makes a promise to the worst-served member.")
    yield _finding(
        f"Slices that {study.reference.title} makes no promise for", study, rows, findings
    )


def _finding(subject: str, study: Study, rows: pd.DataFrame, findings: list[str]) -> Verdict:
    """Its headline is the largest excess over ε, among the significant ones if there are any."""
    above = rows[rows["exceeds"]] if rows["exceeds"].any() else rows
    worst = above.loc[(above["loss"] - above["epsilon"]).idxmax()]
    where = f"for {groups_phrase(worst['kind'])}" if worst["shifted"] else f"in {worst['slice']}"
    headline = (
        f"{worst['guarantee']} has a loss of {worst['loss']:.2f} at ε = {worst['epsilon']:g}, "
        f"{where}{'' if worst['exceeds'] else ', which is not significantly above ε'}"
    )
    return Verdict(subject, Outcome.FINDING, headline, findings, study.provisional)
