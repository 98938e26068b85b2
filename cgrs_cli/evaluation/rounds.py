"""Evaluation without guarantees: by the members' predicted scores, and over repeated rounds.

In every measure, a negative score counts as 0. A member with no positive score, or with no held-out
item, has NaN in the measures that need one, and their group's are of the other members.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from cgrs_cli.compute.ranking import top_items
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.config.schema import RoundSettings
from cgrs_cli.evaluation.calibration import batches
from cgrs_cli.evaluation.judging import Measures
from cgrs_cli.evaluation.outcome import Outcome
from cgrs_cli.evaluation.top import tops
from cgrs_cli.protocol.cases import Cases, Halves
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.aggregations.list_builders import ranks_after
from cgrs_cli.recommenders.aggregations.votes import Votes
from cgrs_cli.recommenders.scorer import Scorer

Columns = dict[str, np.ndarray]
"""By name, each with shape (groups,)."""


@dataclass(frozen=True)
class ListEvaluation:
    """Judges lists of a fixed length: those of `rounds` or, without, the top of one ranking."""

    measures: Measures
    rounds: RoundSettings | None
    advance: Callable[[int], object] = lambda groups: None

    def of(self, scorer: Scorer, tested: Halves) -> Outcome:
        cases = tested.cases
        parts = parallel_map(partial(self._batch, scorer, cases), batches(scorer, cases.queries))
        names, table = parts[0][0], np.concatenate([values for _, values in parts], axis=2)
        notes = []
        if scorer.aggregation and np.isnan(table[-1, 0]).any():  # The first measure is predicted.
            notes.append(
                f"In some groups, no member has a positive score under {scorer.method.label}, so "
                "their predicted measures are left out."
            )
        return Outcome(names, table[-1], by_round=table if self.rounds else table[:0], notes=notes)

    def _batch(self, scorer: Scorer, cases: Cases, groups: slice) -> tuple[list[str], np.ndarray]:
        """The names, and values of shape (rounds, names, groups)."""
        batch = cases.take(np.arange(groups.start, groups.stop))
        if self.rounds is None:
            found = [self._predicted(scorer, batch)]
        else:
            found = list(self._so_far(scorer, batch, self.rounds))
        more = {"candidates": np.count_nonzero(batch.queries.candidates, axis=1)}
        names = [name for name in found[0] if name.partition("@")[0] in self.measures.metrics]
        names += more
        self.advance(len(batch))
        return names, np.array([[(each | more)[name] for name in names] for each in found])

    def _predicted(self, scorer: Scorer, cases: Cases) -> Columns:
        """Decoupled evaluation (Peska and Malecek, 2021): a member's gains are their own scores."""
        votes, cutoffs = scorer.votes(cases.queries), self.measures.cutoffs
        assert scorer.aggregation is not None
        best = top_items(scorer.aggregation.rank(votes), cases.queries.seeds, cutoffs[-1])
        gains, ideal = votes.scores_of(best).clip(0), votes.best_scores(cutoffs[-1]).clip(0)
        gains[ideal[:, 0] == 0] = np.nan
        discounts, columns = 1 / np.log2(np.arange(cutoffs[-1]) + 2), Columns()
        listed = votes.rows.repeat((best >= 0).cumsum(axis=1))
        for name, values in (
            ("predicted_ndcg", (gains * discounts).cumsum(1) / (ideal * discounts).cumsum(1)),
            ("predicted_relevance", gains.cumsum(axis=1) / listed),
        ):
            mean, least, most = _over_members(votes.rows, values[:, np.array(cutoffs) - 1])
            ratio = least / np.where(most, most, 1)
            for prefix, table in (("", mean), ("min_", least), ("minmax_", ratio)):
                columns |= {f"{prefix}{name}@{k}": table[:, at] for at, k in enumerate(cutoffs)}
        for k in cutoffs:
            columns |= {f"{n}@{k}": own for n, own in self._own(scorer, cases, best[:, :k]).items()}
        return columns

    def _so_far(self, scorer: Scorer, cases: Cases, rounds: RoundSettings) -> Iterator[Columns]:
        """After each round, the measures over all rounds up to it."""
        members, answers = cases.queries.members, cases.answers
        held_out = np.zeros((len(members.values), cases.queries.histories.n_items + 1), bool)
        held_out[answers.liked.owners(), answers.items.values[answers.liked_entries()]] = True
        can_be_served = answers.liked.lengths > 0

        def relevant(picks: np.ndarray) -> np.ndarray:
            """The padding, -1, reads the spare last column."""
            return np.take_along_axis(held_out, members.repeat(picks), axis=1)

        means = _RunningMeans()
        for votes, picks in play(scorer, cases.queries, rounds, relevant):
            columns, met = {}, picks[:, 0] >= 0
            if votes is not None:
                ideal = votes.best_scores(rounds.length).clip(0).sum(axis=1)
                got = votes.scores_of(picks).clip(0).sum(axis=1)
                own = means.add("satisfaction", got / np.where(ideal, ideal, np.nan))
                mean, least, most = _over_members(members, own)
                agreement = 1 - (most - least)
                columns = {"satisfaction": mean, "min_satisfaction": least}
                columns["disagreement"] = most - least
                columns["f_score"] = 2 * mean * agreement / (mean + agreement)
            counted = can_be_served & members.repeat(met)
            own = means.add("rounds_served", np.where(counted, relevant(picks).any(axis=1), np.nan))
            columns["rounds_served"], columns["min_rounds_served"], _ = _over_members(members, own)
            yield columns | {n: means.add(n, v) for n, v in self._own(scorer, cases, picks).items()}

    def _own(self, scorer: Scorer, cases: Cases, lists: np.ndarray) -> Columns:
        """Users' metrics of some lists, which are padded with -1. An empty list has NaN."""
        plugins = {name: m.plugin for name, m in self.measures.metrics.items() if m.plugin}
        if not plugins:
            return {}
        each = tops(scorer, cases.queries, cases.answers.truth, lambda g: lists[g, lists[g] >= 0])
        shown = [top.first(lists.shape[1]) for top in each]
        return {
            name: np.array([metric(top) if len(top.items) else np.nan for top in shown])
            for name, metric in plugins.items()
        }


