"""The recommenders that a config can name, with their options. To add one, add a row to METHODS."""

import unicodedata
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import ConfigDict, Field, ValidatorFunctionWrapHandler, WrapValidator, field_validator

from cgrs_cli.errors import suggest
from cgrs_cli.settings import AnyCase, Count, Numeric, Settings, Share

Aggregate = Annotated[
    Literal[
        "average",
        "least-misery",
        "most-pleasure",
        "multiplicative",
        "borda",
        "at-least-one",
        "fairness",
        "gfar",
        "ep-fuzzda",
    ],
    AnyCase,
]


def _either(allowed: str) -> WrapValidator:
    """One message for a value that fits no side of a union."""

    def validate(given: Any, handler: ValidatorFunctionWrapHandler) -> Any:
        try:
            return handler(given)
        except ValueError:
            raise ValueError(f"should be {allowed}, not {given!r}") from None

    return WrapValidator(validate)


TopFactors = Annotated[Count | Literal["all"], AnyCase, _either("a positive whole number or 'all'")]
Penalty = Annotated[
    Annotated[float, Field(gt=0), Numeric] | Literal["auto"],
    AnyCase,
    _either("a positive number or 'auto'"),
]


class MethodSettings(Settings):
    name: str
    label: Annotated[str, Field(min_length=1, max_length=60)]

    @field_validator("label")
    @classmethod
    def _plain_text(cls, label: str) -> str:
        if label.lstrip()[:1] in "=+-@" or any(unicodedata.category(c) == "Cc" for c in label):
            raise ValueError(
                "should not begin with = + - or @, which spreadsheets read as a formula, "
                "nor hold control characters"
            )
        if label.lower() == "qrels":
            raise ValueError("'qrels' is the name of another exported file")
        return label

    @property
    def options(self) -> dict[str, Any]:
        """What the recommender's class is called with."""
        return self.model_dump(exclude={"name", "label", "aggregate"})

    @property
    def is_plugin(self) -> bool:
        return self.name not in METHODS

    @property
    def needs_times(self) -> bool:
        return self.name == "precedence" or (
            isinstance(self, GrsSettings) and self.statistics == "precedence"
        )


class GrsSettings(MethodSettings):
    statistics: Annotated[Literal["association", "precedence"], AnyCase] = "association"
    top_factors: TopFactors = 1
    virtual_user: Annotated[Literal["weighted", "threshold", "hybrid"], AnyCase] = "hybrid"
    min_weight: Annotated[float, Field(ge=0, le=1), Numeric] = 0.0
    drop_lightest: Annotated[float, Field(ge=0, lt=1), Numeric] = 0.1


class CgrsSettings(GrsSettings):
    probe_share: Share = 0.25


class MemberSettings(MethodSettings):
    """Of a recommender that scores each member."""

    aggregate: Aggregate = "average"


class MiningSettings(MemberSettings):
    top_factors: TopFactors = 1


class ItemKnnSettings(MemberSettings):
    neighbours: Count = 100
    shrink: Annotated[float, Field(ge=0), Numeric] = 500.0


class EaseSettings(MemberSettings):
    l2: Penalty = "auto"
    max_items: Count = 10_000


class BlendSettings(MemberSettings):
    aggregate: Aggregate = "at-least-one"
    max_items: Count = 10_000


class PluginSettings(MethodSettings):
    """Of `module:Class`. Any other key is an argument for the class."""

    model_config = ConfigDict(extra="allow")

    aggregate: Aggregate | None = None


class Method(NamedTuple):
    settings: type[MethodSettings]
    recommender: str
    """`module:Class`, within this package."""


METHODS = {
    "cgrs": Method(CgrsSettings, "paper.cgrs:Cgrs"),
    "grs": Method(GrsSettings, "paper.grs:Grs"),
    "popular": Method(MethodSettings, "baselines.popular:Popular"),
    "random": Method(MethodSettings, "baselines.popular:Random"),
    "association": Method(MiningSettings, "paper.mining:Association"),
    "precedence": Method(MiningSettings, "paper.mining:Precedence"),
    "item-knn": Method(ItemKnnSettings, "baselines.item_knn:ItemKnn"),
    "ease": Method(EaseSettings, "baselines.ease:Ease"),
    "blend": Method(BlendSettings, "blend.model:Blend"),
}
BEST_METHOD = "blend"


def read_method(given: Any) -> MethodSettings:
    """An entry of `methods`: a name, or a mapping with a name, an optional label, and options."""
    if isinstance(given, MethodSettings):
        return given
    entry = given if isinstance(given, dict) else {"name": given}
    name = entry.get("name")
    if not isinstance(name, str):
        raise ValueError("should be a method's name, or a mapping such as {name: ease, l2: 100}")
    if ":" in name:
        return PluginSettings.model_validate({"label": name[-60:], **entry})
    name = name.strip().lower()
    if name not in METHODS:
        raise ValueError(f"unknown method '{name}'; {suggest(name, METHODS)}")
    return METHODS[name].settings.model_validate({"label": name, **entry, "name": name})
