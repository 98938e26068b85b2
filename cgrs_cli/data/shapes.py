"""The shapes of the built-in synthetic datasets."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Synthetic:
    """The shape of an invented dataset. Between the ranks of a curve runs a power law."""

    name: str
    ratings: int
    activity: dict[int, int]
    """Ratings of the user at some ranks, from the heaviest to the lightest."""
    popularity: dict[int, int]
    """Users of the item at some ranks, from the first to the last."""
    tastes: int = 12
    """How many tastes the users share among them."""
    loyalty: float = 0.6
    """How much taste decides a choice: the standard deviation of its log-odds."""

    @property
    def users(self) -> int:
        return max(self.activity)

    @property
    def items(self) -> int:
        return max(self.popularity)


SHAPES = [
    # The density and the two curves of MovieLens 100K, scaled to 1,000 users and 800 items.
    Synthetic(
        "synthetic-demo",
        ratings=50_400,
        activity={1: 351, 10: 228, 40: 156, 100: 117, 250: 70, 500: 31, 750: 16, 1_000: 10},
        popularity={1: 618, 5: 457, 15: 334, 50: 226, 100: 157, 200: 85, 300: 49, 400: 29}
        | {500: 14, 600: 6, 700: 3, 750: 1, 800: 1},
        tastes=240,
        loyalty=1.8,
    ),
    Synthetic(
        "synthetic-25m",
        ratings=25_000_095,
        activity={1: 32_202, 10: 12_200, 100: 5_010, 1_000: 1_770, 5_000: 720, 15_000: 340}
        | {40_000: 148, 81_000: 67, 122_000: 38, 162_541: 20},
        popularity={1: 81_491, 10: 60_000, 100: 27_000, 1_000: 6_000, 4_000: 900}
        | {10_000: 105, 29_500: 6, 59_047: 1},
    ),
    Synthetic(
        "synthetic-32m",
        ratings=32_000_204,
        activity={1: 32_202, 10: 12_700, 100: 5_380, 1_000: 1_970, 5_000: 840, 15_000: 414}
        | {40_000: 190, 100_000: 72, 151_000: 40, 200_948: 20},
        popularity={1: 102_929, 10: 74_000, 100: 33_000, 1_000: 7_500, 4_500: 950}
        | {12_000: 105, 42_000: 6, 84_432: 1},
    ),
]
