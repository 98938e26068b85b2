"""Models from elsewhere as a config names them, with their options."""

from pydantic import ConfigDict

from cgrs_cli.recommenders.options import (
    Aggregate,
    BordaDepth,
    Method,
    MethodSettings,
)


class PluginSettings(MethodSettings):
    """Of `module:Class`. Any other key is an argument for the class."""

    model_config = ConfigDict(extra="allow")

    aggregate: Aggregate | None = None
    borda_depth: BordaDepth | None = None


METHODS: dict[str, Method] = {}
