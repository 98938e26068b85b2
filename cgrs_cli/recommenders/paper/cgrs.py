"""`cgrs`, the conformal group recommender.

The virtual user's items fall at random into n weighted reference items and k probes. Then

    p(o, j) = (1 + #{ i in reference : w_i × K(j, i) ≤ K(j, o) }) / (n + 1)
    p(o)    = mean of p(o, j) over the probes j

For one probe, p(o, j) depends only on the whole number K(j, o). So each reference item is filed
under the least count that it does not exceed, and a cumulative table makes a candidate one look-up.
"""

from typing import Any

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows, floor_share
from cgrs_cli.compute.seeds import sample_to_front
from cgrs_cli.protocol.queries import Queries
from cgrs_cli.recommenders.paper.grs import Grs
from cgrs_cli.recommenders.paper.statistics import Counts, count_row
from cgrs_cli.recommenders.paper.virtual_user import Profiles

_TILE = 1024
Four = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]


class Cgrs(Grs):
    """Ranks items by p(o); its set at ε is { o : p(o) > ε }."""

    def __init__(self, probe_share: float, **options: Any) -> None:
        super().__init__(**options)
        self.probe_share = probe_share

    def score_groups(self, queries: Queries) -> np.ndarray:
        profiles = self.profiles(queries)
        return self.p_values(profiles, self.draw_probes(profiles.items, queries.seeds))

    def draw_probes(self, items: Rows, seeds: np.ndarray) -> np.ndarray:
        """Mark k = max(1, ⌊probe_share × items⌋) items of each profile."""
        wanted = np.maximum(floor_share(self.probe_share, items.lengths), items.lengths > 0)
        order = np.arange(len(items.values), dtype=np.uint32)
        _sample_rows(items.indptr, order, wanted, seeds)
        is_probe = np.empty(len(order), bool)
        is_probe[order] = items.places() < items.repeat(wanted)
        return is_probe

    def p_values(self, profiles: Profiles, is_probe: np.ndarray) -> np.ndarray:
        probes, reference = profiles.items.keep(is_probe), profiles.keep(~is_probe)
        k, n = np.maximum(probes.lengths, 1)[:, None], reference.items.lengths[:, None]
        counter = np.uint32 if (k * n).max() < 2**32 else np.uint64
        covered = np.zeros((len(profiles.sizes), len(self.counts.support)), counter)
        _count_covered(self.counts, probes, reference, self.slack, covered)
        p_values = covered + k.astype(float)
        p_values /= (k * (n + 1)).astype(float)
        return p_values


@kernel
def _count_covered(
    counts: Counts, probes: Rows, reference: Profiles, slack: float, out: np.ndarray
) -> None:
    """For each group and item o, sum #{ i : w_i × K(j, i) ≤ K(j, o) } over the probes j."""
    tables = np.zeros((4, max(counts.users, 255) + 1), np.uint32)
    for group, size in enumerate(reference.sizes):
        start, stop = reference.items.indptr[group], reference.items.indptr[group + 1]
        items = reference.items.values[start:stop]
        consumers, predicted = reference.consumers[start:stop], reference.predicted[start:stop]
        own = probes.values[probes.indptr[group] : probes.indptr[group + 1]]
        least = np.empty((4, len(items)), np.uint32)
        for first in range(0, len(own), 4):  # Four probes share each pass over the items.
            four = own[first : first + 4]
            wide, narrow = _four_rows(counts, four)
            _pick_four(wide, narrow, items, least)
            _scale_up(least, consumers, predicted, size, counts.users, slack)
            most = int(counts.support[four[0]])
            for probe in four:
                most = max(most, int(counts.support[probe]))
            _tabulate(least, most, tables)
            for spare in range(len(four), 4):
                for level in range(most + 1):
                    tables[spare, level] = 0
            _look_up(tables, wide, out[group], np.int64(0), len(wide[0]))
            _look_up_narrow(tables, narrow, out[group, counts.wide.shape[1] :])


