"""A small neural network that turns signals into the log odds of consumption."""

from typing import NamedTuple

import numpy as np
from scipy.special import expit

_HIDDEN = 48
_BATCH = 1024
_PASSES = 20
_MAX_STEPS = 8_000
_RATE = 0.01
_PRIOR = 50
"""The weight decay is this over the number of examples."""


class Network(NamedTuple):
    """One layer of rectified units."""

    inner: np.ndarray
    inner_bias: np.ndarray
    outer: np.ndarray
    outer_bias: np.ndarray

    def hidden(self, signals: np.ndarray) -> np.ndarray:
        units = signals @ self.inner
        units += self.inner_bias
        return np.maximum(units, 0, out=units)

    def log_odds(self, signals: np.ndarray) -> np.ndarray:
        """One a row of `signals`."""
        return self.hidden(signals) @ self.outer + self.outer_bias


def train_network(
    signals: np.ndarray, labels: np.ndarray, offsets: np.ndarray, rng: np.random.Generator
) -> Network:
    """Minimise the log loss of `log_odds + offsets` with Adam, at a rate that falls to zero."""
    centre, scale = signals.mean(axis=0, dtype=float), signals.std(axis=0, dtype=float) + 1e-3
    standard = ((signals - centre) / scale).astype(np.float32)
    width = signals.shape[1]
    network = Network(
        rng.standard_normal((width, _HIDDEN), np.float32) * width**-0.5,
        np.zeros(_HIDDEN, np.float32),
        rng.standard_normal(_HIDDEN, np.float32) * 0.05,
        np.full(1, -2, np.float32),
    )
    means, squares = ([np.zeros_like(part) for part in network] for _ in range(2))
    steps = min(_PASSES * len(labels) // _BATCH + 200, _MAX_STEPS)
    for step in range(1, steps + 1):
        rows = rng.integers(len(labels), size=_BATCH)
        batch = standard.take(rows, axis=0), labels[rows], offsets[rows]
        gradients = _gradients(network, *batch, decay=_PRIOR / max(len(labels), 10_000))
        for part, gradient, mean, square in zip(network, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            part -= _RATE * (1 - step / steps) * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    for part in network:
        part[np.abs(part) < 1e-10] = 0  # Subnormal numbers would slow every later product.
    inner = network.inner / scale[:, None]
    bias = network.inner_bias - centre @ inner
    return network._replace(inner=inner.astype(np.float32), inner_bias=bias.astype(np.float32))


def _gradients(
    network: Network, signals: np.ndarray, labels: np.ndarray, offsets: np.ndarray, decay: float
) -> Network:
    units = network.hidden(signals)
    errors = (expit(units @ network.outer + network.outer_bias + offsets) - labels) / len(labels)
    blame = errors[:, None] * (units > 0)
    return Network(
        signals.T @ blame * network.outer + decay * network.inner,
        blame.sum(axis=0) * network.outer,
        errors @ units + decay * network.outer,
        errors.sum(keepdims=True),
    )
