"""Evaluating one scorer on one kind and size of group: its metrics, and each guarantee."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.conformal.guarantees import COVERAGE, Guarantee
from cgrs_cli.conformal.losses import miss_rate
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.conformal.strata import POPULARITY
from cgrs_cli.conformal.tally import Tally
from cgrs_cli.evaluation.calibration import calibrate, samples_of
from cgrs_cli.evaluation.judging import Batch, Judge, Measures
from cgrs_cli.evaluation.metrics import measure
from cgrs_cli.evaluation.names import ALL, SETS, group_column
from cgrs_cli.evaluation.outcome import Basis, Judged, Outcome
from cgrs_cli.evaluation.rankings import Rankings, Standings
from cgrs_cli.evaluation.slices import Slicing
from cgrs_cli.protocol.cases import Halves
from cgrs_cli.recommenders.scorer import Scorer


@dataclass(frozen=True)
class Evaluation:
    measures: Measures
    by: Sequence[str] = ()
    listed: bool = False
    """The groups come from a file, and are reported by size too."""
    advance: Callable[[int], object] = lambda groups: None
    """Hears of the groups as they are scored."""

    def of(self, scorer: Scorer, tested: Halves) -> Outcome:
        """Each half of `tested` is judged by rules from the other half's users."""
        if tested.by_group is None:
            return self._cross_calibrated(scorer, tested)
        promises = self.measures.promises._replace(guarantees=[COVERAGE], epsilons=())
        of_rows = replace(self, measures=self.measures._replace(promises=promises))
        of_groups = replace(self, advance=lambda groups: None)
        return _with_guarantees_of(
            of_groups._cross_calibrated(scorer, tested.by_group),
            of_rows._cross_calibrated(scorer, tested),
            tested.cases.queries.numbers,
        )

    def _cross_calibrated(self, scorer: Scorer, tested: Halves) -> Outcome:
        calibrating = tested.calibrating or tested
        slicing = Slicing.of(
            (calibrating if tested.disjoint else tested).cases, self.by, self.listed
        )
        judges = [
            Judge(scorer, part, self.measures, slicing, self.advance) for part in tested.parts
        ]
        if not self.measures.promises.epsilons:
            return gathered(tested, [replace(judge, rules={}) for judge in judges])
        promises = self.measures.at_all_levels
        for number, cases in enumerate(calibrating.parts):
            visit = None if tested.calibrating else judges[number].visit
            samples = samples_of(scorer, cases, promises, visit)
            strata = slicing.strata(cases)
            judges[number ^ 1].rules = calibrate(samples, promises, strata, tested.disjoint)
            if number % 2:  # Both halves have their rules, so their scores need wait no longer.
                judges[number - 1].finish()
        # A loss that rose in only some halves is tested as one that can rise in all of them.
        rules = [rule for judge in judges for rule in (judge.rules or {}).values()]
        rose = {rule.guarantee.name for rule in rules if not rule.monotone}
        if any(rule.monotone and rule.guarantee.name in rose for rule in rules):
            known = [g._replace(can_rise=g.name in rose) for g in promises.guarantees]
            measures = self.measures._replace(
                promises=self.measures.promises._replace(guarantees=known)
            )
            return Evaluation(measures, self.by, self.listed)._cross_calibrated(scorer, tested)
        return gathered(tested, judges)


def gathered(tested: Halves, judges: Sequence[Judge]) -> Outcome:
    """From a judge for each part of the cases. Their batches are put back in the cases' order."""
    measures, slicing = judges[0].measures, judges[0].slicing
    batches = [batch for judge in judges for batch in judge.finish()]
    cases, answers = tested.part_by_part
    back = np.argsort(np.argsort(tested.part_of, kind="stable"))
    standings = Standings.concatenate([batch.standings for batch in batches])
    tallies = {
        name: Tally.concatenate([batch.tallies[name] for batch in batches])
        for name in batches[0].tallies
    }
    own = {name: np.vstack([b.metrics[name] for b in batches]) for name in batches[0].metrics}
    ranked = Rankings(cases, answers, standings, measures.cutoffs, measures.graded)
    columns = measure(ranked, own) | {"candidates": standings.candidates}
    columns |= _sets(tallies, measures.promises.epsilons, len(cases))

    masks, bases = slicing.masks(tested.cases), {}
    judged: dict[tuple[str, str], Judged] = {}
    applied = [(judge.rules, judge.strata) for judge in judges if judge.rules and len(judge.cases)]
    for guarantee in measures.promises.guarantees if applied else ():
        views = dict(_views(guarantee, tallies[guarantee.name], batches))
        judged |= {(guarantee.name, label): view.take(back) for label, view in views.items()}
        rules = [own[guarantee.name] for own, _ in applied]
        labels = [label for label in views if label not in guarantee.other_losses]
        bases[guarantee.name] = _basis(rules, slicing, [*labels, *masks, *guarantee.other_losses])
    exported = {
        name: _as_rows([row for batch in batches for row in batch.lists[name]], back)
        for name in batches[0].lists
    }
    table = np.array(list(columns.values()), float)[:, back]
    notes = list(dict.fromkeys(_shortfalls(applied)))
    return Outcome(list(columns), table, judged, masks, bases, exported, notes)


