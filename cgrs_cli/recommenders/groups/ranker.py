"""A small neural network that scores items from their signals, trained through a softmax."""

from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from cgrs_cli.compute.threads import slices
from cgrs_cli.recommenders.groups.examples import Examples

_UNITS = 32
_BATCH = 32
_PASSES = 10
_LEAST_STEPS = 200
_RATE = 0.01
_PRIOR = 5
"""The weight decay is this over the number of questions, and a tenth of it for the linear part."""


class Ranker(NamedTuple):
    """A linear model, plus one layer of rectified units."""

    inner: np.ndarray
    """Shape (signals, units)."""
    biases: np.ndarray
    outer: np.ndarray
    linear: np.ndarray

    def units(self, signals: np.ndarray) -> np.ndarray:
        units = signals @ self.inner
        units += self.biases
        return np.maximum(units, 0, out=units)

    def logits(self, signals: np.ndarray) -> np.ndarray:
        """Shape (pairs,), from signals of shape (pairs, signals)."""
        pieces = (signals[piece] for piece in slices(len(signals), 4096))  # These fit the cache.
        return np.concatenate([self.units(x) @ self.outer + x @ self.linear for x in pieces])


def train_ranker(examples: Examples, rng: np.random.Generator) -> Ranker:
    """Maximise the likelihood of the hidden items with Adam, at a rate that falls to zero."""
    count, _, width = examples.signals.shape
    sample = examples.signals[:: count // 300 + 1].reshape(-1, width)
    centre, scale = sample.mean(axis=0), sample.std(axis=0) + np.float32(0.1)
    ranker = Ranker(
        rng.standard_normal((width, _UNITS), np.float32) * width**-0.5,
        np.zeros(_UNITS, np.float32),
        rng.standard_normal(_UNITS, np.float32) * 0.05,
        np.zeros(width, np.float32),
    )
    means, squares = ([np.zeros_like(part) for part in ranker] for _ in range(2))
    steps = max(_PASSES * count // _BATCH, _LEAST_STEPS)
    for step in range(1, steps + 1):
        rows = rng.integers(count, size=_BATCH)
        signals, targets, offsets = (column[rows] for column in examples)
        batch = Examples((signals - centre) / scale, targets, offsets)
        gradients = _gradients(ranker, batch, _PRIOR / count)
        for part, gradient, mean, square in zip(ranker, gradients, means, squares, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 + 1e-16 - square)
            part -= _RATE * (1 - step / steps) * mean / np.sqrt(square / (1 - 0.99**step))
            part[np.abs(part) < 1e-8] = 0  # Subnormal numbers would slow every product.
    inner = ranker.inner / scale[:, None]
    return Ranker(inner, ranker.biases - centre @ inner, ranker.outer, ranker.linear / scale)


def _gradients(ranker: Ranker, batch: Examples, decay: float) -> Ranker:
    signals = batch.signals.reshape(-1, len(ranker.linear))
    units = ranker.units(signals)
    logits = (units @ ranker.outer + signals @ ranker.linear).reshape(batch.offsets.shape)
    errors = (softmax(logits + batch.offsets, axis=1) - batch.targets).ravel() / _BATCH
    errors[np.abs(errors) < 1e-12] = 0
    blame = errors[:, None] * (units > 0)
    return Ranker(
        signals.T @ blame * ranker.outer + decay * ranker.inner,
        blame.sum(axis=0) * ranker.outer,
        errors @ units + decay * ranker.outer,
        errors @ signals + decay / 10 * ranker.linear,
    )
