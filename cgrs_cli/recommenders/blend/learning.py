"""Training the networks of `blend` on the examples of its rehearsals."""

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.recommenders.blend.check import better_single
from cgrs_cli.recommenders.blend.examples import Examples
from cgrs_cli.recommenders.blend.lessons import Lessons
from cgrs_cli.recommenders.blend.network import Network, train_network

_UNITS, _RATING_UNITS = 47, 15
_PASSES, _FEWEST_STEPS = 15, 300


def learn_consumption(
    examples: Examples, lessons: Lessons, seed: int
) -> tuple[Network, int | None]:
    """The network or, where the check falls back on a single signal, a model of that one alone.

    Also gives the place of that signal.
    """
    others, single = examples.keep(~lessons.is_checked[examples.users]), 0
    if lessons.trials and others.labels.any():
        trial = _train(others, _UNITS, seed, "trial", passes=_PASSES / 5)
        del others
        if (found := better_single(trial, lessons.trials)) is None:
            return _train(examples, _UNITS, seed, "consumption"), None
        single = found
    alone = _train(examples._replace(inputs=examples.inputs[:, [single]]), 0, seed, "single", 1)
    # The signal must keep its own order, however little the examples say for it.
    slope = max(float(alone.inner[0, 0]), 0.1)
    return Network.of_one_input(single, examples.inputs.shape[1], slope, alone.bias), single


def learn_ratings(examples: Examples, goal: Goal, seed: int) -> tuple[Network | None, ...]:
    """Two networks, or None for one that the goal has no use for.

    The first tells whether a consumed item is a veto, and the second whether any other is liked.
    """
    consumed = examples.keep(examples.labels)
    consumed.offsets[:] = 0
    vetoing = liking = None
    if goal.no_misery and goal.dislike is not None and len(consumed.labels):
        disliked = consumed.ratings <= np.float32(goal.dislike)
        vetoing = _train(consumed._replace(labels=disliked), _RATING_UNITS, seed, "vetoing")
        consumed = consumed.keep(~disliked)
    if goal.like is not None and len(consumed.labels):
        liked = consumed.ratings >= np.float32(goal.like)
        liking = _train(consumed._replace(labels=liked), _RATING_UNITS, seed, "liking")
    return vetoing, liking


def _train(
    examples: Examples, units: int, seed: int, name: str, passes: float = _PASSES
) -> Network:
    steps = _FEWEST_STEPS + int(passes * min(len(examples.labels), 600_000)) // 1024
    return train_network(examples, units, steps, generator(seed, "network", name))
