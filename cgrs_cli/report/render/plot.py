"""A chart as a matplotlib figure, at the width of one column."""

import math
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator

from cgrs_cli.report.exhibits.chart import Chart, Series
from cgrs_cli.report.render.figure_text import printable, width, wrapped

# In inches. The margins are fixed, since a layout engine would draw each figure once more.
_WIDTH, _LEFT, _RIGHT, _BOTTOM, _PLOT, _LINE = 3.4, 0.62, 0.1, 0.42, 1.8, 0.135
_AXIS, _LEGEND, _KEY = _WIDTH - _LEFT - _RIGHT, _WIDTH - 0.05, 0.39
_SLANTED: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"}

# The lists' lengths share no factor, so looks stay distinct when each list has run out.
_COLOURS = [
    *("#0072b2", "#d55e00", "#009e73", "#777777", "#cc79a7", "#000000"),
    *("#e69f00", "#56b4e9", "#882255", "#999933", "#332288"),
]
_MARKERS = "os^xDPv*<>hXd"
_DASHES: list[Any] = ["-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (2, 1))]
_SHADE_DASHES: list[Any] = [(0, (1, 1.2)), (0, (4, 1.5)), "-"]
_SHADE_FILLS = ["none", "none", "full"]
_ALARM = "#c00000"

_STYLE = {
    "font.size": 8,
    "legend.fontsize": 7,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.linewidth": 0.6,
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e4e4e4",
    "grid.linewidth": 0.5,
    "lines.linewidth": 1.1,
    "lines.markersize": 3.8,
    "lines.markeredgewidth": 0.8,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
}


def styled() -> Any:
    """Our style alone, whatever the user's matplotlibrc says."""
    return matplotlib.style.context(["default", _STYLE])


@styled()
def plot(chart: Chart) -> Figure:
    labels = [wrapped(series.label, _LEGEND - _KEY, 7) for series in chart.series]
    columns, lines = _legend_shape(labels)
    x_label = wrapped(chart.x_label, _AXIS, 8)
    y_label = wrapped(chart.y_label, _PLOT + 0.2, 8)
    left = _LEFT + _LINE * y_label.count("\n")
    ticks, slant = _ticks(chart)
    bottom = _BOTTOM + slant + _LINE * (x_label.count("\n") + bool(chart.stamp))
    height = bottom + _PLOT + _LINE * lines + 0.14

    figure = Figure(figsize=(_WIDTH, height))
    box = (left / _WIDTH, bottom / height, (_WIDTH - left - _RIGHT) / _WIDTH, _PLOT / height)
    axes = figure.add_axes(box)
    shifts = (np.arange(len(labels)) - (len(labels) - 1) / 2) / len(labels) * _dodge(chart)
    handles = [
        _plot_series(axes, series, shift, chart.joined)
        for series, shift in zip(chart.series, shifts, strict=True)
    ]
    _frame(axes, chart, ticks, slant > 0)
    axes.set(xlabel=x_label, ylabel=y_label)
    legend = figure.legend(
        handles,
        ["label"] * len(labels),  # Before 3.10, matplotlib hides a label that starts with _.
        loc="upper center",
        ncols=columns,
        frameon=False,
        borderaxespad=0.1,
        columnspacing=1.1,
        handlelength=2.4,
        handletextpad=0.4,
        labelspacing=0.3,
    )
    for text, label in zip(legend.get_texts(), labels, strict=True):
        text.set_text(label)
    figure.text(0.01, 0.01, chart.stamp, size=6.5, style="italic", va="bottom")
    return figure


def _dodge(chart: Chart) -> float:
    """The room along x in which the series stand side by side."""
    if len(chart.ticks) == 1:
        return 1
    gaps = np.diff(sorted({x for series in chart.series for x in series.x}))
    return 0.6 * gaps.min() if chart.dodged and len(gaps) else 0


def _plot_series(axes: Axes, series: Series, shift: float, joined: bool) -> Line2D:
    x, y, margins = np.array(series.x) + shift, np.array(series.y), np.array(series.margins)
    colour, look, shade = _COLOURS[series.look % len(_COLOURS)], series.look, series.shade
    axes.vlines(x, y - margins, y + margins, colour, linewidth=0.6)
    if series.x_margins:
        axes.hlines(y, x - series.x_margins, x + series.x_margins, colour, linewidth=0.6)
    if any(series.alarms):
        ringed = np.array(series.alarms)
        axes.plot(x[ringed], y[ringed], "o", color=_ALARM, markersize=9, fillstyle="none")
    dashes = _SHADE_DASHES[shade - 1] if shade else _DASHES[look % len(_DASHES)]
    (line,) = axes.plot(
        x,
        y,
        color=colour,
        marker=_MARKERS[look % len(_MARKERS)],
        linestyle=dashes if joined and len(x) > 1 else "none",
        fillstyle=_SHADE_FILLS[shade - 1] if shade else "full",
        zorder=3 - look / 1000,
    )
    return line


def _frame(axes: Axes, chart: Chart, ticks: dict[float, str], slanted: bool) -> None:
    if chart.log_x:
        axes.set_xscale("log")
        axes.minorticks_off()
    if chart.named_x:
        axes.set_xmargin(0.12)
    if chart.level is not None:
        axes.axhline(chart.level, color="#444444", linewidth=0.6, zorder=1)
    if len(chart.ticks) == 1:
        (x,) = chart.ticks
        axes.set_xlim(x - 0.6, x + 0.6)
    if chart.ticks:
        axes.set_xticks(list(ticks), list(ticks.values()), **(_SLANTED if slanted else {}))
    else:
        axes.locator_params(axis="x", nbins=6)
    if chart.log_y:
        axes.set_yscale("log")
        axes.minorticks_off()
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}")
    else:
        axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])


def _legend_shape(labels: list[str]) -> tuple[int, int]:
    """The most columns that fit, and the lines of the longest. Legends fill column by column."""
    for count in range(len(labels), 0, -1):
        columns = np.array_split(np.array(labels), count)
        if sum(_KEY + max(width(label, 7) for label in column) for column in columns) <= _LEGEND:
            break
    return count, max(sum(label.count("\n") + 1 for label in column) for column in columns)


def _ticks(chart: Chart) -> tuple[dict[float, str], float]:
    """Crowded numbers thin out, and crowded names slant: the labels, and the height added."""
    if not chart.ticks:
        return {}, 0
    labels = {x: printable(text) for x, text in sorted(chart.ticks.items())}
    scale = math.log if chart.log_x else float
    inch = (scale(max(labels)) - scale(min(labels))) / ((0.8 if chart.named_x else 0.9) * _AXIS)
    kept, taken = {}, -math.inf
    for x, label in labels.items():
        reach = inch * (width(label, 7) + 0.04) / 2
        if scale(x) - reach >= taken:
            kept[x], taken = label, scale(x) + reach
    longest = max(width(label, 7) for label in labels.values())
    if chart.named_x and (kept != labels or longest > 0.7):
        return labels, longest * math.sin(math.radians(_SLANTED["rotation"]))
    return kept, 0
