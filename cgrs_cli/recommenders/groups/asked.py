"""Some queries, placed in the graph of the training data with their own rows taken out of it."""

import numpy as np
from scipy import sparse

from cgrs_cli.compute.rows import Rows
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.groups.graph import Graph, incidence, totals
from cgrs_cli.recommenders.groups.questions import counts_of


class Asked:
    """Dense arrays are float32, with a row for each item, user or group and a column a query.

    The methods `x_from_y` take one step of a random walk: each y shares its weight out among its
    xs. A query's own group and its members never receive any.
    """

    def __init__(self, graph: Graph, queries: Queries) -> None:
        self.graph, self.sizes = graph, queries.sizes.astype(np.float32)
        n_groups, n_users = graph.users_of_groups.shape
        people = queries.histories.take(queries.members.values)
        assert people.numbers is not None
        is_known = (people.numbers >= 0) & (people.numbers < n_users)
        users = incidence(Rows.of_lengths(is_known, people.numbers[is_known]), n_users)
        seats = Rows(queries.members.indptr, np.arange(people.n_users))
        self._people = incidence(seats, people.n_users)
        self._members = self._people @ users

        places, own = np.full(len(queries), -1), incidence(queries.own_items, people.n_items)
        if queries.numbers is not None and queries.histories.groups is not None:
            groups = queries.histories.groups.histories.take(queries.numbers)
            places, own = graph.places[groups.numbers], groups.matrix(counts_of(groups))
        self._selves = incidence(Rows.of_lengths(places >= 0, places[places >= 0]), n_groups)

        self.members, self.own_counts = _columns(self._members), _columns(own)
        self.own = self.own_counts.clip(max=1)
        self.histories = people.matrix()
        """Sparse, with a row for each member of each query and a column for each item."""
        joined = users @ graph.groups_of_users
        joined -= joined * (self._people.T @ self._selves)
        self.members_in_groups = joined @ graph.items_of_groups
        """Like `histories`: with how many other groups each member consumed each item."""
        self.member_counts = self.over_members(self.histories)
        self.shared_members = _columns(self._people @ joined)
        """How many of the members each other group has."""

        self.group_support = _others(graph.groups_of_items, self._selves @ graph.items_of_groups)
        self.user_support = _others(graph.users_of_items, self._members @ graph.items_of_users)
        self._degrees = _others(graph.groups_of_users, self._selves @ graph.users_of_groups)

    @property
    def is_known(self) -> np.ndarray:
        """Shape (items, queries): anyone is known to have consumed the item."""
        return self.group_support + self.user_support + self.member_counts + self.own > 0

    def over_members(self, values: sparse.csr_array) -> np.ndarray:
        """Shape (items, queries): the sum of the members' rows of an array like `histories`."""
        return _columns(self._people @ values)

    def shared_items(self, items: np.ndarray) -> np.ndarray:
        """Shape (groups, queries): the total weight of each other group's items."""
        return _without(self._selves, self.graph.items_of_groups @ items)

    def items_shared_with_users(self, items: np.ndarray) -> np.ndarray:
        """Shape (users, queries): the total weight of each other user's items."""
        return _without(self._members, self.graph.items_of_users @ items)

    def groups_from_items(self, items: np.ndarray) -> np.ndarray:
        return self.shared_items(items / self.group_support.clip(1))

    def groups_from_users(self, users: np.ndarray) -> np.ndarray:
        return _without(self._selves, self.graph.users_of_groups @ (users / self._degrees.clip(1)))

    def items_from_groups(self, groups: np.ndarray) -> np.ndarray:
        return self.graph.groups_of_items @ (groups / self.graph.group_lengths)

    def users_from_groups(self, groups: np.ndarray) -> np.ndarray:
        shares = groups / self.graph.group_sizes
        return _without(self._members, self.graph.groups_of_users @ shares)


def _columns(matrix: sparse.csr_array) -> np.ndarray:
    return matrix.toarray(order="F").T


def _others(matrix: sparse.csr_array, own: sparse.csr_array) -> np.ndarray:
    """The entries in each row of `matrix`, less those that each query accounts for itself."""
    return totals(matrix) - _columns(own)


def _without(excluded: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """`weights`, with 0 in column `q` wherever row `q` of `excluded` has an entry."""
    weights.T[excluded.nonzero()] = 0
    return weights
