"""The check of the network against each single signal, on users whom it did not learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cgrs_cli.compute.threads import parallel_map
from cgrs_cli.recommenders.blend.network import Network
from cgrs_cli.recommenders.blend.rehearsals import Rehearsal
from cgrs_cli.recommenders.blend.signals import Signals

_DISCOUNTS = 1 / np.log2(np.arange(2, 22))
_FEWEST_USERS = 10
"""With fewer users than this to check on, the network has shown nothing."""


class Trial(NamedTuple):
    rehearsal: Rehearsal
    signals: Signals
    users: np.ndarray


def better_single(network: Network, trials: Sequence[Trial]) -> int | None:
    """The place in `Signals.singles` of the signal to fall back on, or None to keep the network.

    The measure is NDCG@20 over all modelled items. The best of several signals is often ahead by
    luck alone, so it must lead by more than the standard error of the difference, over users.
    """
    users, owners = np.unique(np.concatenate([t.users for t in trials]), return_inverse=True)
    found = np.vstack([part for trial in trials for part in _ndcg(network, trial)])
    by_user = np.zeros((len(users), found.shape[1]))
    np.add.at(by_user, owners, found)
    best = int(by_user[:, :-1].sum(axis=0).argmax())
    leads = by_user[:, best] - by_user[:, -1]
    if len(users) < _FEWEST_USERS or leads.mean() > leads.std(ddof=1) / np.sqrt(len(users)):
        return best
    return None


def _ndcg(network: Network, trial: Trial) -> list[np.ndarray]:
    """Pieces of shape (users, singles + 1), with the network last."""
    (known, held), signals, users = trial

    def measure(piece: slice) -> np.ndarray:
        sheet = signals.read(known.take(users[piece]))
        seen, answers = (signals.modelled.marks(part.take(users[piece])) for part in (known, held))
        depth, found = min(len(_DISCOUNTS), answers.shape[1]), []
        for user, count in enumerate(held.rows.lengths[users[piece]]):
            inputs = signals.inputs(sheet, user, slice(None))
            losses = -np.vstack([inputs[: len(signals.singles)], network.log_odds(inputs)])
            losses[:, seen[user]] = np.inf
            top = np.argpartition(losses, depth - 1)[:, :depth]
            top = np.take_along_axis(top, np.take_along_axis(losses, top, 1).argsort(), 1)
            found.append(answers[user, top] @ _DISCOUNTS[:depth] / _DISCOUNTS[:count].sum())
        return np.array(found)

    return parallel_map(measure, signals.pieces(len(users)))
