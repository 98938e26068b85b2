"""How much of the scores on real groups is owed to leaks in the test data, or hangs on ties."""

from collections.abc import Iterator

from cgrs_cli.report import quantities
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.verdicts.verdict import Outcome, Verdict, best_methods


def on_the_audit(study: Study) -> Iterator[Verdict]:
    metric, reference = study.focus.metric, study.reference.title
    title = quantities.title(metric)
    whole, clean, ties = (
        study.means(prefix + metric).set_index("method", drop=False)
        for prefix in ("", "clean_", "ties_")
    )
    cases = study.cases
    headline = f"no {cases} repeat a training item of the group"
    findings = []
    if reference in clean.index:
        total, kept = (rows["groups"][reference] / study.repeats for rows in (whole, clean))
        headline = (
            f"{total - kept:,.0f} of {total:,.0f} {cases} repeat a training item of the group"
        )
        findings += [
            f"{title} of {reference} is {whole['mean'][reference]:.3f} on all {cases}, and "
            f"{clean['mean'][reference]:.3f} on the {kept:,.0f} clean ones.",
            f"The best mean is that of {best_methods(whole.reset_index(drop=True), 'mean', 1)} on "
            f"all, and that of {best_methods(clean.reset_index(drop=True), 'mean', 1)} on the "
            "clean ones.",
        ]
    elif (study.summary["metric"] == f"clean_{metric}").any():
        headline = f"all of the {cases} repeat a training item of the group"
    if reference in ties.index:
        most = ties["mean"].idxmax()
        headline += f"; ties could add up to {ties['mean'][most]:.3f} to {title}"
        others = f", and {most} the most, {ties['mean'][most]:.3f}"
        findings.append(
            f"Ties fall at random. If they all fell for the test item, {reference} would gain "
            f"{ties['mean'][reference]:.3f} of {title}{others if most != reference else ''}."
        )
    yield Verdict("Leaks and ties", Outcome.FINDING, headline, findings)
