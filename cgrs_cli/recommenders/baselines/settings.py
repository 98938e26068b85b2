"""The baselines as a config names them, with their options."""

from typing import Annotated

from pydantic import Field

from cgrs_cli.recommenders.options import MemberSettings, Method, MethodSettings, Penalty
from cgrs_cli.settings import Count, Numeric


class ItemKnnSettings(MemberSettings):
    neighbours: Count = 100
    shrink: Annotated[float, Field(ge=0), Numeric] = 500.0


class EaseSettings(MemberSettings):
    l2: Penalty = "auto"
    max_items: Count = 10_000


METHODS = {
    "popular": Method(MethodSettings, "baselines.popular:Popular"),
    "random": Method(MethodSettings, "baselines.popular:Random"),
    "item-knn": Method(ItemKnnSettings, "baselines.item_knn:ItemKnn"),
    "ease": Method(EaseSettings, "baselines.ease:Ease"),
}
