"""Every candidate of each group in order, by the tie rule of `ties`, in linear time.

An item is sorted as one 64-bit word: a 32-bit digit above its number. The first digit is the upper
half of its score. Items that are still level are sorted by the lower half, and then by their keys.
"""

import numpy as np

from cgrs_cli.compute.kernels import kernel
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import random_key

_FEW = 32
"""Up to this many words are sorted by insertion."""


def ranked_candidates(scores: np.ndarray, candidates: np.ndarray, seeds: np.ndarray) -> Rows:
    """Row `g` holds the candidates of group `g`, best first. Both arrays are (groups, items)."""
    out = Rows(np.zeros(len(seeds) + 1, np.int64), np.empty(scores.size, np.uint32))
    _rank(scores.view(np.int64), candidates, seeds, out)
    return out.trimmed()


@kernel
def _rank(bits: np.ndarray, candidates: np.ndarray, seeds: np.ndarray, out: Rows) -> None:
    words, spare = np.empty(bits.shape[1], np.int64), np.empty(bits.shape[1], np.int64)
    tallies = np.empty((4, 256), np.uint32)
    for group, seed in enumerate(seeds):
        row, count = bits[group], np.int64(0)
        for item in range(len(row)):
            words[np.uint64(count)] = _falling(row[item]) >> 32 << 32 | item
            count += candidates[group, item]
        _sort(words[:count], spare, tallies)

        start = np.int64(0)
        while start < count:
            stop = _end_of_run(words, start, count)
            if stop - start > 1:
                _break_ties(words[start:stop], row, seed, spare, tallies)
            start = stop

        ranked = out.values[out.indptr[group] :]
        for place in range(count):
            ranked[place] = np.uint32(words[place])
        out.indptr[group + 1] = out.indptr[group] + count


@kernel
def _falling(bits: int) -> int:
    """From a float's bits, bits that rise as it falls, if read without a sign. -0.0 equals 0.0."""
    size = bits & (2**63 - 1)
    return 2**63 - 1 + (size if bits < 0 else -size)


@kernel
def _end_of_run(words: np.ndarray, start: int, count: int) -> int:
    """The first place after `start` that has another digit."""
    stop = start + 1
    while stop < count and words[np.uint64(stop)] >> 32 == words[np.uint64(start)] >> 32:
        stop += 1
    return stop


@kernel
def _break_ties(
    words: np.ndarray, bits: np.ndarray, seed: np.uint64, spare: np.ndarray, tallies: np.ndarray
) -> None:
    for place in range(len(words)):
        item = np.int64(np.uint32(words[place]))
        words[place] = _falling(bits[item]) << 32 | item
    _sort(words, spare, tallies)
    start = np.int64(0)
    while start < len(words):
        stop = _end_of_run(words, start, len(words))
        if stop - start > 1:
            for place in range(start, stop):
                item = np.int64(np.uint32(words[place]))
                words[place] = ~np.int64(random_key(seed, item)) << 32 | item
            _sort(words[start:stop], spare, tallies)
        start = stop


@kernel
def _sort(words: np.ndarray, spare: np.ndarray, tallies: np.ndarray) -> None:
    """Sort by rising digit, read without a sign: a pass for each byte, the lowest first."""
    if len(words) <= _FEW:
        for last in range(1, len(words)):
            word, place = words[last], last
            while place and np.uint64(words[place - 1]) > np.uint64(word):
                words[place] = words[place - 1]
                place -= 1
            words[place] = word
        return

    differing = 0
    for place in range(len(words)):
        differing |= words[place] ^ words[0]
    if not differing >> 32:
        return
    tallies[:] = 0
    for place in range(len(words)):
        for byte in range(4):
            tallies[byte, _byte(words[place], byte)] += 1
    source, target = words, spare[: len(words)]
    for byte in range(4):
        free, before = tallies[byte], 0
        for value in range(256):
            free[value], before = before, before + free[value]
        for place in range(len(source)):
            word = source[place]
            value = _byte(word, byte)
            slot = free[value]
            target[slot], free[value] = word, slot + 1
        source, target = target, source


@kernel
def _byte(word: int, byte: int) -> np.uint8:
    """One byte of a word's digit."""
    return np.uint8(word >> 32 + 8 * byte)