@kernel
def _four_rows(counts: Counts, items: np.ndarray) -> tuple[Four, Four]:
    """The wide and the narrow columns of the rows of one to four items. The last fills the gaps."""
    a = count_row(counts, items[0])
    b = count_row(counts, items[1]) if len(items) > 1 else a
    c = count_row(counts, items[2]) if len(items) > 2 else b
    d = count_row(counts, items[3]) if len(items) > 3 else c
    return (a[0], b[0], c[0], d[0]), (a[1], b[1], c[1], d[1])


@kernel
def _pick_four(wide: Four, narrow: Four, columns: np.ndarray, out: np.ndarray) -> None:
    (a, b, c, d), (e, f, g, h), n_wide = wide, narrow, np.uint64(len(wide[0]))
    for i in range(len(columns)):
        o = np.uint64(columns[i])
        if o < n_wide:
            out[0, i], out[1, i], out[2, i], out[3, i] = a[o], b[o], c[o], d[o]
        else:
            o -= n_wide
            out[0, i], out[1, i], out[2, i], out[3, i] = e[o], f[o], g[o], h[o]


@kernel
def _scale_up(
    rows: np.ndarray,
    consumers: np.ndarray,
    predicted: np.ndarray,
    size: float,
    users: int,
    slack: float,
) -> None:
    """Replace each K(j, i) by ⌈w_i × K(j, i)⌉, in steps that are each exact."""
    for row in range(len(rows)):
        for i in range(len(consumers)):
            k = np.float64(np.int32(rows[row, i]))
            extra = np.ceil(predicted[i] * k / users * (1 - slack))
            rows[row, i] = np.int32(np.ceil((consumers[i] * k + extra) / size))


@kernel
def _tabulate(rows: np.ndarray, most: int, tables: np.ndarray) -> None:
    """For each of four rows and each count up to `most`: how many in the row are no larger."""
    for row in range(4):
        for level in range(most + 1):
            tables[row, level] = 0
    for i in range(rows.shape[1]):
        for row in range(4):
            tables[row, rows[row, i]] += 1
    a = b = c = d = 0
    for level in range(most + 1):
        a, b = a + tables[0, level], b + tables[1, level]
        c, d = c + tables[2, level], d + tables[3, level]
        tables[0, level], tables[1, level], tables[2, level], tables[3, level] = a, b, c, d


@kernel
def _look_up(tables: np.ndarray, rows: Four, totals: np.ndarray, start: int, stop: int) -> None:
    a, b, c, d = rows
    for o in range(np.uint64(start), np.uint64(stop)):
        totals[o] += tables[0, a[o]] + tables[1, b[o]] + tables[2, c[o]] + tables[3, d[o]]


@kernel
def _look_up_narrow(tables: np.ndarray, rows: Four, totals: np.ndarray) -> None:
    """In most tiles of a long tail no count passes 3, so four fit in a byte, for one look-up."""
    (a, b, c, d), n_items = rows, len(totals)
    head = min(2 * _TILE, n_items)  # These are too popular to be worth a try.
    joint, codes = np.empty(256, np.uint32), np.empty(_TILE, np.uint8)
    for code in range(256 if n_items > head else 0):
        first = tables[0, code & 3] + tables[1, code >> 2 & 3]
        joint[code] = first + tables[2, code >> 4 & 3] + tables[3, code >> 6]
    _look_up(tables, rows, totals, np.int64(0), head)
    for start in range(head, n_items, _TILE):
        length, bits = min(_TILE, n_items - start), np.uint8(0)
        for place in range(length):
            o = np.uint64(start + place)
            codes[place] = a[o] | b[o] << 2 | c[o] << 4 | d[o] << 6
            bits = np.uint8(bits | a[o] | b[o] | c[o] | d[o])
        if bits > 3:
            _look_up(tables, rows, totals, start, start + length)
            continue
        for place in range(length):
            totals[np.uint64(start + place)] += joint[codes[place]]


@kernel
def _sample_rows(
    indptr: np.ndarray, values: np.ndarray, wanted: np.ndarray, seeds: np.ndarray
) -> None:
    for row, seed in enumerate(seeds):
        # The keys from 2³¹ on: the earlier ones order the group's tied items.
        sample_to_front(values[indptr[row] : indptr[row + 1]], wanted[row], seed, np.int64(2**31))
