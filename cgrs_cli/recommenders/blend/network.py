"""A small neural network that turns signals into log odds."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.threads import slices
from cgrs_cli.recommenders.blend.examples import Examples

_BATCH = 1024
_CACHED = 2048
"""So many pairs at a time stay in the processor's cache."""
_RATE = 0.01
_PRIOR = 50
"""The weight decay of the hidden layer is this over the number of examples."""


class Network(NamedTuple):
    """A linear model, plus one layer of rectified units."""

    lowest: np.ndarray
    """Shape (inputs,), as is the next: inputs are held to the range of the examples."""
    highest: np.ndarray
    inner: np.ndarray
    """Shape (1 + units, inputs). The first row is the linear model."""
    floors: np.ndarray
    """Shape (1 + units,): minus each unit's bias, since max(x + b, 0) = max(x, −b) + b."""
    outer: np.ndarray
    bias: float

    @classmethod
    def of_one_input(cls, place: int, width: int, slope: float, bias: float) -> "Network":
        inner, lowest = np.zeros((1, width), np.float32), np.full(width, -np.inf, np.float32)
        inner[0, place] = slope
        return cls(lowest, -lowest, inner, lowest[:1], np.ones(1, np.float32), bias)

    def log_odds(self, inputs: np.ndarray) -> np.ndarray:
        """Shape (pairs,), from inputs of shape (inputs, pairs)."""
        found = np.empty(inputs.shape[1], np.float32)
        for pairs in slices(len(found), _CACHED):
            units = self.inner @ _clipped(
                inputs, pairs.start, pairs.stop, self.lowest, self.highest
            )
            found[pairs] = _output(units, self.floors, self.outer)
        return found + np.float32(self.bias)


@kernel
def _clipped(
    inputs: np.ndarray, first: int, last: int, lowest: np.ndarray, highest: np.ndarray
) -> np.ndarray:
    clipped = np.empty((len(inputs), last - first), np.float32)
    for row in range(len(inputs)):
        values, out, low, high = inputs[row, first:last], clipped[row], lowest[row], highest[row]
        for pair in range(len(out)):
            out[pair] = min(max(values[pair], low), high)
    return clipped


@kernel
def _output(units: np.ndarray, floors: np.ndarray, outer: np.ndarray) -> np.ndarray:
    totals = np.zeros(units.shape[1], np.float32)
    for unit in range(len(units)):
        values, floor, weight = units[unit], floors[unit], outer[unit]
        for pair in range(len(totals)):
            totals[pair] += weight * max(values[pair], floor)
    return totals


def train_network(examples: Examples, units: int, steps: int, rng: np.random.Generator) -> Network:
    """Minimise the log loss of `log_odds + offsets` with Adam, at a rate that falls to zero."""
    inputs, labels, offsets = examples.inputs, examples.labels, examples.offsets
    weights, (count, width) = examples.weights / examples.weights.mean(), inputs.shape
    sample = inputs[:: count // 50_000 + 1]
    centre = sample.mean(axis=0, dtype=float).astype(np.float32)
    scale = sample.std(axis=0, dtype=float).astype(np.float32) + 0.01
    base = np.log((labels.sum() + 0.5) / (count - labels.sum() + 0.5)) - offsets.mean()

    # One array holds all the weights: a column for the linear model and for each unit, a row for
    # each input, then a row of biases, and last the row of outer weights.
    table = rng.standard_normal((width + 2, 1 + units), np.float32) * width**-0.5
    table[:, 0], table[-2], table[-1] = 0, 0, table[-1] * 0.3
    table[-2:, 0] = base, 1
    decay = np.full_like(table, _PRIOR / examples.weights.sum())
    decay[:, 0] *= 0.1
    decay[-2] = 0
    mean, square, gradient = (np.zeros_like(table) for _ in range(3))
    floors = np.array([-np.inf, *[0] * units], np.float32)
    for step in range(1, steps + 1):
        rows = rng.integers(count, size=min(_BATCH, count))
        batch = (inputs.take(rows, axis=0) - centre) / scale
        hidden = np.maximum(batch @ table[:-2] + table[-2], floors)
        errors = expit(hidden @ table[-1] + offsets[rows]) - labels[rows]
        errors *= weights[rows] / len(rows)
        blame = errors[:, None] * (hidden > floors)
        gradient[:-2], gradient[-2] = batch.T @ blame, errors @ (hidden > floors)
        gradient[:-1] *= table[-1]
        gradient[-1] = errors @ hidden
        gradient += decay * table
        gradient[-1, 0] = 0
        mean += 0.1 * (gradient - mean)
        square += 0.01 * (gradient**2 + 1e-16 - square)
        table -= _RATE * (1 - step / steps) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-6)
        table[np.abs(table) < 1e-8] = 1e-8  # Subnormal numbers would slow every product.

    inner = table[:-2].T / scale
    biases, outer = table[-2] - inner @ centre, table[-1]
    ends = inputs.min(axis=0), inputs.max(axis=0)
    return Network(*ends, inner, floors - biases, outer, float(outer @ biases))
