"""The datasets that have a name: GroupLens releases, benchmarks of groups and synthetic ones."""

from dataclasses import dataclass

from cgrs_cli.data.benchmarks import BENCHMARKS, Benchmark
from cgrs_cli.data.shapes import SHAPES, Synthetic
from cgrs_cli.errors import suggest

MOVIELENS_PAPER = (
    "F. Maxwell Harper and Joseph A. Konstan. 2015. The MovieLens Datasets: History and Context. "
    "ACM Transactions on Interactive Intelligent Systems 5, 4, Article 19. "
    "https://doi.org/10.1145/2827872"
)
PERSONALITY_PAPER = (
    "T. T. Nguyen, F. Maxwell Harper, L. Terveen et al. 2018. Information Systems Frontiers 20, "
    "1173. https://doi.org/10.1007/s10796-017-9782-y"
)


@dataclass(frozen=True)
class Release:
    """A GroupLens archive. Its files are found by base name, in whatever folder they lie."""

    name: str
    ratings: int
    sha256: str | None
    """Of the archive. None for a release that GroupLens replaces from time to time."""
    ratings_file: str = "ratings.csv"
    titles_file: str | None = "movies.csv"
    encoding: str = "utf-8"
    ratings_md5: str | None = None
    """Of the unpacked ratings file, where it is known."""
    folder: str | None = None
    """What the archive unpacks to, where that is not the release's name."""
    remote: str = "movielens/{name}.zip"
    redistributable: bool = False
    citation: str = MOVIELENS_PAPER
    rating_scale: tuple[float, float] = (0.5, 5)

    @property
    def url(self) -> str:
        return "https://files.grouplens.org/datasets/" + self.remote.format(name=self.name)

    @property
    def archive(self) -> str:
        return self.url.rpartition("/")[2]

    @property
    def files(self) -> list[str]:
        return [name for name in (self.titles_file, self.ratings_file) if name]

    @property
    def has_header(self) -> bool:
        return self.ratings_file.endswith(".csv")

    @property
    def terms(self) -> str:
        sharing = "may be shared on the same terms" if self.redistributable else "no redistribution"
        return f"research use with citation; no commercial use without permission; {sharing}"


Download = Release | Benchmark
Dataset = Download | Synthetic

_DATASETS: list[Dataset] = [
    Release(
        "ml-100k",
        100_000,
        "50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
        ratings_file="u.data",
        titles_file="u.item",
        encoding="latin-1",
        ratings_md5="6e47046882bad158b0efbb84cd5cb987",
        rating_scale=(1, 5),
    ),
    Release(
        "ml-1m",
        1_000_209,
        "a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
        ratings_file="ratings.dat",
        titles_file="movies.dat",
        encoding="latin-1",
        ratings_md5="a89aa3591bc97d6d4e0c89459ff39362",
        rating_scale=(1, 5),
    ),
    Release(
        "ml-10m",
        10_000_054,
        "813c411ccb6122564edfe752e7f80c4dcc5aa25fa94c93622f6877a7ba252862",
        ratings_file="ratings.dat",
        titles_file="movies.dat",
        folder="ml-10M100K",
    ),
    Release(
        "ml-20m", 20_000_263, "96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3"
    ),
    Release(
        "ml-25m", 25_000_095, "8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa"
    ),
    Release(
        "ml-32m",
        32_000_204,
        "e4a68655d7386b8f95f2f2424b2ff975dfdd15ffd59e0d864a14dca43e99d6ee",
        redistributable=True,
    ),
    Release("ml-latest-small", 100_836, None, redistributable=True),
    Release("ml-latest", 33_832_162, None, redistributable=True),
    Release(
        "personality-2018",
        1_028_751,
        "910f44919d8483143e1704cff880133f3fee227008792043e7dd6747cd1b6a01",
        titles_file=None,
        folder="personality-isf2018",
        remote="personality-isf2018/personality-isf2018.zip",
        citation=PERSONALITY_PAPER,
    ),
    *BENCHMARKS,
    *SHAPES,
]
CATALOGUE = {dataset.name: dataset for dataset in _DATASETS}


def find(name: str) -> Dataset:
    """The dataset of that name, in any case and with or without hyphens.

    >>> find("ML100k").name, find("demo").name
    ('ml-100k', 'synthetic-demo')
    """
    known = CATALOGUE | {"demo": CATALOGUE["synthetic-demo"]}
    for spelling, dataset in known.items():
        if _letters(spelling) == _letters(name):
            return dataset
    raise ValueError(f"unknown dataset '{name}'; {suggest(name, known)}")


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.lower()))
