"""The training data as a graph of groups, users and items."""

import numpy as np
from scipy import sparse

from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.threads import slices
from cgrs_cli.protocol.histories import Histories


class Graph:
    """Sparse 0/1 matrices: `items_of_groups` has a row for each group, and so on.

    Only the groups that have training items are in it.
    """

    def __init__(self, train: Histories) -> None:
        assert train.groups is not None
        members, own = train.groups
        self.places = np.full(own.n_users, -1)
        """Shape (listed groups,): each one's row here, or -1."""
        self.places[own.population] = np.arange(len(own.population))
        self.items_of_groups = own.matrix()[own.population]
        self.users_of_groups = incidence(members.take(own.population), train.n_users)
        self.items_of_users = train.matrix()
        self.groups_of_items = self.items_of_groups.T.tocsr()
        self.groups_of_users = self.users_of_groups.T.tocsr()
        self.users_of_items = self.items_of_users.T.tocsr()
        self.group_lengths = totals(self.items_of_groups).clip(1)
        self.group_sizes = totals(self.users_of_groups).clip(1)
        self.user_lengths = totals(self.items_of_users).clip(1)

    def pieces(self, queries: int) -> list[slice]:
        """As many queries at once as keep the signals small, and the sparse products fast."""
        return slices(queries, int(np.clip(2**17 // self.items_of_users.shape[1], 16, 64)))


def incidence(rows: Rows, width: int) -> sparse.csr_array:
    ones = np.ones(len(rows.values), np.float32)
    return sparse.csr_array(
        (ones, rows.values.astype(np.int32), rows.indptr.astype(np.int32)),
        shape=(len(rows.lengths), width),
    )


def totals(matrix: sparse.csr_array) -> np.ndarray:
    """Shape (rows, 1): how many entries each row has."""
    return np.diff(matrix.indptr).astype(np.float32)[:, None]