def play(
    scorer: Scorer,
    queries: Queries,
    rounds: RoundSettings,
    relevant: Callable[[np.ndarray], np.ndarray],
) -> Iterator[tuple[Votes | None, np.ndarray]]:
    """Each round's votes, and its lists: shape (groups, length), -1 once no candidate is left.

    `relevant` says whose held-out items some lists hold, and is the only way to the test data. A
    model of whole groups has no votes, and its lists are the successive parts of its ranking.
    """
    if scorer.aggregation is None:
        scores, shown = scorer.predict(queries).scores, rounds.count * rounds.length
        ranking = top_items(scores, queries.seeds, shown)
        yield from ((None, picks) for picks in np.hsplit(ranking, rounds.count))
        return
    feedback = rounds.feedback and scorer.aggregation.observes
    builder, votes = scorer.aggregation.list_builder(feedback), scorer.votes(queries)
    for _ in range(rounds.count):
        picks = builder.select(votes, rounds.length)
        if (picks < 0).any():
            picks = top_items(ranks_after(picks, votes), queries.seeds, rounds.length)
        if feedback:
            builder.observe(votes, relevant(picks))
        yield votes, picks
        votes = votes.without(picks)


class _RunningMeans:
    """Of several named arrays, passing over NaN."""

    def __init__(self) -> None:
        self._totals: dict[str, np.ndarray] = {}

    def add(self, name: str, values: np.ndarray) -> np.ndarray:
        added = np.array([np.nan_to_num(values), ~np.isnan(values)])
        sums, counts = self._totals[name] = self._totals.get(name, 0) + added
        return sums / np.where(counts, counts, np.nan)


def _over_members(members: Rows, values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each group's mean, least and greatest, passing over NaN. `values` has a row a member."""
    starts = members.indptr[:-1]
    counts = np.add.reduceat(~np.isnan(values), starts)
    mean = np.add.reduceat(np.nan_to_num(values), starts) / np.where(counts, counts, np.nan)
    return mean, np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