def _sets(
    tallies: dict[str, Tally], epsilons: Sequence[float], cases: int
) -> dict[str, np.ndarray]:
    columns: dict[str, np.ndarray] = {}
    for name in SETS:
        missed = sizes = np.full((cases, len(epsilons) + 2), np.nan)
        if name in tallies:
            whole = tallies[name].within()
            missed, sizes = miss_rate(whole), whole.length
        for field, table in (("loss", missed), ("length", sizes)):
            for level, epsilon in enumerate(epsilons, 1):
                columns[group_column(name, field, epsilon)] = table[:, level]
    return columns


def _views(
    guarantee: Guarantee, tally: Tally, batches: list[Batch]
) -> Iterator[tuple[str, Judged]]:
    """The slices that every case has: all of its list, and each band of items."""

    def view(counts: Tally, losses: np.ndarray) -> Judged:
        return Judged(losses, counts.length.astype(np.float32), counts.found.astype(np.float32))

    whole = tally.within()
    if guarantee.loss is None:
        yield ALL, view(whole, np.vstack([batch.losses[guarantee.name] for batch in batches]))
        return
    yield ALL, view(whole, guarantee.loss(whole))
    for band, label in enumerate(POPULARITY if guarantee.by_popularity else ()):
        if (counts := tally.within(band)).relevant.any():
            yield f"popularity={label}", view(counts, guarantee.loss(counts))
    yield from ((label, view(whole, loss(whole))) for label, loss in guarantee.other_losses.items())


def _basis(rules: Sequence[Rule], slicing: Slicing, labels: Sequence[str]) -> Basis:
    levels = range(1, len(rules[0].epsilons) - 1)
    proved = [all(rule.is_proved(level) for rule in rules) for level in levels]
    covered = {label: all(slicing.covers(rule, label) for rule in rules) for label in labels}
    return Basis(
        all(rule.monotone for rule in rules),
        next((rule.delta for rule in rules if rule.delta), None),
        {label: [each and covered[label] for each in proved] for label in labels},
    )


def _as_rows(lists: list[np.ndarray], order: np.ndarray) -> Rows:
    ordered = [lists[case] for case in order]
    indptr = np.cumsum([0, *map(len, ordered)])
    return Rows(indptr, np.concatenate(ordered, dtype=np.int32, casting="unsafe"))


def _shortfalls(applied: Sequence[tuple[dict[str, Rule], np.ndarray]]) -> Iterator[str]:
    """A sentence for each guarantee whose lists say nothing at some ε, in some stratum.

    `applied` has the rules of each part of the cases, with the stratum of each of its cases.
    """
    for name, first in applied[0][0].items() if applied else ():
        short = ", ".join(
            str(epsilon)
            for level, epsilon in enumerate(first.epsilons[1:-1], 1)
            if any(rules[name].is_vacuous(level)[strata].any() for rules, strata in applied)
        )
        where = " in some strata" if first.groups.size > 1 else ""
        if short and not first.monotone:
            yield (
                f"At some ε, calibration could not back the promise of {name}, so some groups get "
                "no list: see `answered` in guarantees.csv."
            )
        elif short and first.guarantee.plugin:
            yield f"For ε = {short}{where}, no list short of every candidate can promise {name}."
        elif short:
            yield (
                f"There are too few independent calibration groups{where} for ε = {short}: there, "
                "calibrated sets hold every candidate."
            )


def _with_guarantees_of(groups: Outcome, rows: Outcome, numbers: np.ndarray | None) -> Outcome:
    """The rankings of test rows, with the lists of their groups. `numbers` has each row's group.

    A group's lists count in its first row alone, so that their means are over groups.
    """
    assert numbers is not None
    _, firsts, group_of = np.unique(numbers, return_index=True, return_inverse=True)
    is_first = np.isin(np.arange(len(numbers)), firsts)
    columns = rows.columns | {
        name: np.where(is_first, values[group_of], np.nan)
        for name, values in groups.columns.items()
        if name.startswith(tuple(f"{sets}_" for sets in SETS.values()))
    }
    lists = {name: own.take(group_of) for name, own in groups.exported.items()}
    return replace(
        groups,
        names=list(columns),
        table=np.array(list(columns.values())),
        judged={key: judged.take(group_of, is_first) for key, judged in groups.judged.items()},
        masks={label: mask[group_of] for label, mask in groups.masks.items()},
        exported=lists | rows.exported,
    )
