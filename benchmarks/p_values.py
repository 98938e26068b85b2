"""The p-values of the standard job's groups: the kernel, and NumPy with one `searchsorted` a probe.

Both start from the same counts, weights and probes, and must agree exactly. NumPy takes every
STEP-th batch, and its time is scaled up by the number of probes. Prints both times in seconds.

Usage: python -m benchmarks.p_values DATASET GROUPS_A_SIZE STEP
"""

import sys
import time

import numpy as np

from cgrs_cli.compute.threads import parallel_map, slices, threads
from cgrs_cli.config.loading import load_config
from cgrs_cli.data.load import load
from cgrs_cli.protocol.drawn import drawn_halves
from cgrs_cli.protocol.split import split_data
from cgrs_cli.recommenders.paper.cgrs import Cgrs
from cgrs_cli.recommenders.paper.statistics import Counts, count_row
from cgrs_cli.recommenders.paper.virtual_user import Profiles

_BATCH = 25


def with_numpy(
    counts: Counts, profiles: Profiles, is_probe: np.ndarray
) -> tuple[float, np.ndarray]:
    """The seconds that it took, not counting the fetching of rows, and the p-values."""
    seconds, results, weights = 0.0, [], profiles.numerators(counts.users)
    for group, size in enumerate(profiles.sizes):
        own = slice(*profiles.items.indptr[group : group + 2])
        items, probing = profiles.items.values[own], is_probe[own]
        rows = [np.concatenate(count_row(counts, probe)) for probe in items[probing]]
        start = time.perf_counter()
        reference, weight = items[~probing], weights[own][~probing]
        total = np.zeros(len(counts.support))
        for row in rows:
            bars = np.sort(weight * row[reference])
            total += 1 + np.searchsorted(bars, row * (size * counts.users), "right")
        results.append(total / (len(rows) * (len(reference) + 1)))
        seconds += time.perf_counter() - start
    return seconds, np.array(results)


def main(dataset: str, count: int, step: int) -> None:
    config = load_config("ml100k", {"dataset.name": dataset})
    split, model = (
        split_data(load(config.dataset), config.split, 0),
        Cgrs(**config.methods[0].options),
    )
    model.fit(split.train)
    batches = []
    for size in config.groups.sizes:
        groups = drawn_halves(split, "random", size, count, "any").cases.queries
        for piece in slices(len(groups), _BATCH):
            batch = groups.take(np.arange(len(groups))[piece])
            profiles = model.profiles(batch)
            batches.append((profiles, model.draw_probes(profiles.items, batch.seeds)))

    baseline = 0.0
    for profiles, is_probe in batches[::step]:
        seconds, expected = with_numpy(model.counts, profiles, is_probe)
        np.testing.assert_array_equal(model.p_values(profiles, is_probe), expected)
        baseline += seconds
    probes = [is_probe.sum() for _, is_probe in batches]
    start = time.perf_counter()
    parallel_map(lambda batch: len(model.p_values(*batch)), batches)
    print(time.perf_counter() - start, baseline * sum(probes) / sum(probes[::step]))


if __name__ == "__main__":
    with threads(None):
        main(sys.argv[1], int(sys.argv[2]), int(sys.argv[3]))
