"""The last step of a walk: the method fitted to all the data, which answers the requests."""

import math
from dataclasses import replace
from functools import cache
from itertools import chain, compress

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive
from cgrs_cli.conformal.guarantees import COVERAGE
from cgrs_cli.evaluation.calibration import orders_of
from cgrs_cli.fingerprints import fingerprint
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.user_table import ScoreCache, UserTable
from cgrs_cli.serving.advice import Advice, Item, Pick
from cgrs_cli.serving.calibrator import NOW, Calibrator
from cgrs_cli.serving.explanations import Reasons, evidence_table, reasons_for
from cgrs_cli.serving.guests import Guest
from cgrs_cli.serving.liking import Liking
from cgrs_cli.serving.promises import CalibratedRule, Question
from cgrs_cli.serving.request import Member, Request
from cgrs_cli.serving.store import stored


class Recommender:
    """Requests number users and items as the dataset does, and the model as its own cut does."""

    def __init__(self, calibrator: Calibrator) -> None:
        whole, data = calibrator.whole, calibrator.data
        self.target, self.dataset = calibrator.target, data.description.name
        self.step = calibrator.step(NOW)
        self.catalogue = self.step.cut.split.catalogue
        train, scorer = self.step.cut.split.train, self.step.scorer
        self._numbers = np.full(whole.n_items, -1)
        self._numbers[self.catalogue] = np.arange(train.n_items)
        self._barred = None if data.filtered is None else self._rated(data.filtered, whole.n_users)
        self._item = cache(lambda n: Item(data.item_ids[n], data.titles[n] if data.titles else ""))

        def tabulate() -> tuple:
            table = scorer.score_ahead(train).table
            return table and table.scores, evidence_table(scorer.model, train.n_items)

        self.liking, self._evidence = Liking(calibrator, self.step), None
        if not scorer.method.is_plugin:  # A plug-in may be slow, so it scores only those who ask.
            key = fingerprint(calibrator.model_key(NOW), "tables")
            scores, self._evidence = stored(key, tabulate)
            scorer.table = scores and UserTable(train, scores)

    def answer(
        self, requests: list[Request], question: Question, calibrated: CalibratedRule
    ) -> list[Advice]:
        """For a batch of requests of one stratum."""
        rule, groups = calibrated.rule, [sorted(request.members) for request in requests]
        asked, guests = self._queries(groups, question.offered)
        if (scorer := self.step.scorer).table is None:  # The reasons read the same scores.
            scorer = scorer.aggregating_as(scorer.method, ScoreCache())
        scorer, queries = self.step.guests.added(scorer, asked, guests)
        orders = orders_of(scorer, queries, self.target.relevance, question.promises)
        order = orders[question.guarantee.name]
        if rule is None:
            lists = [order.best(group, question.top) for group in range(len(groups))]
        else:
            lists = rule.lists(order, bands=self.step.bands)
        shown = [items[: question.top] for items in lists]
        items = Rows.of_lists(shown)  # type: ignore[arg-type]
        columns = [
            orders[COVERAGE.name].scores[items.owners(), items.values],
            calibrated.p_values(orders, items),
            calibrated.calibration.chances.at(orders, items),
            self.liking.of(asked, guests, items),
        ]
        numbers = np.split(np.column_stack(columns), items.indptr[1:-1])
        reasons = reasons_for(scorer, self._evidence, queries, shown)
        return [
            Advice(
                dataset=self.dataset,
                method=scorer.method.label,
                members=[member.name for member in request.members],
                candidates=int(np.count_nonzero(queries.candidates[group])),
                calibration_groups=calibrated.groups,
                epsilon=question.epsilon,
                set_size=None if rule is None else len(lists[group]),
                confidence=calibrated.words(order, group, len(lists[group]), len(shown[group])),
                items=self._picks(groups[group], shown[group], numbers[group], reasons[group]),
                promise=None if rule is None else rule.guarantee.name,
                horizon=self.target.horizon,
                guests={
                    m.name: [*map(self._item, m.guest.items)]
                    for m in request.members
                    if m.guest.items
                },
                group=request.id,
                track_record=calibrated.track_record,
                exports={m.name: m.guest.export for m in request.members if m.guest.export},
            )
            for group, request in enumerate(requests)
        ]

    def _queries(
        self, groups: list[list[Member]], offered: np.ndarray | None
    ) -> tuple[Queries, dict[int, Guest]]:
        """Queries in which any user keeps a guest's place; and the guests, by their places."""
        cut, members = self.step.cut, list(chain(*groups))
        users = np.searchsorted(cut.users, [member.user or 0 for member in members])
        seeds = [derive(cut.split.train.seed, *(member.name for member in own)) for own in groups]
        rows = Rows.of_lengths([*map(len, groups)], users)
        queries = self.step.queries(rows, np.array(seeds, np.uint64), offered)
        if any(member.weight != own[0].weight for own in groups for member in own):
            queries = replace(queries, weights=np.array([member.weight for member in members]))
        guests = {
            place: member.guest.renumbered(self._numbers)
            for place, member in enumerate(members)
            if member.user is None
        }
        return replace(queries, barred=self._barred), guests

    def _rated(self, filtered: np.ndarray, n_users: int) -> Rows:
        """For each of the model's users, what they rated but `min_rating` dropped."""
        filtered = filtered[self._numbers[filtered[:, 1]] >= 0]
        users, items = filtered[np.argsort(filtered[:, 0], kind="stable")].T
        rows = Rows.of_lengths(np.bincount(users, minlength=n_users), self._numbers[items])
        return rows.take(self.step.cut.users)

    def _picks(
        self, members: list[Member], items: np.ndarray, numbers: np.ndarray, reasons: Reasons
    ) -> list[Pick]:
        names, (is_for, support) = [member.name for member in members], reasons
        support = np.where(support < 0, -1, self.catalogue[support])
        columns = (column.tolist() for column in (self.catalogue[items], numbers, is_for, support))
        return [
            Pick(
                rank=rank,
                item=self._item(item).item,
                title=self._item(item).title,
                score=score if math.isfinite(score) else None,
                p_value=p_value,
                support=[self._item(other) for other in others if other >= 0],
                chance=None if math.isnan(chance) else chance,
                for_members=list(compress(names, marks)),
                liking=None if math.isnan(liking) else liking,
            )
            for rank, (item, (score, p_value, chance, liking), marks, others) in enumerate(
                zip(*columns, strict=True), 1
            )
        ]
