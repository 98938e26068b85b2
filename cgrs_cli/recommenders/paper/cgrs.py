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
from cgrs_cli.recommenders.paper.statistics import Counts, count_row, pick
from cgrs_cli.recommenders.paper.virtual_user import Profiles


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
        return (covered + k.astype(float)) / (k * (n + 1))


@kernel
def _count_covered(
    counts: Counts, probes: Rows, reference: Profiles, slack: float, out: np.ndarray
) -> None:
    """For each group and item o, sum #{ i : w_i × K(j, i) ≤ K(j, o) } over the probes j."""
    table = np.zeros(max(counts.users, 255) + 1, np.uint32)
    for group, size in enumerate(reference.sizes):
        start, stop = reference.items.indptr[group], reference.items.indptr[group + 1]
        items = reference.items.values[start:stop]
        consumers, predicted = reference.consumers[start:stop], reference.predicted[start:stop]
        least = np.empty(len(items), np.uint32)
        for probe in probes.values[probes.indptr[group] : probes.indptr[group + 1]]:
            wide, narrow = count_row(counts, probe)
            pick(wide, narrow, items, least)
            for i in range(len(items)):  # ⌈w_i × K(j, i)⌉, in steps that are each exact
                extra = np.ceil(predicted[i] * least[i] / counts.users * (1 - slack))
                least[i] = np.ceil((consumers[i] * least[i] + extra) / size)
            reach = table[: int(counts.support[probe]) + 1]
            reach[:] = 0
            for count in least:
                reach[count] += 1
            running = 0
            for level in range(len(reach)):
                running += reach[level]
                reach[level] = running
            _look_up(table, wide, out[group])
            _look_up(table, narrow, out[group, len(wide) :])


@kernel
def _look_up(table: np.ndarray, row: np.ndarray, totals: np.ndarray) -> None:
    for column in range(len(row)):
        totals[column] += table[row[column]]


@kernel
def _sample_rows(
    indptr: np.ndarray, values: np.ndarray, wanted: np.ndarray, seeds: np.ndarray
) -> None:
    for row, seed in enumerate(seeds):
        # The keys from 2³¹ on: the earlier ones order the group's tied items.
        sample_to_front(values[indptr[row] : indptr[row + 1]], wanted[row], seed, np.int64(2**31))
