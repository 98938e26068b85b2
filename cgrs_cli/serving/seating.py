"""From parties to queries: their histories as the fitted model numbers items, and their scorer."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.model import MemberModel
from cgrs_cli.recommenders.options import MethodSettings
from cgrs_cli.recommenders.scorer import Scorer, traits_of
from cgrs_cli.serving.fitting import Fit, Fitted, Numbering
from cgrs_cli.serving.guests import Remembering, as_guests, joined, with_equal_voices
from cgrs_cli.serving.profiles import Members
from cgrs_cli.serving.roster import Party


class Seating:
    """`whole` numbers items as the dataset does, and so does `filtered`, of shape (pairs, 2)."""

    def __init__(
        self, whole: Histories, filtered: np.ndarray | None, fit: Fit, method: MethodSettings
    ) -> None:
        self.whole, self.fit, self.method = whole, fit, method
        self.numbering = Numbering(fit.catalogue, whole.item_ids)
        self.barred = None
        if filtered is not None:
            users, items = filtered[np.argsort(filtered[:, 0], kind="stable")].T
            lengths = np.bincount(users, minlength=whole.n_users)
            barred = self.numbering.rows(Rows.of_lengths(lengths, items))
            self.barred = barred.keep(barred.values < len(fit.catalogue))

    def members(self, party: Party) -> Members:
        users, outsiders = np.array(party.users, int), party.outsiders.values()
        items, has_returned = self.whole.rows.take(users), self.fit.has_returned[users]
        if outsiders:
            items = Rows.concatenate([items, Rows.of_lists(list(outsiders))])
            has_returned = np.append(has_returned, [False] * len(outsiders))
        is_guest = np.array([False] * len(users) + [bool(own) for own in outsiders])
        return Members(self.numbering.rows(items), has_returned, is_guest)

    def seat(self, parties: Sequence[Party]) -> tuple[Queries, Scorer]:
        """Each group's members are its users, and then its outsiders."""
        seeds = np.array([derive(self.whole.seed, *sorted(p.names)) for p in parties], np.uint64)
        if self._everyone is not None and not any(party.outsiders for party in parties):
            members = Rows.of_lists([party.users for party in parties])
            histories, scorer = self._everyone
            return Queries(histories, members, seeds, barred=self.barred), scorer

        users = np.unique([user for party in parties for user in party.users]).astype(int)
        outsiders = [outsider for party in parties for outsider in party.outsiders.items()]
        histories = self.whole.take(users)
        if outsiders:
            histories = joined(histories, self._histories(outsiders))
        histories = self.numbering.histories(histories)
        seats = iter(range(len(users), histories.n_users))
        members = Rows.of_lists(
            [[*users.searchsorted(p.users), *(next(seats) for _ in p.outsiders)] for p in parties]
        )
        barred = self.barred and Rows.concatenate(
            [self.barred.take(users), Rows.of_lists([[]] * len(outsiders))]
        )
        model, kept = self.fit.for_members
        if kept is not None and isinstance(model, MemberModel):
            model = Remembering(model, kept)
        scorer = Fitted(model, None).scorer(self.method, histories)
        if any(party.has_guests for party in parties):
            scorer = with_equal_voices(scorer)
        if isinstance(scorer.model, MemberModel):
            scorer.score_ahead(histories)
        return Queries(histories, members, seeds, barred=barred), scorer

    @cached_property
    def _everyone(self) -> tuple[Histories, Scorer] | None:
        """All users at once, where their scores are kept or the model knows them by number."""
        fitted = self.fit.for_members
        if fitted.scores is None and traits_of(self.method).takes_new_histories:
            return None
        histories = self.numbering.histories(self.whole)
        return histories, fitted.scorer(self.method, histories)

    def _histories(self, outsiders: list[tuple[str, list[int]]]) -> Histories:
        """They are taken to have named their items at the latest moment of the data."""
        rows, names = Rows.of_lists([own for _, own in outsiders]), [name for name, _ in outsiders]
        moments = None if self.whole.times is None else np.full(len(names), self._now)
        return as_guests(self.whole, rows, names, moments, self.fit.peers.top_rating)

    @cached_property
    def _now(self) -> int:
        return 0 if self.whole.times is None else int(self.whole.times.max())
