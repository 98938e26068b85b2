"""Interactions in a form that is easy to assert on."""

import numpy as np


def pairs(data):
    users = np.repeat(data.user_ids, np.diff(data.indptr)).tolist()
    return list(zip(users, [data.item_ids[item] for item in data.items], strict=True))


def seconds(data):
    return None if data.times is None else (data.times / 1e6).tolist()
