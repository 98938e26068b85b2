"""Calibrating a scorer on cases. Experiments and `recommend` both come this way."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.conformal.guarantees import GUARANTEES, USUAL_MAX_LENGTH
from cgrs_cli.conformal.orders import Order
from cgrs_cli.conformal.rule import Rule
from cgrs_cli.conformal.sample import Placed, Sample
from cgrs_cli.conformal.strata import Strata
from cgrs_cli.protocol.answers import votes_needed
from cgrs_cli.protocol.cases import Cases
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.scorer import Scorer


class Promises(NamedTuple):
    """What is to be calibrated."""

    guarantees: Sequence[str]
    epsilons: Sequence[float]
    delta: float | None = None
    max_length: int = USUAL_MAX_LENGTH


Orders = dict[str, Order]
"""By guarantee. That of `coverage` is the method's own ranking."""
Visitor = Callable[[slice, Queries, Orders], None]


def orders_of(scorer: Scorer, queries: Queries, relevance: str, promises: Promises) -> Orders:
    """Score some groups once, and order their candidates for each guarantee."""
    scores, probabilities = scorer.predict(queries)
    if probabilities is not None:
        needed = votes_needed(probabilities.members.lengths, relevance)
        probabilities = probabilities._replace(needed=needed)
    return {
        name: GUARANTEES[name].order(scores, queries.seeds, probabilities, promises.max_length)
        for name in promises.guarantees
    }


def batches(scorer: Scorer, queries: Queries) -> list[slice]:
    """The pieces in which to score these queries. They never depend on the number of threads."""
    pieces, sizes, n_items, start = [], queries.sizes, queries.histories.n_items, 0
    while start < len(sizes):
        largest = sizes[start : start + scorer.batch_length(sizes[start], n_items)].max()
        pieces.append(slice(start, min(start + scorer.batch_length(largest, n_items), len(sizes))))
        start = pieces[-1].stop
    return pieces


def samples_of(
    scorer: Scorer, cases: Cases, promises: Promises, visit: Visitor | None = None
) -> dict[str, Sample]:
    """For each guarantee, where the cases' relevant items lie in its order.

    `visit` sees each batch while its scores are at hand, so that it need not score it again.
    """
    truth = cases.answers.truth

    def place(groups: slice) -> dict[str, Placed]:
        queries = cases.queries.part(groups)
        orders = orders_of(scorer, queries, cases.relevance, promises)
        if visit is not None:
            visit(groups, queries, orders)
        return {name: Placed.of(order, truth.part(groups)) for name, order in orders.items()}

    parts = parallel_map(place, batches(scorer, cases.queries))
    return {
        name: Sample(Placed.concatenate([part[name] for part in parts]), truth, cases.queries.seeds)
        for name in promises.guarantees
    }


def calibrate(
    scorer: Scorer,
    cases: Cases,
    promises: Promises,
    strata: Strata | None = None,
    visit: Visitor | None = None,
) -> dict[str, Rule]:
    """A rule for each guarantee. It holds for other groups that are like these."""
    samples = samples_of(scorer, cases, promises, visit)

    def rule(name: str) -> Rule:
        epsilons, delta = promises.epsilons, promises.delta
        return Rule.calibrate(GUARANTEES[name], samples[name], epsilons, delta, strata)

    return dict(zip(samples, parallel_map(rule, samples), strict=True))
