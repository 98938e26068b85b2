"""The methods for groups with histories, as a config names them."""

from cgrs_cli.recommenders.options import Method

METHODS: dict[str, Method] = {}
