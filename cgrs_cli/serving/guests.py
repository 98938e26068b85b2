"""Guests: people who are not in the data, known by a few favourites, an export, or nothing."""

import copy
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.errors import UsageError
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.model import MemberModel, MemberScores
from cgrs_cli.recommenders.scorer import Prediction, Scorer
from cgrs_cli.recommenders.user_table import UserTable
from cgrs_cli.serving.advice import Export
from cgrs_cli.serving.titles import Titles

_BEST_ITEMS = 10
_COMMON_LEVEL = 0.2
_USUAL_TOPS = (5.0, 10.0, 100.0)
_SAMPLED_RATINGS = 1_000_000


class Guest(NamedTuple):
    items: tuple[int, ...] = ()
    ratings: tuple[float | None, ...] = ()
    """Beside `items`, on the data's scale, for a guest from a file. Empty for named favourites."""
    barred: tuple[int, ...] = ()
    """More items that they have seen, or may have."""
    export: Export | None = None

    def renumbered(self, numbers: np.ndarray) -> "Guest":
        items, barred = (tuple(numbers[list(own)].tolist()) for own in (self.items, self.barred))
        return Guest(items, self.ratings, barred)

    def without_unrated(self) -> "Guest":
        rated = {i: r for i, r in zip(self.items, self.ratings, strict=False) if r is not None}
        return Guest(tuple(rated), tuple(rated.values()))


def guest_of_export(
    path: Path, titles: Titles, data: Interactions, min_rating: float | None, likes_count: bool
) -> Guest:
    """Ratings are mapped in proportion, so that 8 of 10 is 4 of 5.

    What they rated below `min_rating` is only barred, as a member's is. So is the lower half of
    their scale unless `likes_count`, since a method would otherwise look for more of the same.
    """
    from cgrs_cli.data.reading.exports import read_export

    rows, scale, originals = read_export(path)
    given = [row.rating for row in rows if row.rating is not None]
    top = scale[1] if scale else next((t for t in _USUAL_TOPS if max(given, default=0) <= t), 0)
    if not top or min(given, default=0) < 0:
        raise UsageError(f"{path}: ratings should be out of 5, 10 or 100")
    if data.ratings is None:
        least, most = 0.0, top
    else:
        least, most = data.description.rating_scale or (data.ratings.min(), data.ratings.max())
    ratings, seen, unknown = {}, set(), []
    for title, year, rating in rows:
        items, likely = titles.exported(title, year)
        if not items and (title, year) in originals:
            items, others = titles.exported(originals[title, year], year)
            likely += others
        seen.update(likely)
        is_shown = rating is None or likes_count or rating >= top / 2
        if rating is not None:
            rating = float(np.interp(rating, (0, top), (min(least, 0), most)))
        if not items:
            unknown.append(f"{title} ({year})" if year else title)
        elif is_shown and (rating is None or min_rating is None or rating >= min_rating):
            ratings[items[0]] = None if rating is None else max(rating, float(least))
    export = Export(len(rows) - len(unknown), tuple(unknown), top if given else None)
    return Guest(tuple(ratings), tuple(ratings.values()), tuple(seen - {*ratings}), export)


