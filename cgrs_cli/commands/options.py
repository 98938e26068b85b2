"""Options that several commands take."""

import click

overrides = click.option(
    "--set",
    "overrides",
    multiple=True,
    metavar="KEY=VALUE",
    help="Set a dotted key of the config to a YAML value, as in groups.sizes=[2,4].",
)
