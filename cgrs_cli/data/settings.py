"""The `dataset` section of a config."""

from pydantic import PositiveInt

from cgrs_cli.settings import InputFile, Settings


class DatasetSettings(Settings):
    name: str | None = None
    path: InputFile | None = None
    test: InputFile | None = None
    min_rating: float | None = None
    min_user_items: PositiveInt = 1
    min_item_users: PositiveInt = 1
