"""What the test data says of each group's candidates. This is the one definition of relevance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.threads import parallel_map, slices
from cgrs_cli.conformal.truth import Truth, entries_in
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.queries import Queries

_CELLS_AT_ONCE = 1_000_000


class Answers(NamedTuple):
    items: Rows
    """Row `g` holds, in rising order, the candidates of group `g` in any member's test data."""
    is_relevant: np.ndarray
    """Beside `items.values`, as are the next two."""
    is_disliked: np.ndarray
    """Some member rated it `ratings.dislike` or lower."""
    mean_ratings: np.ndarray
    """Over all members, with 0 for one who gave none."""
    liked: Rows
    """A row for each member of each group: the places within the group's row of `items` of those
    that the member consumed or, with `ratings.like`, liked."""
    truth: Truth

    @classmethod
    def concatenate(cls, parts: Sequence["Answers"]) -> "Answers":
        return cls(
            Rows.concatenate([part.items for part in parts]),
            np.concatenate([part.is_relevant for part in parts]),
            np.concatenate([part.is_disliked for part in parts]),
            np.concatenate([part.mean_ratings for part in parts]),
            Rows.concatenate([part.liked for part in parts]),
            Truth.concatenate([part.truth for part in parts]),
        )

    def liked_entries(self) -> np.ndarray:
        """Beside `liked.values`: where in `items.values` each lies."""
        return entries_in(self.items, self.truth.members, self.liked)


def votes_needed(sizes: np.ndarray, relevance: str) -> np.ndarray:
    """Shape (groups,): how many members must like a candidate for it to be relevant."""
    return {"majority": sizes // 2 + 1, "all": sizes}.get(relevance, np.ones_like(sizes))


def find_answers(queries: Queries, test: Histories, sources: Rows, relevance: str) -> Answers:
    """`sources` lies beside `queries.members`: the row of `test` that holds each one's items."""

    def find(groups: slice) -> Answers:
        batch = queries.part(groups)
        own = test.take(sources.part(groups).values)
        ratings = np.zeros(len(own.rows.values), np.float32) if own.ratings is None else own.ratings
        room, members = len(ratings), batch.members

        def rows(count: int) -> Rows:
            return Rows(np.zeros(count + 1, np.int64), np.empty(room, np.uint32))

        truth = Truth(rows(len(batch)), members, rows(len(members.values)))
        flags = np.empty(room, bool), np.empty(room, bool), np.empty(room)
        out = Answers(rows(len(batch)), *flags, rows(len(members.values)), truth)
        needed, no_misery = votes_needed(batch.sizes, relevance), relevance == "no-misery"
        _fill(own.rows, own.liked, own.disliked, ratings, batch.candidates, needed, no_misery, out)
        truth = Truth(truth.relevant.trimmed(), members, truth.own.trimmed())
        used = [flag[: out.items.indptr[-1]] for flag in flags]
        return Answers(out.items.trimmed(), used[0], used[1], used[2], out.liked.trimmed(), truth)

    length = max(_CELLS_AT_ONCE // queries.histories.n_items, 1)
    return Answers.concatenate(parallel_map(find, slices(len(queries), length) or [slice(0, 0)]))


@kernel
def _fill(
    test: Rows,
    liked: np.ndarray,
    disliked: np.ndarray,
    ratings: np.ndarray,
    candidates: np.ndarray,
    needed: np.ndarray,
    no_misery: bool,
    out: Answers,
) -> None:
    """`test` has a row for each member of each group, one group after another."""
    n_items, truth = candidates.shape[1], out.truth
    seen, hated = np.zeros(n_items, np.bool_), np.zeros(n_items, np.bool_)
    likes, totals = np.zeros(n_items, np.int32), np.zeros(n_items)
    place_of, relevant_place_of = np.empty(n_items, np.uint32), np.empty(n_items, np.int64)
    for group, enough in enumerate(needed):
        first, last = truth.members.indptr[group], truth.members.indptr[group + 1]
        for pair in range(test.indptr[first], test.indptr[last]):
            item = test.values[pair]
            if candidates[group, item]:
                seen[item], hated[item] = True, hated[item] | disliked[pair]
                likes[item] += liked[pair]
                totals[item] += ratings[pair]

        start = entry = out.items.indptr[group]
        relevant_start = relevant_entry = truth.relevant.indptr[group]
        for item in range(n_items):
            if not seen[item]:
                continue
            is_relevant = likes[item] >= enough and not (no_misery and hated[item])
            out.items.values[entry], out.is_relevant[entry] = item, is_relevant
            out.is_disliked[entry], out.mean_ratings[entry] = (
                hated[item],
                totals[item] / (last - first),
            )
            place_of[item], relevant_place_of[item] = entry - start, -1
            entry += 1
            if is_relevant:
                truth.relevant.values[relevant_entry] = item
                relevant_place_of[item] = relevant_entry - relevant_start
                relevant_entry += 1
            seen[item], hated[item], likes[item], totals[item] = False, False, 0, 0.0
        out.items.indptr[group + 1], truth.relevant.indptr[group + 1] = entry, relevant_entry

        for member in range(first, last):
            entry, relevant_entry = out.liked.indptr[member], truth.own.indptr[member]
            for pair in range(test.indptr[member], test.indptr[member + 1]):
                item = test.values[pair]
                if candidates[group, item] and liked[pair]:
                    out.liked.values[entry] = place_of[item]
                    entry += 1
                    if relevant_place_of[item] >= 0:
                        truth.own.values[relevant_entry] = relevant_place_of[item]
                        relevant_entry += 1
            out.liked.indptr[member + 1], truth.own.indptr[member + 1] = entry, relevant_entry
