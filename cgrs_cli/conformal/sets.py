"""Counting the items inside sets."""

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.conformal.calibration import Thresholds


@kernel
def count_inside(
    indptr: np.ndarray, scores: np.ndarray, keys: np.ndarray, thresholds: Thresholds
) -> np.ndarray:
    """For each row of (score, key) pairs and each threshold, the pairs that reach it.

    A NaN score reaches none.
    """
    inside = np.empty((len(indptr) - 1, len(thresholds.scores)), np.int64)
    for row in range(len(inside)):
        start, stop = indptr[row], indptr[row + 1]
        row_scores, row_keys = scores[start:stop], keys[start:stop]
        for column, bar in enumerate(thresholds.scores):
            key_bar, reached = thresholds.keys[column], 0
            for place in range(len(row_scores)):
                value = row_scores[place]
                reached += (value > bar) | ((value == bar) & (row_keys[place] >= key_bar))
            inside[row, column] = reached
    return inside
