"""Evaluating one scorer on one kind and size of group: its metrics, and each guarantee."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from cgrs_cli.conformal.guarantees import GUARANTEES
from cgrs_cli.conformal.losses import miss_rate
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.conformal.tally import Tally
from cgrs_cli.evaluation.calibration import Promises, calibrate
from cgrs_cli.evaluation.half import PAPER, RANKING, Batch, Half
from cgrs_cli.evaluation.metrics import measure
from cgrs_cli.evaluation.rankings import SHORT_CUTOFF, Rankings, Standings
from cgrs_cli.evaluation.slices import Cuts, summarise
from cgrs_cli.protocol.cases import Halves
from cgrs_cli.recommenders.scorer import Scorer

SETS = {"calibrated": "coverage", "paper": PAPER}
"""The kinds of set in validity.csv, and the tally of each."""


class Measured(NamedTuple):
    columns: dict[str, np.ndarray]
    """The columns of per_group.csv, each with shape (cases,)."""
    slices: dict[tuple[str, str], np.ndarray]
    """For each guarantee and slice, what `summarise` gives."""
    lists: dict[str, list[np.ndarray]]
    """With an export depth: each case's items under RANKING, `hit` and `precision`."""
    lengths: dict[str, np.ndarray]
    """Shape (cases, epsilons): how much of those lists each ε takes, for `hit` and `precision`."""
    rules: list[dict[str, Rule]]
    """The rules that were applied to each half."""
    strata: list[np.ndarray]
    """For each half, the stratum of each of its cases."""


@dataclass(frozen=True)
class Evaluation:
    cutoffs: Sequence[int]
    promises: Promises
    """Its guarantees include `coverage`, whose order is the method's ranking."""
    by: Sequence[str] = ()
    graded: bool = False
    listed: bool = False
    """The groups come from a file, and are reported by size too."""
    export_depth: int = 0

    def of(
        self,
        scorer: Scorer,
        tested: Halves,
        calibrating: Halves | None = None,
        advance: Callable[[int], object] = lambda groups: None,
    ) -> Measured:
        """Each half of `tested` is judged by rules from the other half's users.

        Those rules come from the tested cases themselves, unless `calibrating` gives others.
        """
        if tested.by_group is None:
            return self._of_cases(scorer, tested, calibrating, advance)
        ranking_only = replace(self, promises=Promises(["coverage"], self.promises.epsilons))
        rows = ranking_only._of_cases(scorer, tested, None, advance)
        groups = self._of_cases(scorer, tested.by_group, None, lambda groups: None)
        return _with_guarantees_of(groups, rows, tested.cases.queries.numbers)

    def _of_cases(
        self,
        scorer: Scorer,
        tested: Halves,
        calibrating: Halves | None,
        advance: Callable[[int], object],
    ) -> Measured:
        cuts, promises = Cuts.of(tested, self.listed), self.promises
        depth = max([k for k in self.cutoffs if k <= SHORT_CUTOFF], default=1)
        halves = [
            Half(
                scorer,
                cases,
                promises,
                strata=cuts.strata(cases, self.by).of_groups,
                bands=cuts.bands,
                depth=depth,
                export_depth=self.export_depth,
                advance=advance,
            )
            for cases in tested.parts
        ]
        for half, cases in enumerate((calibrating or tested).parts):
            visit = None if calibrating else halves[half].visit
            rules = calibrate(scorer, cases, promises, cuts.strata(cases, self.by), visit)
            halves[1 - half].rules = rules
        batches = [batch for half in halves for batch in half.finish()]
        return self._gathered(tested, batches, cuts, halves)

    def _gathered(
        self, tested: Halves, batches: list[Batch], cuts: Cuts, halves: list[Half]
    ) -> Measured:
        """The batches come one half after the other, and are put back in the order of the cases."""
        cases, answers = tested.half_by_half
        back = np.argsort(np.argsort(tested.half_of, kind="stable"))
        standings = Standings.concatenate([batch.standings for batch in batches])
        tallies = {
            name: Tally.concatenate([batch.tallies[name] for batch in batches])
            for name in batches[0].tallies
        }
        columns = measure(Rankings(cases, answers, standings, self.cutoffs, self.graded))
        columns |= {"candidates": standings.candidates, **dict(self._sets(tallies, len(cases)))}
        masks = cuts.slices(cases)
        slices = {
            (name, label): row
            for name in self.promises.guarantees
            for label, row in summarise(GUARANTEES[name], tallies[name], masks)
        }
        lists = {name: [row for b in batches for row in b.lists[name]] for name in batches[0].lists}
        return Measured(
            {name: values[back] for name, values in columns.items()},
            slices,
            {name: [rows[case] for case in back] for name, rows in lists.items()},
            {name: tallies[name].within().length[back] for name in lists if name != RANKING},
            [half.rules or {} for half in halves],
            [half.strata for half in halves],
        )

    def _sets(self, tallies: dict[str, Tally], cases: int) -> Iterator[tuple[str, np.ndarray]]:
        epsilons = self.promises.epsilons
        for sets, name in SETS.items():
            missed = sizes = np.full((cases, len(epsilons)), np.nan)
            if name in tallies:
                whole = tallies[name].within()
                missed, sizes = miss_rate(whole), whole.length
            for what, table in (("miss_rate", missed), ("set_size", sizes)):
                yield from ((f"{sets}_{what}@{e}", table[:, at]) for at, e in enumerate(epsilons))


def _with_guarantees_of(groups: Measured, rows: Measured, numbers: np.ndarray | None) -> Measured:
    """The rankings of test rows, with the lists of their groups. `numbers` has each row's group.

    A group's sets stand in its first row alone, so that their means are over groups.
    """
    assert numbers is not None
    _, firsts, group_of = np.unique(numbers, return_index=True, return_inverse=True)
    is_first = np.isin(np.arange(len(numbers)), firsts)
    sets = {
        name: np.where(is_first, values[group_of], np.nan)
        for name, values in groups.columns.items()
        if name.partition("_")[0] in SETS
    }
    lists = {name: [own[group] for group in group_of] for name, own in groups.lists.items()}
    lengths = {name: values[group_of] for name, values in groups.lengths.items()}
    return groups._replace(columns=rows.columns | sets, lists=lists | rows.lists, lengths=lengths)
