"""Fitting a method once, for every question that may come.

Some late items of each user are held out. The model learns from the rest, and the held-out items
calibrate it. Members are then scored from their whole histories.
"""

import copy
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.split import numbered
from cgrs_cli.recommenders.model import GroupModel, MemberModel, MemberScores
from cgrs_cli.recommenders.options import MethodSettings
from cgrs_cli.recommenders.scorer import Scorer, traits_of
from cgrs_cli.recommenders.user_table import UserTable
from cgrs_cli.serving.drift import Drift
from cgrs_cli.serving.guests import joined
from cgrs_cli.serving.holdout import Holdout, hold_out
from cgrs_cli.serving.peers import Peers
from cgrs_cli.serving.profiles import FEWEST_RETURNS
from cgrs_cli.serving.reasons import evidence_table

MAX_PEERS = 2_000


class Fitted(NamedTuple):
    """A model, with its scores for some histories where there are few enough to keep."""

    model: MemberModel | GroupModel
    scores: MemberScores | None

    @classmethod
    def ahead_of(cls, scorer: Scorer, histories: Histories) -> "Fitted":
        table = None
        if isinstance(scorer.model, MemberModel):
            table = copy.copy(scorer).score_ahead(histories).table
        return cls(scorer.model, table and table.scores)

    def scorer(self, method: MethodSettings, histories: Histories) -> Scorer:
        scorer = Scorer(method)
        scorer.model, scorer.table = self.model, self.scores and UserTable(histories, self.scores)
        return scorer


class Fit(NamedTuple):
    """All that is stored of a method on a dataset."""

    catalogue: np.ndarray
    """Shape (items,): for each item as the members' model numbers it, its number in the dataset."""
    for_members: Fitted
    for_peers: Fitted
    """The same model, unless the method can only score the histories that it was fitted on."""
    peers: Peers
    has_returned: np.ndarray
    """Shape (users,): the user has made more than one visit."""
    drift: Drift
    evidence: np.ndarray | None
    """Shape (picks, items): the model's evidence for every pair, where there are few enough."""

    @classmethod
    def to(cls, whole: Histories, method: MethodSettings) -> "Fit":
        """`whole` holds every pair, with items numbered as in the dataset."""
        holdout, takes_new_histories = hold_out(whole), traits_of(method).takes_new_histories
        if takes_new_histories:
            trains = ~(holdout.last.held_out | holdout.on_return.held_out)
        else:
            trains = holdout.last.before & holdout.on_return.before
        split = numbered(whole.keep(trains), whole.keep(~trains))
        scorer = Scorer.fitted(method, split.train)
        everything = Numbering(split.catalogue, whole.item_ids).histories(whole)
        if takes_new_histories:
            peers, for_members = _peers(everything, holdout), Fitted.ahead_of(scorer, everything)
        else:
            peers = _peers_as_fitted(everything, holdout, split.train)
            split = numbered(whole, whole.keep(np.zeros_like(trains)))
            for_members = Fitted(Scorer.fitted(method, split.train).model, None)
        for_peers = Fitted.ahead_of(scorer, peers.known)
        drift = Drift.seen_in(whole, holdout)
        evidence = None if method.is_plugin else evidence_table(scorer.model, len(split.catalogue))
        returned = holdout.has_returned
        return cls(split.catalogue, for_members, for_peers, peers, returned, drift, evidence)


def _peers(whole: Histories, holdout: Holdout) -> Peers:
    """A row for each of some users before their last items, and for some before a return."""
    known, later = [], []
    for cut in (holdout.last, holdout.on_return):
        answers = _answers(whole, cut.held_out)
        users = _some(answers)
        known.append(whole.take(users).keep(cut.before[whole.rows.positions(users)]))
        later.append(answers.take(users))
    rows = np.arange(known[0].n_users + known[1].n_users)
    return Peers.of(joined(*known), joined(*later), rows, rows >= known[0].n_users)


def _peers_as_fitted(whole: Histories, holdout: Holdout, train: Histories) -> Peers:
    """The rows that the model knows. So a user is there once: before a return, if they have one.

    Where that leaves too few others, those at a return stand for everyone, which is the safe side.
    """
    on_return = whole.rows.totals(holdout.on_return.held_out) > 0
    held_out = np.where(
        whole.rows.repeat(on_return), holdout.on_return.held_out, holdout.last.held_out
    )
    later = _answers(whole, held_out)
    users = _some(later)
    returning = users[on_return[users]]
    if len(users) - len(returning) < min(FEWEST_RETURNS, len(returning)):
        return Peers.of(train, later, returning, np.zeros(len(returning), bool))
    return Peers.of(train, later, users, on_return[users])


def _answers(whole: Histories, held_out: np.ndarray) -> Histories:
    """Without an item that one user alone has, since it was not in the data before them."""
    return whole.keep(held_out & (whole.support > 1)[whole.rows.values])


def _some(answers: Histories) -> np.ndarray:
    return generator(answers.seed, "peers").permutation(answers.population)[:MAX_PEERS]


class Numbering:
    """Items as a model numbers them. `catalogue` holds each one's number among `item_ids`."""

    def __init__(self, catalogue: np.ndarray, item_ids: Sequence[str]) -> None:
        self.item_ids = [item_ids[item] for item in catalogue.tolist()]
        self.numbers = np.full(len(item_ids), len(catalogue), np.uint32)
        self.numbers[catalogue] = np.arange(len(catalogue))

    def rows(self, rows: Rows) -> Rows:
        """An item that is not in the catalogue gets the number after its last."""
        return Rows(rows.indptr, self.numbers[rows.values])

    def histories(self, histories: Histories) -> Histories:
        return replace(histories, rows=self.rows(histories.rows), item_ids=self.item_ids)
