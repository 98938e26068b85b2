"""The sentences that tell what a table's or a chart's marks mean."""

from collections.abc import Sequence

import pandas as pd

from cgrs_cli.report import quantities
from cgrs_cli.report.exhibits.table import DIFFERS, EXCEEDS, UNPROMISED
from cgrs_cli.report.exhibits.view import View
from cgrs_cli.report.promises import PAPER
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.wording import listing

UNTESTED_MEANS = "Means over all groups. Bold: best in its row, with no test."


def quantity(study: Study, metric: str) -> str:
    at = f" at ε = {study.focus.epsilon:g}" if metric == quantities.SET_SIZE else ""
    return quantities.title(metric) + at


def promise(study: Study, guarantee: str) -> str:
    return f"({guarantee} guarantee, ε = {study.focus.epsilon_of(guarantee):g})"


def direction(metric: str) -> str:
    return " (lower is better)" if quantities.sign(metric) < 0 else ""


def intervals(*studies: Study) -> str:
    """Where studies differ in what their intervals are over, each is named."""
    titles: dict[str, dict[str, None]] = {}
    for study in studies:
        titles.setdefault(study.interval, {})[study.title] = None
    parts = [f"{over} for {listing(own)}" for over, own in titles.items()]
    return f"Means with 95% intervals over {'; '.join(parts if parts[1:] else titles)}."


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


def pooled(study: Study, metrics: Sequence[str]) -> str:
    titles = [quantities.title(metric) for metric in metrics if quantities.is_pooled(metric)]
    if not titles or study.variant.by_repeat:
        return ""
    return f" {listing(titles)} is of all groups together, so it has no interval and no test."


def losses(study: Study, rows: pd.DataFrame, sign: str = EXCEEDS) -> str:
    """For rows of `Study.losses` that are all of one guarantee. `sign` marks a broken promise."""
    paper = (rows["guarantee"] == PAPER).all()
    text = f"Means with 95% intervals over {study.interval if paper else study.loss_interval}."
    test = "(one-sided t test, p < 0.05 after Holm's correction)"
    if rows["promised"].any() and (paper or study.repeats > 1):
        text += f" {sign}: above ε {test}."
    elif rows["promised"].any():
        text += " In one split, what calibration promises is not tested."
    if not rows["promised"].all():
        scope = "some of these" if rows["promised"].any() else "these"
        text += f" Nothing is promised for {scope}."
        text += f" {UNPROMISED}: above ε, where nothing is promised {test}." * (sign == EXCEEDS)
    if (rows["guarantee"] == "precision").all():
        text += " The loss is over the groups that got a list, and is absent where none did."
    return text


def stamp(study: Study) -> str:
    labels = {"synthetic data": study.data.synthetic, "validation data": study.on_validation}
    return ", ".join(label for label, applies in labels.items() if applies)
