"""Charts as PDF and PNG, at the width of one column."""

import io
import math
import textwrap
from functools import cache
from typing import Any, NamedTuple

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import findfont, get_font
from matplotlib.lines import Line2D

from cgrs_cli.report.exhibits.chart import Chart, Series

# In inches. The margins are fixed, since a layout engine would draw each figure once more.
_WIDTH, _LEFT, _RIGHT, _BOTTOM, _PLOT, _LINE = 3.4, 0.58, 0.1, 0.42, 1.8, 0.135
_DPI = 250
_LEGEND_LETTERS = 54

# The lists' lengths share no factor, so looks stay distinct when each list has run out.
_COLOURS = [
    *("#0072b2", "#d55e00", "#009e73", "#777777", "#cc79a7", "#000000"),
    *("#e69f00", "#56b4e9", "#882255", "#999933", "#332288"),
]
_MARKERS = "os^xDPv*<>hXd"
_DASHES: list[Any] = ["-", (0, (4, 1.5)), (0, (5, 1.2, 1, 1.2)), (0, (2, 1))]
_SHADE_DASHES: list[Any] = [(0, (1, 1.2)), (0, (4, 1.5)), "-"]
_SHADE_FILLS = ["none", "left", "full"]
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


class Drawing(NamedTuple):
    pdf: bytes
    png: bytes


def draw(chart: Chart) -> Drawing:
    with matplotlib.style.context(["default", _STYLE]):
        figure, pdf, png = plot(chart), io.BytesIO(), io.BytesIO()
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        figure.savefig(png, format="png", dpi=_DPI)
    return Drawing(pdf.getvalue(), png.getvalue())


def plot(chart: Chart) -> Figure:
    labels = [textwrap.fill(_printable(s.label), _LEGEND_LETTERS - 8) for s in chart.series]
    columns = max(1, min(len(labels), _LEGEND_LETTERS // (max(map(len, labels)) + 7)))
    lines = math.ceil(len(labels) / columns) + sum(label.count("\n") for label in labels)
    x_label = textwrap.fill(_printable(chart.x_label), 46)
    bottom = _BOTTOM + _LINE * (x_label.count("\n") + bool(chart.stamp) * (len(x_label) > 12))
    height = bottom + _PLOT + _LINE * lines + 0.14

    figure = Figure(figsize=(_WIDTH, height))
    box = (_LEFT / _WIDTH, bottom / height, 1 - (_LEFT + _RIGHT) / _WIDTH, _PLOT / height)
    axes = figure.add_axes(box)
    # Where all points share one x, they stand side by side.
    lone = len(chart.ticks) == 1
    shifts = (np.arange(len(labels)) - (len(labels) - 1) / 2) / len(labels) * lone
    handles = [_plot_series(axes, *pair) for pair in zip(chart.series, shifts, strict=True)]
    _frame(axes, chart)
    axes.set(xlabel=x_label, ylabel=_printable(chart.y_label))
    figure.legend(
        handles,
        labels,
        loc="upper center",
        ncols=columns,
        frameon=False,
        borderaxespad=0.1,
        columnspacing=1.1,
        handlelength=2.4,
        handletextpad=0.4,
        labelspacing=0.3,
    )
    figure.text(0.01, 0.01, chart.stamp.replace(", ", ",\n" if len(x_label) <= 12 else ", "),
                size=6.5, style="italic", va="bottom")  # fmt: skip
    return figure


def _plot_series(axes: Axes, series: Series, shift: float) -> Line2D:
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
        linestyle=dashes if len(x) > 1 else "none",
        fillstyle=_SHADE_FILLS[shade - 1] if shade else "full",
        zorder=3 - look / 1000,
    )
    return line


def _frame(axes: Axes, chart: Chart) -> None:
    if chart.log_x:
        axes.set_xscale("log")
        axes.minorticks_off()
    if chart.diagonal:
        axes.axline((0, 0), slope=1, color="#444444", linewidth=0.6, zorder=1)
    if len(chart.ticks) == 1:
        (x,) = chart.ticks
        axes.set_xlim(x - 0.6, x + 0.6)
    if chart.ticks:
        ticks = _spaced(chart)
        axes.set_xticks(list(ticks), list(ticks.values()))
    else:
        axes.locator_params(axis="x", nbins=6)
    axes.locator_params(axis="y", nbins=6, steps=[1, 2, 5, 10])


def _spaced(chart: Chart) -> dict[float, str]:
    """The ticks whose labels have room: the axis is about 42 letters long."""
    scale = math.log if chart.log_x else float
    letter = (scale(max(chart.ticks)) - scale(min(chart.ticks))) / 42
    kept, taken = {}, -math.inf
    for x, text in sorted(chart.ticks.items()):
        label = _printable(text)
        reach = letter * (len(label) + 0.6) / 2
        if scale(x) - reach >= taken:
            kept[x], taken = label, scale(x) + reach
    return kept


def _printable(text: str) -> str:
    """A character that the font lacks is spelt as its code point, where it would be a blank box."""
    return "".join(s if ord(s) in _glyphs() else f"[U+{ord(s):04X}]" for s in text)


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(get_font(findfont("DejaVu Sans")).get_charmap())
