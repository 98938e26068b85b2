"""What a verdict is, and how the outcomes of single cases add up to one."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import StrEnum

import pandas as pd

from cgrs_cli.report.results.study import Study
from cgrs_cli.report.statistics import ALPHA
from cgrs_cli.report.wording import groups_phrase, listing, sizes_phrase


class Outcome(StrEnum):
    FAILS = "fails"
    HOLDS = "holds"
    UNCLEAR = "no clear difference"
    UNJUDGED = "not judged"
    FINDING = "finding"
    """What was measured where nothing was claimed, so that nothing can fail."""


@dataclass(frozen=True)
class Verdict:
    claim: str
    outcome: Outcome
    scope: str
    """Where the outcome was found."""
    findings: list[str]
    provisional: bool = False


def unjudged(claim: str, reason: str) -> Verdict:
    return Verdict(claim, Outcome.UNJUDGED, "", [reason])


def outcomes(gain: pd.Series, p: pd.Series) -> pd.Series:
    """A significant gain holds, and a significant loss fails."""
    found = pd.Series(Outcome.UNCLEAR.value, gain.index)
    found[(p < ALPHA) & (gain > 0)] = Outcome.HOLDS.value
    found[(p < ALPHA) & (gain < 0)] = Outcome.FAILS.value
    found[p.isna()] = Outcome.UNJUDGED.value
    return found


def overall(found: pd.Series) -> Outcome:
    """One failure fails a claim. It holds if it does so in most of the cases that were judged."""
    judged = found[found != Outcome.UNJUDGED]
    if judged.empty:
        return Outcome.UNJUDGED
    if (judged == Outcome.FAILS).any():
        return Outcome.FAILS
    return Outcome.HOLDS if (judged == Outcome.HOLDS).mean() > 0.5 else Outcome.UNCLEAR


def judge(
    claim: str,
    study: Study,
    cases: pd.DataFrame,
    describe: Callable[[pd.DataFrame], str],
    remarks: list[str],
    outcome: Outcome | None = None,
) -> Verdict:
    """Sum up cases that have a subject, kind, size and outcome. `describe` gives their figures."""
    outcome = outcome or overall(cases["outcome"])
    several = cases["subject"].nunique() > 1
    findings = []
    for each in Outcome:
        for subject, own in cases.groupby("subject", sort=False):
            if len(some := own[own["outcome"] == each]):
                opening = f"{subject}: {each}" if several else each.capitalize()
                findings.append(f"{opening} {where(some, own)}: {describe(some)}.")
    scope = _scope(cases, outcome) if (cases["outcome"] == outcome).any() else "overall"
    if outcome != Outcome.HOLDS and (cases["outcome"] == Outcome.HOLDS).any():
        scope += f"; holds {_scope(cases, Outcome.HOLDS)}"
    provisional = study.provisional and outcome != Outcome.UNJUDGED
    return Verdict(claim, outcome, scope, findings + remarks, provisional)


def _scope(cases: pd.DataFrame, outcome: Outcome) -> str:
    some = cases[cases["outcome"] == outcome]
    if len(some) < len(cases) and cases["kind"].nunique() > 1:
        return _share(some, cases)
    scope = where(some, cases)
    if outcome == Outcome.FAILS and scope != places(some, cases) and len(some) < len(cases):
        return f"{scope}, {places(some, cases)}"
    return scope


def where(some: pd.DataFrame, cases: pd.DataFrame) -> str:
    """Name the kinds and sizes of `some` cases, or count them if they are part of a size's."""
    cells = some[["kind", "size"]].drop_duplicates()
    if len(cases.merge(cells)) > len(some):
        return _share(some, cases)
    if len(some) == len(cases) and cases["kind"].nunique() > 1:
        return "for every kind and size"
    return places(some, cases)


def places(some: pd.DataFrame, cases: pd.DataFrame) -> str:
    if (some["kind"] == "file").all():
        return f"for {groups_phrase('file')}"
    if cases["kind"].nunique() == 1:
        return f"at {sizes_phrase(some['size'])}"
    kinds_at: dict[str, list[str]] = {}
    for kind, sizes in some.groupby("kind", sort=False)["size"]:
        kinds_at.setdefault(sizes_phrase(sizes), []).append(kind)
    return "for " + " and ".join(f"{', '.join(k)} groups at {at}" for at, k in kinds_at.items())


def best_methods(rows: pd.DataFrame, column: str, sign: int) -> str:
    """The methods that a table of `column` sets in bold, and where if that varies."""
    values = rows[column] * sign
    best = rows[values == values.groupby([rows["kind"], rows["size"]]).transform("max")]
    cells = rows[["kind", "size"]].drop_duplicates()

    def entry(method: str, own: pd.DataFrame) -> str:
        if len(best) == len(cells) * best["method"].nunique():
            return method
        return (
            f"{method} {_share(own, cells) if cells['kind'].nunique() > 1 else places(own, cells)}"
        )

    return listing(entry(method, own) for method, own in best.groupby("method", sort=False))


def _share(some: pd.DataFrame, cases: pd.DataFrame) -> str:
    return f"in {len(some):,} of {len(cases):,} cases"
