"""A binary heap in two arrays. Its root has the least value and, of equals, the last entry."""

import numpy as np

from cgrs_cli.compute.kernels import kernel


@kernel
def heapify(values: np.ndarray, entries: np.ndarray) -> None:
    for place in range(len(values) // 2 - 1, -1, -1):
        sink(values, entries, place)


@kernel
def sink(values: np.ndarray, entries: np.ndarray, place: int) -> None:
    """Restore the heap after the value at `place` has risen."""
    value, entry = values[place], entries[place]
    while place < len(values) // 2:
        left, right = 2 * place + 1, min(2 * place + 2, len(values) - 1)
        child = left + is_before(values[right], entries[right], values[left], entries[left])
        if not is_before(values[child], entries[child], value, entry):
            break
        values[place], entries[place], place = values[child], entries[child], child
    values[place], entries[place] = value, entry


@kernel
def is_before(value: float, entry: int, other_value: float, other_entry: int) -> bool:
    return (value < other_value) | ((value == other_value) & (entry > other_entry))
