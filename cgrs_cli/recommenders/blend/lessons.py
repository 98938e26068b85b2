"""Going through the rehearsals, and keeping what `blend` needs of each."""

from dataclasses import dataclass, field

import numpy as np

from cgrs_cli.compute.seeds import generator
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.recommenders.blend.activity import Visits
from cgrs_cli.recommenders.blend.check import Trial
from cgrs_cli.recommenders.blend.examples import HEAVY, Examples, sample_examples
from cgrs_cli.recommenders.blend.rehearsals import ENOUGH_HELD, Rehearsal, rehearsals
from cgrs_cli.recommenders.blend.signals import Signals

_CHECKED_SHARE, _MOST_CHECKED = 0.25, 1_500
ENOUGH_PAIRS = 60_000
"""Rehearsals go on until they hold out this many, counting no more than HEAVY of one user."""
_MOST_WORK = 4e11
"""No more rehearsals begin once they have taken about this many operations."""
_NEGLIGIBLE = 0.015
"""A rehearsal that lacks no more than this share of the pairs is as good as the whole data."""


@dataclass
class Lessons:
    is_checked: np.ndarray
    """Shape (users,): the user is kept for the check."""
    examples: list[Examples] = field(default_factory=list)
    trials: list[Trial] = field(default_factory=list)
    visits: list[Visits] = field(default_factory=list)
    familiar_share: float = 1.0
    """Of the held-out pairs of the first rehearsal, the share whose items had a known user."""
    signals: Signals | None = None
    """Those of a rehearsal, if they can stand in for the signals of the whole training data."""


def rehearse(train: Histories, max_items: int) -> Lessons:
    lessons = Lessons(generator(train.seed, "checked").random(train.n_users) < _CHECKED_SHARE)
    pairs, work, at_a_moment = 0, 0.0, train.goal.split == "global-time"
    for draw, rehearsal in enumerate(rehearsals(train)):
        known, held = rehearsal
        users = _learners(rehearsal, draw)
        if not len(users):
            continue
        if not lessons.examples:
            is_familiar = known.support[held.take(users).rows.values] > 0
            lessons.familiar_share = float((is_familiar.sum() + 1) / (len(is_familiar) + 1))
        signals = Signals(known, max_items)
        lessons.examples += sample_examples(rehearsal, signals, users, draw)
        room = _MOST_CHECKED - sum(len(trial.users) for trial in lessons.trials)
        if len(checked := users[lessons.is_checked[users]][:room]):
            lessons.trials.append(Trial(rehearsal, signals, checked))
        if at_a_moment and signals.timing:
            lessons.visits.append(Visits.of(rehearsal, signals.timing))
        elif len(known.rows.values) >= (1 - _NEGLIGIBLE) * len(train.rows.values):
            lessons.signals = signals
        pairs += held.rows.lengths[users].clip(max=HEAVY).sum()
        work += _work(known, signals, len(users))
        if pairs >= ENOUGH_PAIRS or work >= _MOST_WORK:
            break
    return lessons


def _learners(rehearsal: Rehearsal, draw: int) -> np.ndarray:
    """Users with both known and held-out items, in a random order, up to ENOUGH_HELD pairs."""
    known, held = (part.rows.lengths for part in rehearsal)
    users = generator(rehearsal.known.seed, "learners", draw).permutation(
        np.flatnonzero(known * held)
    )
    return users[: np.searchsorted(held[users].clip(min=8).cumsum(), ENOUGH_HELD) + 1]


def _work(known: Histories, signals: Signals, learners: int) -> float:
    side = min(len(known.population), signals.modelled.regressed)
    return 3.0 * side**3 + 5e4 * len(known.rows.values) + 2e3 * learners * len(signals.popularity)
