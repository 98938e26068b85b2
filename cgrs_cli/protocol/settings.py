"""The `split` and `groups` sections of a config."""

from typing import Annotated, Literal

from pydantic import Field

from cgrs_cli.settings import AnyCase, Count, Distinct, InputFile, Settings, Share, Sorted

MAX_GROUPS = 100_000
MAX_GROUP_SIZE = 1_000

Kind = Annotated[Literal["random", "similar", "divergent", "outlier"], AnyCase]
Relevance = Annotated[Literal["any", "majority", "all"], AnyCase]


class SplitSettings(Settings):
    kind: Annotated[Literal["random", "temporal", "global-time"], AnyCase] = "random"
    train: Share = 0.6
    validation: Share | None = None


class GroupSettings(Settings):
    kinds: Distinct[Kind] = ("random",)
    sizes: Sorted[Annotated[Count, Field(le=MAX_GROUP_SIZE)]] = (2, 3, 4, 5, 6, 7, 8, 9, 10)
    count: Annotated[Count, Field(le=MAX_GROUPS)] = 500
    file: InputFile | None = None
