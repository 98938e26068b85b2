"""Validation data for a recommender, carved from its training data alone."""

from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.split import training_mask


def inner_split(train: Histories, held_share: float, draw: int) -> tuple[Histories, Histories]:
    """Known and held-out parts of the training data, for a recommender to learn or tune on.

    They are parted as the training and test data were: at random, or by time.
    """
    kind = "temporal" if train.forecast else "random"
    known = training_mask(train, kind, 1 - held_share, f"inner {draw}")
    return train.keep(known), train.keep(~known)
