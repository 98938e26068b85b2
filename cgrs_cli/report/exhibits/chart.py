"""A line chart, ready to be drawn."""

from dataclasses import dataclass, field

from cgrs_cli.report.exhibits.source import Source


@dataclass(frozen=True)
class Series:
    label: str
    look: int
    x: list[float]
    y: list[float]
    margins: list[float]
    shade: int = 0
    """Tells apart the lines of one method: 0 is its usual look."""
    alarms: list[bool] = field(default_factory=list)
    """Which points are ringed."""
    x_margins: list[float] = field(default_factory=list)


@dataclass(frozen=True)
class Chart:
    name: str
    caption: str
    x_label: str
    y_label: str
    series: list[Series]
    stamp: str
    """What must stay with the picture wherever it is pasted."""
    ticks: dict[float, str] = field(default_factory=dict)
    named_x: bool = False
    """The ticks are names, so none may be left out."""
    log_x: bool = False
    log_y: bool = False
    level: float | None = None
    """The height of a line to judge the series by."""
    dodged: bool = False
    """The series stand slightly apart along x, so that their intervals do not hide one another."""
    joined: bool = True
    sources: tuple[Source, ...] = ()
