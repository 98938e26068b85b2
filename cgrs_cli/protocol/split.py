"""Dividing what users consumed into training and test items."""

from dataclasses import dataclass, replace

import numpy as np

from cgrs_cli.compute.rows import Rows, ceil_share
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.settings import SplitSettings


@dataclass(frozen=True)
class Split:
    train: Histories
    test: Rows
    catalogue: np.ndarray
    """For each item of the split, its number in the dataset."""


def split_data(data: Interactions, settings: SplitSettings, seed: int) -> Split:
    """The split that `settings` describe, or the user's own if the data came as two files."""
    everything = whole_histories(data, settings, seed)
    if data.held_out is None:
        trains = training_mask(everything, settings.kind, settings.train, "split")
    else:
        trains = ~data.held_out
    if settings.validation is None:
        return divide(everything, trains)
    known = everything.keep(trains)
    return divide(known, training_mask(known, settings.kind, 1 - settings.validation, "validation"))


def whole_histories(data: Interactions, settings: SplitSettings, seed: int) -> Histories:
    rows = Rows(np.array(data.indptr), np.asarray(data.items).view(np.uint32))
    return Histories(
        rows, data.times, data.user_ids, data.item_ids, seed, settings.kind != "random"
    )


def training_mask(histories: Histories, kind: str, share: float, purpose: str) -> np.ndarray:
    """Mark ⌈share × items⌉ of each user, or, for `global-time`, all that precedes one moment."""
    rows, times = histories.rows, histories.times
    if kind == "global-time" and times is not None:
        last = ceil_share(share, np.array(len(times))) - 1
        return times <= np.partition(times, last)[last]
    kept = ceil_share(share, rows.lengths)
    runs = np.column_stack([kept, rows.lengths - kept]).ravel()
    mask = np.empty(len(rows.values), bool)
    mask[histories.order(kind == "temporal", purpose)] = np.tile([True, False], len(kept)).repeat(
        runs
    )
    return mask


def inner_split(train: Histories, held_share: float, draw: int) -> tuple[Histories, Histories]:
    """Known and held-out parts of the training data, for a recommender to learn or tune on.

    They are parted as the training and test data were: at random, or by time.
    """
    kind = "temporal" if train.forecast else "random"
    known = training_mask(train, kind, 1 - held_share, f"inner {draw}")
    return train.keep(known), train.keep(~known)


def divide(histories: Histories, trains: np.ndarray) -> Split:
    """Part the pairs by the mask `trains`, and number the items by training popularity.

    The numbers of training items, and so all that is drawn for them, owe nothing to the test items.
    An item in neither part is left out, so a validation split knows nothing of the test data.
    """
    train, test = histories.keep(trains), histories.rows.keep(~trains)
    present = train.support > 0
    present[test.values] = True
    catalogue = np.argsort(-train.support, kind="stable")
    catalogue = catalogue[present[catalogue]]
    numbers = np.zeros(histories.n_items, np.uint32)
    numbers[catalogue] = np.arange(len(catalogue))

    def renumber(rows: Rows) -> Rows:
        return Rows(rows.indptr, numbers[rows.values])

    item_ids = [histories.item_ids[item] for item in catalogue.tolist()]
    train = replace(train, rows=renumber(train.rows), item_ids=item_ids)
    return Split(train, renumber(test), catalogue)
