"""Sorting within the rows of a ragged array."""

import numpy as np

from cgrs_cli.compute.kernels import kernel


@kernel
def sort_rows(indptr: np.ndarray, keys: np.ndarray, order: np.ndarray) -> None:
    """Rearrange each row of `order` so that `keys[order]` ascends. Equal keys keep their order."""
    for row in range(len(indptr) - 1):
        positions = order[indptr[row] : indptr[row + 1]]
        before = positions.copy()
        row_keys = np.empty(len(before))
        for place in range(len(before)):
            row_keys[place] = keys[before[place]]
        for place, source in enumerate(np.argsort(row_keys, kind="mergesort")):
            positions[place] = before[source]
