"""The `guarantees` and `calibration` keys of a config."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from cgrs_cli.protocol.settings import Kind
from cgrs_cli.settings import AnyCase, Count, Listed, Settings, Share

MAX_LENGTH = 1_000

GuaranteeName = Annotated[Literal["coverage", "member-coverage", "hit", "precision"], AnyCase]
_Stratum = Annotated[Literal["popularity", "activity", "size"], AnyCase]
_Strata = Annotated[Listed[_Stratum], AfterValidator(lambda given: tuple(sorted(set(given))))]


class CalibrationSettings(Settings):
    by: _Strata | None = None
    """None stands for `size` where groups are listed, and otherwise for no strata."""
    delta: Share | None = None
    max_length: Annotated[Count, Field(le=MAX_LENGTH)] = 50
    overlap: Annotated[Literal["allowed", "none"], AnyCase] = "allowed"
    kind: Kind | None = None