class Guests(NamedTuple):
    """A guest is taken to have consumed their items just now, and to like any that is unrated."""

    time: int
    rating: float

    @classmethod
    def of(cls, train: Histories) -> "Guests":
        time = 0 if train.times is None else int(train.times.max())
        high = 0.0
        if train.ratings is not None:
            sample = train.ratings[:: len(train.ratings) // _SAMPLED_RATINGS + 1]
            high = float(np.quantile(sample, 0.9, method="higher"))
        return cls(time, max(high, train.goal.like or high))

    def added(
        self, scorer: Scorer, queries: Queries, guests: dict[int, Guest]
    ) -> tuple[Scorer, Queries]:
        """A scorer and queries with guests, who are given by their places among the members."""
        if not guests:
            return scorer, queries
        queries, users = self.seated(queries, guests)
        if isinstance(scorer.model, MemberModel):
            scores = _scores(scorer.model, scorer.table, users, queries.histories)
            scorer = copy.copy(scorer)
            scorer.table = table = UserTable(queries.histories, scores)
            if any(guest.items for guest in guests.values()):
                scorer = _Normalised(scorer, table)
        return scorer, queries

    def seated(self, queries: Queries, guests: dict[int, Guest]) -> tuple[Queries, np.ndarray]:
        """Queries whose histories hold some users and then the guests; and those users."""
        seats, first = queries.members.values.copy(), queries.histories.n_users
        distinct = {guest: first + n for n, guest in enumerate(dict.fromkeys(guests.values()))}
        seats[list(guests)] = [distinct[guest] for guest in guests.values()]
        present, rows = np.unique(seats, return_inverse=True)
        users = present[present < first]
        histories = self._appended(queries.histories.take(users), [*distinct])
        own = queries.barred.take(users) if queries.barred else Rows.of_lists([[]] * len(users))
        barred = Rows.concatenate([own, Rows.of_lists([guest.barred for guest in distinct])])
        members = Rows(queries.members.indptr, rows.astype(np.uint32))
        return replace(queries, histories=histories, members=members, barred=barred), users

    def _appended(self, users: Histories, guests: list[Guest]) -> Histories:
        def longer(column: np.ndarray | None, values: object, count: int) -> np.ndarray | None:
            return None if column is None else np.append(column, np.full(count, values))

        rows = Rows.of_lists([guest.items for guest in guests])
        given = [r for guest in guests for r in guest.ratings or [None] * len(guest.items)]
        ratings = np.nan_to_num(np.array(given, np.float32), nan=self.rating)
        return replace(
            users,
            rows=Rows.concatenate([users.rows, rows]),
            user_ids=[*users.user_ids, *["guest"] * len(guests)],
            numbers=longer(users.numbers, -1, len(guests)),
            times=longer(users.times, self.time, len(ratings)),
            ratings=longer(users.ratings, ratings, len(ratings)),
        )


def _scores(
    model: MemberModel, table: UserTable | None, users: np.ndarray, histories: Histories
) -> MemberScores:
    """Of `histories`, which begin with these users of the table. Those are not scored again."""
    first = 0 if table is None else len(users)
    scores, vetoes = model.score_histories(histories.take(np.arange(first, histories.n_users)))
    if table is not None:
        scores = np.vstack([table.scores.scores[users], scores])
        if vetoes is not None and table.scores.vetoes is not None:
            vetoes = np.vstack([table.scores.vetoes[users], vetoes])
    return MemberScores(np.ascontiguousarray(scores, float), vetoes)


class _Normalised(Scorer):
    """Ranks with each person's scores scaled until their ten best new items score alike.

    A short history gives faint scores, which a long one would drown. Probabilities stay as they
    are, since chances and the predicted loss rest on them.
    """

    def __init__(self, plain: Scorer, table: UserTable) -> None:
        vars(self).update(vars(plain))
        self._plain = plain
        (scores, vetoes), seen = table.scores, table.histories.rows
        if plain.traits.gives != "probabilities":
            scores = scores - np.median(scores, axis=1, keepdims=True)
        new, count = scores.copy(), min(_BEST_ITEMS, scores.shape[1])
        new[seen.owners(), seen.values] = 0
        levels = np.partition(new, -count)[:, -count:].mean(axis=1, keepdims=True)
        scores = scores * _COMMON_LEVEL / np.where(levels > 0, levels, 1)
        self.table = table._replace(scores=MemberScores(scores, vetoes))

    def predict(self, queries: Queries) -> Prediction:
        scores, probabilities = super().predict(queries)
        return Prediction(scores, probabilities and self._plain.predict(queries).probabilities)
