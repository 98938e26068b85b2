"""The `dataset` section of a config."""

import codecs
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from cgrs_cli.data import catalogue
from cgrs_cli.errors import suggest
from cgrs_cli.settings import AnyCase, Count, InputFile, InputPath, Numeric, Settings

ROLES = ("user", "item", "rating", "time")
TITLE_ROLES = ("item", "title", "category", "year")
MICROSECONDS = {"seconds": 1e6, "milliseconds": 1e3, "microseconds": 1.0, "nanoseconds": 1e-3}
"""In each unit that a numeric time may have."""
_NUMERIC_TIMES = (*MICROSECONDS, "days", "order")

Columns = dict[str, str | int | None]
"""For each role, its column's name or number (from 1), or None to leave it unread."""

_ROLE_SPELLINGS = {"timestamp": "time", "date": "time", "user_id": "user", "item_id": "item"}
_ROLE_SPELLINGS |= dict.fromkeys(("categories", "genre", "genres"), "category")
_SEPARATOR_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}
_FOR_ANY_DATASET = {"name", "min_rating", "min_user_items", "min_item_users"}


def _columns_of(roles: tuple[str, ...]) -> BeforeValidator:
    """Take a mapping from roles to columns, or the roles listed in the order of the columns."""

    def role_of(word: Any) -> str:
        role = str(word).strip().lower()
        role = _ROLE_SPELLINGS.get(role, role)
        if role not in roles:
            raise ValueError(f"'{word}' is not what a column can hold; {suggest(role, roles)}")
        return role

    def as_mapping(given: Any) -> Columns:
        if isinstance(given, str):
            given = [word.strip() for word in given.split(",")]
        if isinstance(given, list | tuple):
            unlisted: Columns = dict.fromkeys(roles)
            pairs = [(word, at) for at, word in enumerate(given, 1) if word not in (None, "skip")]
        elif isinstance(given, dict):
            unlisted, pairs = {}, list(given.items())
        else:
            raise ValueError(f"should be a list such as [{', '.join(roles)}], or a mapping")
        named = {role_of(word): column for word, column in pairs}
        if len(named) < len(pairs):
            raise ValueError("names the same thing twice")
        columns = unlisted | named
        for role, column in columns.items():
            if column is None and role in roles[:2]:
                raise ValueError(f"needs a column for the {role}")
            if not (isinstance(column, str | None) or (type(column) is int and column >= 1)):
                raise ValueError(f"{role} should be a column's name, or its number from 1")
        if len(used := list(filter(None, columns.values()))) > len(set(used)):
            raise ValueError("gives one column two uses")
        return columns

    return BeforeValidator(as_mapping)


def _separator(given: str) -> str:
    separator = _SEPARATOR_NAMES.get(given.lower(), given)
    if not separator or any(mark.isalnum() or mark in '"\r\n' for mark in separator):
        raise ValueError(f"should be marks such as '::', or one of {', '.join(_SEPARATOR_NAMES)}")
    return separator


def _encoding(given: str) -> str:
    try:
        "a".encode(given)
    except (LookupError, ValueError):
        raise ValueError(f"unknown encoding '{given}'; try utf-8, cp1252 or utf-16") from None
    return codecs.lookup(given).name


def _time_format(given: str) -> str:
    if "%" in given:
        return given
    if given.lower() not in _NUMERIC_TIMES:
        raise ValueError(f"should be a pattern like '%d/%m/%Y', or {', '.join(_NUMERIC_TIMES)}")
    return given.lower()


def _existing(path: Path) -> Path:
    with suppress(OSError):  # Such as a name that is too long.
        if path.is_file() or path.is_dir():
            return path
    raise ValueError(f"there is no file {path} (paths are relative to the config file)")


_FileOrFolder = Annotated[InputPath, AfterValidator(_existing)]


class DatasetSettings(Settings):
    """A dataset from the catalogue (`name`) or a user's file (`path`), and the filters on it."""

    name: Annotated[str, Field(min_length=1)] | None = None
    path: _FileOrFolder | None = None
    test: _FileOrFolder | None = None
    titles: InputFile | None = None
    columns: Annotated[Columns, _columns_of(ROLES)] | None = None
    title_columns: Annotated[Columns, _columns_of(TITLE_ROLES)] | None = None
    layout: Annotated[Literal["table", "lists"], AnyCase] | None = None
    separator: Annotated[str, AfterValidator(_separator)] | None = None
    encoding: Annotated[str, AfterValidator(_encoding)] = "utf-8"
    titles_encoding: Annotated[str, AfterValidator(_encoding)] | None = None
    header: bool | None = None
    skip_lines: Annotated[int, Field(ge=0), Numeric] = 0
    quotes: bool | Literal["multiline"] = True
    time_format: Annotated[str, AfterValidator(_time_format)] | None = None
    bad_rows: Annotated[Literal["refuse", "drop"], AnyCase] = "refuse"
    min_rating: Annotated[float, Numeric] | None = None
    min_user_items: Count = 1
    min_item_users: Count = 1

    @model_validator(mode="before")
    @classmethod
    def _take_a_bare_name(cls, given: Any) -> Any:
        return {"name": given} if isinstance(given, str) else given

    @model_validator(mode="after")
    def _check_the_source(self) -> Self:
        if self.path is not None:
            if self.test is not None and self.test.samefile(self.path):
                raise ValueError("'test' is the same file as 'path'")
            if self.layout == "lists" and self.columns:
                raise ValueError("'layout: lists' has no columns, so 'columns' has no effect")
            for key in ("titles_encoding", "title_columns"):
                if getattr(self, key) and not self.titles:
                    raise ValueError(f"'{key}' needs 'titles' as well")
            return self
        if self.name is None:
            raise ValueError("needs a 'name', such as ml-100k, or the 'path' of a ratings file")
        if "." in self.name or "/" in self.name:
            raise ValueError(f"'{self.name}' looks like a file: give it as 'path', not as 'name'")
        catalogue.find(self.name)
        for key, field in type(self).model_fields.items():
            if key not in _FOR_ANY_DATASET and getattr(self, key) != field.default:
                raise ValueError(f"'{key}' is for your own files, and needs 'path'")
        return self

    def __hash__(self) -> int:
        """Settings serve as keys, which the mappings of columns would otherwise prevent."""
        return hash((self.name, self.path, self.min_rating))

    @property
    def label(self) -> str:
        """The name that results show."""
        if self.path is None:
            return catalogue.find(str(self.name)).name
        return self.name or self.path.name.lstrip(".").partition(".")[0]
