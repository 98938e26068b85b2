"""The features of the group blend: what speaks for each item, for one group.

Most are walks through the training data, such as from the group's members to their other groups
and on to those groups' items. No walk passes through the group's own row or its members' rows.
So a training group with an item hidden has the features of a group that has yet to consume it,
and nothing needs to be fitted again.
"""

from collections.abc import Iterator

import numpy as np

from cgrs_cli.recommenders.groups.graph import Walks, column_sums, spread

WIDTH = 28
Feature = tuple[np.ndarray, int]
"""Values x of shape (items, queries), or (queries,) if they describe the whole group, and a factor.

The network reads log(1 + factor × x), so the factor sets the range in which values are told apart.
"""


class GroupFeatures:
    def __init__(self, walks: Walks) -> None:
        families = _counts, _from_members, _from_own_items, _from_similar_users, _of_the_group
        self._features = [feature for family in families for feature in family(walks)]

    def matrix(self, items: slice | np.ndarray, queries: slice | np.ndarray) -> np.ndarray:
        """Shape (WIDTH, …): for a slice of each, or for two arrays that broadcast together."""
        table = np.empty((WIDTH, *self._features[0][0][items, queries].shape), np.float32)
        for row, (values, factor) in zip(table, self._features, strict=True):
            if values.ndim == 1:
                row[:] = np.log(values[queries] * np.float32(factor) + 1)
            else:
                np.multiply(values[items, queries], np.float32(factor), out=row)
                row += 1
                np.log(row, out=row)  # Several times as fast as log1p.
        return table


def _counts(walks: Walks) -> Iterator[Feature]:
    """Who has the item already."""
    yield walks.group_support, 1
    yield walks.user_support, 1
    yield walks.own, 1
    yield walks.own_counts, 1
    yield walks.member_counts, 1
    yield walks.member_counts / walks.sizes, 1
    yield walks.member_counts >= walks.sizes, 1
    # A member who had the item with another group need not have had it with this one.
    with_others = walks.members_in_groups.sign()
    yield walks.over_members(with_others) / walks.sizes, 1
    yield walks.over_members(walks.histories - walks.histories * with_others) / walks.sizes, 1


def _from_members(walks: Walks) -> Iterator[Feature]:
    """What the members' other groups consumed, and the other members of those groups."""
    graph, shared = walks.graph, walks.shared_members
    sizes, covering = graph.group_sizes, _fourth_power(shared / walks.sizes)
    yield spread(graph.items_of_groups, shared), 1
    yield spread(graph.items_of_groups, _fourth_power(shared / sizes)), 3
    yield walks.items_from_groups(shared >= walks.sizes), 10

    groups, items = walks.from_members
    friends = walks.users_from_groups(groups)
    yield items, 30
    yield walks.items_from_groups(walks.groups_from_items(items * (1 - walks.own))), 300
    yield walks.items_from_groups(walks.groups_from_users(friends)), 100
    yield spread(graph.items_of_users, friends / column_sums(friends).clip(1e-9)), 30
    yield spread(graph.items_of_users, walks.users_from_groups(covering * sizes)), 3


def _from_own_items(walks: Walks) -> Iterator[Feature]:
    """What was consumed by the groups and users that share items with this group."""
    graph, own = walks.graph, walks.own
    if not own.any():  # For new groups, all six of these walks end where they begin.
        yield from [(np.zeros_like(walks.sizes), 1)] * 6
        return
    cosines = walks.shared_items(own) / np.sqrt(graph.group_lengths * column_sums(own).clip(1))
    member_cosines = walks.shared_members / np.sqrt(graph.group_sizes * walks.sizes)
    yield spread(graph.items_of_groups, _nearest(cosines)), 100
    yield spread(graph.items_of_groups, cosines * member_cosines), 30

    groups, items = walks.from_own_items
    users = walks.users_from_groups(groups)
    yield items, 30
    yield walks.items_from_groups(walks.groups_from_items(items * (1 - own))), 300
    yield walks.items_from_groups(walks.groups_from_users(users)), 300
    users = walks.items_shared_with_users(own / walks.user_support.clip(1))
    yield spread(graph.items_of_users, users / graph.user_lengths), 300


def _from_similar_users(walks: Walks) -> Iterator[Feature]:
    """All that there is to go on for a new group of strangers."""
    shared = walks.items_shared_with_users(np.sqrt(walks.member_counts + walks.own))
    cosines = shared / np.sqrt(walks.graph.user_lengths)
    yield spread(walks.graph.items_of_users, _nearest(cosines)), 300


def _of_the_group(walks: Walks) -> Iterator[Feature]:
    """These rank no item, but tell how far the other features can be trusted."""
    yield walks.sizes - 1, 1
    for counts in (walks.own, walks.member_counts, walks.shared_members):
        yield column_sums(counts), 1


def _fourth_power(values: np.ndarray) -> np.ndarray:
    return np.square(np.square(values))


def _nearest(similarities: np.ndarray) -> np.ndarray:
    """Weights that sum to 1 in each column, and go with the sixth power of the similarity."""
    squares = np.square(similarities / similarities.max(axis=0).clip(1e-9))
    weights = squares * squares * squares
    return weights / column_sums(weights).clip(1)
