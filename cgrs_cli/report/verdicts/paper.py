"""The paper's claims about `cgrs`: that it is accurate, and that its sets are valid and small."""

from collections.abc import Iterator

import pandas as pd

from cgrs_cli.report import quantities
from cgrs_cli.report.promises import PAPER
from cgrs_cli.report.results.methods import Method
from cgrs_cli.report.results.study import Study
from cgrs_cli.report.statistics import holm, welch_tests
from cgrs_cli.report.verdicts.bounds import judge_losses
from cgrs_cli.report.verdicts.pairs import NO_POPULAR, contests, describe_gap, on_the_tests
from cgrs_cli.report.verdicts.verdict import Outcome, Verdict, judge, outcomes, places, unjudged
from cgrs_cli.report.wording import span


def on_the_paper(study: Study) -> Iterator[Verdict]:
    yield _beats_grs(study)
    sets = study.losses_of(PAPER)
    claim = "The paper's sets are valid"
    yield judge_losses(claim, study, sets.assign(subject=sets["method"]), "Miss rate")
    yield _sets_are_small(study)


def _beats_grs(study: Study) -> Verdict:
    claim, cases = "cgrs is more accurate than grs", against_grs(study, [study.focus.metric])
    if cases.empty:
        return unjudged(claim, "It needs a cgrs and a grs method on the same groups.")
    return judge(claim, study, cases, describe_gap, _other_metrics(study) + on_the_tests(cases))


def against_grs(study: Study, metrics: list[str]) -> pd.DataFrame:
    """Each cgrs against the grs most like it, as one family of tests."""
    pairs = [
        (method.title, _most_like(method, study.named("grs")).title)
        for method in study.named("cgrs")
        if study.named("grs")
    ]
    return contests(study, metrics, pairs)


def _most_like(method: Method, rivals: list[Method]) -> Method:
    def unlike(rival: Method) -> int:
        return sum(method.options.get(key) != value for key, value in rival.options.items())

    return min(rivals, key=unlike)


def _other_metrics(study: Study) -> list[str]:
    names = [name for name in study.metrics if quantities.topic(name) == "accuracy"]
    cases = against_grs(study, [name for name in names if name != study.focus.metric])
    cases = cases[cases["p"].notna()]
    if cases.empty:
        return []
    ahead, behind = (cases[cases["outcome"] == each] for each in (Outcome.HOLDS, Outcome.FAILS))
    one_kind = len(study.sizes) == 1
    defeats = "; ".join(
        f"{quantities.title(metric)} " + (places(rows, cases) if one_kind else f"in {len(rows)}")
        for metric, rows in behind.groupby("metric", sort=False)
    )
    return [
        f"On the other {cases['metric'].nunique()} accuracy metrics it is significantly ahead in "
        f"{len(ahead)} of {len(cases)} cases, and behind in "
        + (f"{len(behind)} ({defeats})." if defeats else "none.")
    ]


def _sets_are_small(study: Study) -> Verdict:
    """The bar is what calibration makes of `popular`, which knows nothing of the group."""
    claim, epsilon = "The paper's sets are smaller than those of popular", study.focus.epsilon
    sets = study.losses_of(PAPER, in_focus=True)
    against_chance = (
        f"They hold {span(sets['length'] / sets['candidates'], '.0%')} of the candidates, and miss "
        f"{span(sets['loss'])}. A blind pick needs {1 - epsilon:.0%} of them to miss {epsilon:g}."
    )
    sizes = study.means(quantities.SET_SIZE)
    sizes = sizes[sizes["method"].isin([method.title for method in study.named("popular")[:1]])]
    cases = sets.merge(sizes, on=["kind", "size"], suffixes=("", "_popular"))
    if cases.empty:
        return Verdict(claim, Outcome.UNJUDGED, "", [NO_POPULAR, against_chance])
    own = cases.assign(mean=cases["length"], margin=cases["length_margin"])
    p = welch_tests(own, cases.assign(margin=cases["margin_popular"], n=cases["n_popular"]))
    found = outcomes(cases["mean"] - cases["length"], holm(p))
    unearned = (found == Outcome.HOLDS) & cases["exceeds"]
    cases = cases.assign(
        subject=cases["method"], outcome=found.mask(unearned, Outcome.UNCLEAR.value)
    )

    def describe(some: pd.DataFrame) -> str:
        return (
            f"at ε = {epsilon:g} they hold {span(some['length'], ',.0f')} items, "
            f"{span(some['length'] / some['mean'], '.2f')} times as many as the calibrated sets of "
            "popular"
        )

    remarks = [against_chance]
    if unearned.any():
        where = places(cases[unearned], cases)
        remarks.append(
            f"They are smaller {where}, but miss more than ε there, so it does not count."
        )
    if stricter := [key for key in ("calibration.by", "calibration.delta") if study.protocol[key]]:
        remarks.append(f"The sets of popular make a stricter promise, by {' and '.join(stricter)}.")
    return judge(claim, study, cases, describe, remarks)
