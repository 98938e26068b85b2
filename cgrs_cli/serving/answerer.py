"""Answering parties: their profiles, their lists, and what is said of each pick."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, compress

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.threads import parallel_map, slices, threads
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.evaluation.calibration import Orders, orders_of
from cgrs_cli.recommenders.scorer import batch_length
from cgrs_cli.serving.advice import Advice, Item, Pick
from cgrs_cli.serving.calibrator import Calibrator
from cgrs_cli.serving.peers import Profile
from cgrs_cli.serving.profiles import Profiler
from cgrs_cli.serving.question import NO_CANDIDATES, Question, with_a_promise, without_a_promise
from cgrs_cli.serving.reasons import Reasons, reasons_for
from cgrs_cli.serving.roster import Party
from cgrs_cli.serving.seating import Seating
from cgrs_cli.serving.terms import Terms

_PICKS_AT_ONCE = 200_000
_USUAL_LENGTH = 50


class Answerer:
    def __init__(self, calibrator: Calibrator, data: Interactions) -> None:
        self.calibrator, self.data, fit = calibrator, data, calibrator.fit
        self.seating = Seating(calibrator.whole, data.filtered, fit, calibrator.method)
        self.profiler, self.catalogue = Profiler(fit.peers), fit.catalogue.tolist()
        self._item = cache(lambda n: Item(data.item_ids[n], data.titles[n] if data.titles else ""))

    def by_profiles(self, parties: Sequence[Party]) -> dict[tuple[Profile, ...], list[int]]:
        """The places of the parties that share their calibration."""
        places = defaultdict(list)
        for place, party in enumerate(parties):
            places[self.profiler.profiles(self.seating.members(party))].append(place)
        return places

    def answers(self, parties: Sequence[Party], question: Question) -> Iterator[Advice]:
        """In the order of the parties."""
        is_long = question.promise in ("coverage", "member-coverage")
        length = question.top or (len(self.catalogue) if is_long else _USUAL_LENGTH)
        for part in slices(len(parties), max(_PICKS_AT_ONCE // length, 1)):
            yield from self._answers(parties[part], question)

    def _answers(self, parties: Sequence[Party], question: Question) -> list[Advice]:
        batches = []
        for profiles, places in self.by_profiles(parties).items():
            terms = self.calibrator.terms(profiles, question.order)
            length = batch_length(profiles[0].size * len(self.catalogue))
            batches += [(terms, places[part]) for part in slices(len(places), length)]

        def answer(batch: tuple[Terms, list[int]]) -> list[Advice]:
            return self._batch([parties[place] for place in batch[1]], batch[0], question)

        with threads(None if len(batches) > 1 else 1):
            answers = chain(*parallel_map(answer, batches))
        found = dict(zip(chain(*(places for _, places in batches)), answers, strict=True))
        return [found[place] for place in range(len(parties))]

    def _batch(self, parties: list[Party], terms: Terms, question: Question) -> list[Advice]:
        calibrator, (queries, scorer) = self.calibrator, self.seating.seat(parties)
        promises = calibrator.promises([question.order])
        orders = orders_of(scorer, queries, calibrator.aim.relevance, promises)
        order = orders[question.order]
        rule = None if question.epsilon is None else terms.rule_at(question.epsilon)
        if rule is None:
            lists = [order.best(group, question.top) for group in range(len(parties))]
        else:
            lists = rule.lists(order)
        shown = [items[: question.top] for items in lists]
        numbers = _numbers(orders, shown, terms)
        reasons = reasons_for(scorer, calibrator.fit.evidence, queries, shown)

        def confidence(group: int) -> str:
            if not queries.candidates[group].any():
                return NO_CANDIDATES
            if rule is None:
                return without_a_promise(calibrator.aim, terms.groups)
            length, other = len(lists[group]), None
            if not length or rule.is_vacuous().all():
                other = terms.epsilon_with_a_list(order, group, rule.epsilons[0])
            return with_a_promise(rule, calibrator.aim, length, len(shown[group]), other)

        return [
            Advice(
                dataset=self.data.description.name,
                method=calibrator.method.label,
                members=party.names,
                candidates=int(np.count_nonzero(queries.candidates[group])),
                calibration_groups=terms.groups if rule is None else int(rule.groups.min()),
                epsilon=question.epsilon,
                set_size=None if rule is None else len(lists[group]),
                confidence=confidence(group),
                items=self._picks(party, shown[group], numbers[group], reasons[group]),
                promise=question.promise,
                horizon=calibrator.aim.horizon,
                guests={n: [*map(self._item, own)] for n, own in party.outsiders.items() if own},
                group=party.id,
            )
            for group, party in enumerate(parties)
        ]

    def _picks(
        self, party: Party, items: np.ndarray, numbers: np.ndarray, reasons: Reasons
    ) -> list[Pick]:
        seated = [*(self.data.user_ids[user] for user in party.users), *party.outsiders]
        columns = items.tolist(), numbers.tolist(), *(part.tolist() for part in reasons)
        picks: list[Pick] = []
        catalogue = self.catalogue
        for item, (score, p_value, chance), is_for, support in zip(*columns, strict=True):
            named = self._item(catalogue[item])
            picks.append(
                Pick(
                    rank=len(picks) + 1,
                    item=named.item,
                    title=named.title,
                    score=score if math.isfinite(score) else None,
                    p_value=p_value,
                    support=[self._item(catalogue[other]) for other in support if other >= 0],
                    chance=None if math.isnan(chance) else chance,
                    for_members=list(compress(seated, is_for)),
                )
            )
        return picks


def _numbers(orders: Orders, lists: list[np.ndarray], terms: Terms) -> list[np.ndarray]:
    """For each group, of shape (picks, 3): the method's own score, the p-value and the chance."""
    items = Rows.of_lists(lists)  # type: ignore[arg-type]
    columns = [
        orders["coverage"].pairs(items).scores,
        terms.p_values(orders[terms.p_value_order].pairs(items)),
        terms.chances(orders, items).round(6),
    ]
    return np.split(np.column_stack(columns), items.indptr[1:-1])
