"""The sentences that tell what a table's or a chart's marks mean."""

from collections.abc import Sequence

from cgrs_cli.report import metrics
from cgrs_cli.report.exhibits.table import DIFFERS, EXCEEDS
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.results.study import Study


def quantity(study: Study, metric: str) -> str:
    at = f" at ε = {study.focus.epsilon:g}" if metric == metrics.SET_SIZE else ""
    return metrics.title(metric) + at


def direction(metric: str) -> str:
    return " (lower is better)" if metrics.lower_is_better(metric) else ""


def intervals(*studies: Study) -> str:
    kinds = {study.interval for study in studies}
    if len(kinds) == 1:
        return f"Means with 95% intervals over {kinds.pop()}."
    return "Means with 95% intervals over the groups of one split or, where a row says so, repeats."


def marks(views: Sequence[View]) -> str:
    if all(len(view.titles) == 1 for view in views):
        return ""
    if all(view.untested == view.titles for view in views):
        return " Bold: best in its row. There are no paired tests."
    untested = [
        f"{', '.join(view.untested)} on {view.study.title}" for view in views if view.untested
    ]
    return (
        f" Bold: best in its row. {DIFFERS}: differs from the best (paired t test, p < 0.05 after "
        "Holm's correction over the metric's pairs of methods and group sizes)."
        + (f" Not tested: {'; '.join(dict.fromkeys(untested))}." if untested else "")
    )


def excess(sign: str = EXCEEDS) -> str:
    return f" {sign}: above ε (one-sided t test, p < 0.05 after Holm's correction)."


def calibration(study: Study) -> str:
    if study.repeats > 1:
        return ""
    return " In one split, calibrated miss rates lie near ε by construction, and are not tested."


def stamp(study: Study) -> str:
    labels = {"synthetic data": study.data.synthetic, "validation data": study.on_validation}
    return ", ".join(label for label, applies in labels.items() if applies)
