"""The methods for groups with histories, as a config names them."""

from cgrs_cli.recommenders.options import Method, MethodSettings, Penalty
from cgrs_cli.settings import Count


class GroupEaseSettings(MethodSettings):
    l2: Penalty = "auto"
    max_items: Count = 10_000


METHODS = {"group-ease": Method(GroupEaseSettings, "groups.ease:GroupEase")}
