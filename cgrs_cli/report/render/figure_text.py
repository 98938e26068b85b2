"""Any text, made to fit a figure and its font."""

import textwrap
from functools import cache

from matplotlib.font_manager import FontProperties, findfont, get_font
from matplotlib.textpath import text_to_path

_FONT = "DejaVu Sans"  # The default, which comes with matplotlib.


def printable(text: str) -> str:
    """A character that the font lacks is spelt as its code point, where it would be a blank box.

    >>> printable("λ 推")
    'λ [U+63A8]'
    """
    return "".join(sign if ord(sign) in _glyphs() else f"[U+{ord(sign):04X}]" for sign in text)


def wrapped(text: str, room: float, points: float) -> str:
    """Printable, in lines of at most `room` inches."""
    text = printable(text)
    breaks = (textwrap.fill(text, letters) for letters in range(len(text), 0, -1))
    return next((lines for lines in breaks if width(lines, points) <= room), text)


@cache
def width(text: str, points: float) -> float:
    """Of the longest line, in inches."""
    font = FontProperties(family=[_FONT], size=points)
    measure = text_to_path.get_text_width_height_descent
    return max(measure(line, font, ismath=False)[0] for line in text.split("\n")) / 72


@cache
def _glyphs() -> frozenset[int]:
    return frozenset(get_font(findfont(_FONT)).get_charmap())
