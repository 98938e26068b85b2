"""The shapes of the built-in synthetic datasets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Synthetic:
    """The shape of an invented dataset."""

    name: str
    users: int
    ratings: int
    heaviest_user: int
    popularity: dict[int, int]
    """Users of the item at some ranks, from the first to the last; a power law runs between."""
    tastes: int = 12
    loyalty: float = 6.0
    """How many times likelier a user is to pick an item of their own taste."""

    @property
    def items(self) -> int:
        return max(self.popularity)


SHAPES = [
    Synthetic(
        "synthetic-demo",
        users=1_000,
        ratings=33_000,
        heaviest_user=160,
        popularity={1: 170, 10: 120, 100: 70, 400: 33, 800: 5},
        tastes=14,
        loyalty=150.0,
    ),
    Synthetic(
        "synthetic-25m",
        users=162_541,
        ratings=25_000_095,
        heaviest_user=32_202,
        popularity={1: 81_491, 10: 60_000, 100: 27_000, 1_000: 6_000, 4_000: 900}
        | {10_000: 105, 29_500: 6, 59_047: 1},
    ),
    Synthetic(
        "synthetic-32m",
        users=200_948,
        ratings=32_000_204,
        heaviest_user=32_202,
        popularity={1: 102_929, 10: 74_000, 100: 33_000, 1_000: 7_500, 4_500: 950}
        | {12_000: 105, 42_000: 6, 84_432: 1},
    ),
]
