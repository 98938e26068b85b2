"""Cases: queries together with their test data, which no model may see."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.answers import Answers, find_answers
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries


@dataclass(frozen=True, eq=False)
class Cases:
    """Groups to score. Under `candidates: listed`, a group is a case for each of its test rows."""

    queries: Queries
    test: Histories
    sources: Rows
    """Beside `queries.members`: the row of `test` that holds each member's test items. Where
    groups have items of their own, all members of a group share one."""
    relevance: str
    negatives: Rows | None = None
    """Under `candidates: listed`, row `c` holds what the test item of case `c` is ranked among."""
    _found: list[Answers] = field(default_factory=list, init=False, repr=False)

    @classmethod
    def of_users(cls, queries: Queries, test: Histories, relevance: str) -> "Cases":
        """Where each member has test items of their own, in the row of `test` with their number."""
        return cls(queries, test, queries.members, relevance)

    def __len__(self) -> int:
        return len(self.queries)

    def take(self, cases: np.ndarray) -> "Cases":
        return replace(
            self,
            queries=self.queries.take(cases),
            sources=self.sources.take(cases),
            negatives=self.negatives and self.negatives.take(cases),
        )

    @property
    def answers(self) -> Answers:
        # Python 3.11's cached_property has one lock for all instances, which would queue threads.
        if not self._found:
            self._found.append(find_answers(self.queries, self.test, self.sources, self.relevance))
        return self._found[0]

    @property
    def has_relevant(self) -> np.ndarray:
        """Shape (cases,)."""
        return self.answers.truth.relevant.lengths > 0

    @property
    def activity(self) -> np.ndarray:
        """Shape (cases,): the mean length of the members' histories."""
        members = self.queries.members
        return members.totals(self.queries.histories.rows.lengths[members.values]) / members.lengths


@dataclass(frozen=True, eq=False)
class Halves:
    """The cases of one kind and size, in two halves that calibrate one another."""

    cases: Cases
    ids: list[str]
    half_of: np.ndarray
    """Shape (cases,): the half, 0 or 1, that each case is in."""
    redraws: int = 0
    """Cases that had no relevant item, and were drawn again or left out."""
    notes: tuple[str, ...] = ()
    by_group: "Halves | None" = None
    """Where the cases are test rows: their groups, in rising order, each with all of its test
    items. A guarantee is about a group's one list, so it is calibrated and judged on these."""

    @cached_property
    def parts(self) -> tuple[Cases, Cases]:
        first, second = (self.cases.take(np.flatnonzero(self.half_of == half)) for half in (0, 1))
        return first, second

    @cached_property
    def half_by_half(self) -> tuple[Cases, Answers]:
        """All cases, the first half's before the second's, with their answers."""
        cases = self.cases.take(np.argsort(self.half_of, kind="stable"))
        return cases, Answers.concatenate([part.answers for part in self.parts])
