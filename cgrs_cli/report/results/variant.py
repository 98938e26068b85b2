"""One entry of a manifest's `variants`: a config, its data, and the protocol that they make."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

# The keys of a protocol whose values are hashes.
CHECKSUMS = ("dataset.checksum", "ratings.checksum", "groups.file")


class _Part(BaseModel):
    model_config = ConfigDict(extra="allow", defer_build=True)


class Data(_Part):
    name: str
    synthetic: bool
    users: int
    items: int
    ratings: int
    density: float
    checksum: str
    ratings_checksum: str | None = None
    source_sha256: str | None = None
    citation: str | None = None
    reading: str | None = None
    dropped: dict[str, int] = {}

    @property
    def title(self) -> str:
        unlabelled = self.synthetic and "synthetic" not in self.name
        return f"{self.name} (synthetic)" if unlabelled else self.name


class MethodEntry(_Part):
    name: str
    label: str


class _Groups(_Part):
    sizes: list[int]
    count: int
    file: str | None = None


class _Ratings(_Part):
    like: float | None = None
    dislike: float | None = None
    gain: str = "binary"


class _Calibration(_Part):
    delta: float | None = None
    max_length: int = 50
    overlap: str = "allowed"
    kind: str | None = None


class Config(_Part):
    """Here and in `Variant`, a default is what held in format 1, which lacks the key."""

    seed: int
    dataset: dict[str, Any]
    split: dict[str, Any]
    relevance: str
    repeats: int
    groups: _Groups
    methods: list[MethodEntry] = Field(min_length=1)
    cutoffs: list[int]
    epsilons: list[float]
    guarantees: list[str] = ["coverage"]
    ratings: _Ratings = Field(default_factory=_Ratings)
    calibration: _Calibration = Field(default_factory=_Calibration)


class Variant(_Part):
    name: str
    values: dict[str, Any]
    config: Config
    data: Data
    groups_checksum: str | None = None
    own_histories: bool = False
    audit: dict[str, int] = {}
    candidates: str = "unseen"
    calibrated_by: list[str] = []
    test_file: bool = False
    one_split: bool = False
    """However many repeats there are, they have the same training and test data."""

    @model_validator(mode="after")
    def _work_out_what_format_1_lacks(self) -> Self:
        if "one_split" not in self.model_fields_set:
            split, self.test_file = self.config.split, bool(self.config.dataset.get("test"))
            given = self.test_file and split.get("validation") is None
            self.one_split = given or split.get("kind") == "global-time"
        return self

    @property
    def listed(self) -> bool:
        """The groups come from a file or a benchmark, and are not drawn."""
        return self.groups_checksum is not None

    @property
    def by_repeat(self) -> bool:
        """Whether the unit of intervals and tests is a repeat, and not a group.

        Repeats that test the same groups on the same items are no new evidence about a ranking.
        """
        return self.config.repeats > 1 and not (self.listed and self.one_split)

    @property
    def protocol(self) -> dict[str, Any]:
        """All that settles the groups, their test items and their sets, by the config's keys.

        A setting that has no effect, or that goes without saying, is None.
        """
        config, calibration = self.config, self.config.calibration
        capped = "precision" in config.guarantees
        ratings = config.ratings
        by_rating = (ratings.like, ratings.dislike, ratings.gain) != (None, None, "binary")
        of_ratings = self.data.ratings_checksum if by_rating else None
        return {
            "dataset.checksum": self.data.checksum,
            "ratings.checksum": of_ratings,
            "seed": config.seed,
            **self._split,
            "ratings.like": config.ratings.like,
            "ratings.dislike": config.ratings.dislike,
            "ratings.gain": _unless(config.ratings.gain, "binary"),
            "relevance": None if self.own_histories else config.relevance,
            "candidates": _unless(self.candidates, "unseen"),
            "groups.file": self.groups_checksum,
            "groups.count": None if self.listed else config.groups.count,
            "calibration.by": self.calibrated_by or None,
            "calibration.delta": calibration.delta,
            "calibration.max_length": _unless(calibration.max_length, 50) if capped else None,
            "calibration.overlap": _unless(calibration.overlap, "allowed"),
            "calibration.kind": calibration.kind,
            "repeats": config.repeats,
        }

    @property
    def _split(self) -> dict[str, Any]:
        """Beside a test file, `split.kind` says only how validation data is held out."""
        split = self.config.split
        kind, validation = split.get("kind"), split.get("validation")
        return {
            "split": "test file" if self.test_file else None,
            "split.kind": None if self.test_file and validation is None else kind,
            "split.train": None
            if self.test_file or kind == "leave-one-out"
            else split.get("train"),
            "split.validation": validation,
            "split.step": split.get("step"),
        }

    @property
    def filters(self) -> dict[str, Any]:
        """The settings that tell two preparations of one dataset apart."""
        settings = self.config.dataset.items()
        return {f"dataset.{key}": value for key, value in settings if key.startswith("min_")}


def _unless(value: Any, usual: Any) -> Any:
    return None if value == usual else value
