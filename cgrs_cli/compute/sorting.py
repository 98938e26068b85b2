"""Stable sorting inside kernels. Numba's own takes twice as long, and seconds to compile."""

import numpy as np

from cgrs_cli.compute.kernels import kernel


@kernel
def sort_with(values: np.ndarray, payload: np.ndarray) -> None:
    """Sort float64 `values` in place, ascending, and move a uint32 `payload` along with them.

    It is a merge sort that picks by arithmetic, since a branch on random data is mispredicted.
    """
    n, one, width = np.uint64(len(values)), np.uint64(1), np.uint64(1)
    source, carried = values, payload
    target, moved = np.empty(len(values)), np.empty(len(values), np.uint32)
    in_place = True
    while width < n or not in_place:
        out = np.uint64(0)
        while out < n:
            middle, stop = min(out + width, n), min(out + width + width, n)
            left, right = out, middle
            while left < middle and right < stop:
                from_right = np.uint64(source[right] < source[left])
                taken = left + (right - left) * from_right
                target[out], moved[out] = source[taken], carried[taken]
                left, right, out = left + one - from_right, right + from_right, out + one
            rest = left if left < middle else right
            while out < stop:
                target[out], moved[out] = source[rest], carried[rest]
                out, rest = out + one, rest + one
        source, target, carried, moved = target, source, moved, carried
        width, in_place = width + width, not in_place


@kernel
def sort_rows(indptr: np.ndarray, keys: np.ndarray, order: np.ndarray) -> None:
    """Rearrange each row of `order` so that `keys[order]` ascends. Equal keys keep their order."""
    for row in range(len(indptr) - 1):
        positions = order[indptr[row] : indptr[row + 1]]
        row_keys = np.empty(len(positions))
        for place, position in enumerate(positions):
            row_keys[place] = keys[position]
        sort_with(row_keys, positions)
