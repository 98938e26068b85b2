"""Randomness derived from keys, so that no draw depends on which other draws were made."""

import hashlib

import numpy as np

from cgrs_cli.compute.kernels import kernel


def derive(*key: int | str) -> int:
    """A 64-bit seed for the purpose that `key` names."""
    digest = hashlib.blake2b("\0".join(map(str, key)).encode(), digest_size=8).digest()
    return int.from_bytes(digest, "little")


def generator(*key: int | str) -> np.random.Generator:
    return np.random.default_rng(derive(*key))


def derive_many(count: int, *key: int | str) -> np.ndarray:
    """`count` seeds; asking for more leaves the first ones as they were."""
    return generator(*key).integers(2**64, size=count, dtype=np.uint64)


@kernel
def _scramble(value: int) -> np.uint32:
    """A one-to-one hash of 32 bits, with the constants of MurmurHash3's finaliser."""
    bits = np.uint32(value)
    bits = np.uint32((bits ^ (bits >> np.uint32(16))) * np.uint32(0x85EBCA6B))
    bits = np.uint32((bits ^ (bits >> np.uint32(13))) * np.uint32(0xC2B2AE35))
    return np.uint32(bits ^ (bits >> np.uint32(16)))


@kernel
def random_key(seed: np.uint64, index: int) -> np.uint32:
    """The `index`-th of a seed's random 32-bit keys. No two of them are equal."""
    low, high = np.int64(np.uint32(seed)), np.int64(seed >> np.uint64(32))
    return _scramble(np.int64(_scramble(index + low)) ^ high)


@kernel
def random_keys(seed: np.uint64, count: int) -> np.ndarray:
    """A seed's first `count` keys. A group's keys order the items that score the same."""
    keys = np.empty(count, np.uint32)
    for index in range(count):
        keys[index] = random_key(seed, index)
    return keys


@kernel
def sample_to_front(values: np.ndarray, count: int, seed: np.uint64, draws: int) -> int:
    """Move a uniform sample of `count` values to the front, in place.

    The seed's first `draws` keys are spent already. Returns how many are spent afterwards.
    """
    for place in range(count):
        key = np.int64(random_key(seed, draws + place))
        other = place + (key * (len(values) - place) >> 32)
        values[place], values[other] = values[other], values[place]
    return draws + count
