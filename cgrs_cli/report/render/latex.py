"""A table as LaTeX floats that need only booktabs, and fit a page.

Columns that do not fit side by side go on in a block below. Blocks that do not fit one above
another go on in a further float.
"""

import math
from collections.abc import Iterator, Sequence

from cgrs_cli.report.exhibits.table import DIFFERS, EXCEEDS, UNPROMISED, Cell, Table
from cgrs_cli.report.render.tex_text import escape, pieces, width

# Widths are in ems of \footnotesize, for the narrowest of the standard classes' pages.
_PAGE, _COLUMN, _GAP = 39.0, 26.0, 1.0
_HEADING, _LABEL = 8.0, 16.0
_LINES = 36
_MARKS = {
    "": "",
    DIFFERS: r"\rlap{$^\dagger$}",
    EXCEEDS: r"\rlap{$^\ddagger$}",
    UNPROMISED: r"\rlap{$^\S$}",
}


def render(table: Table) -> str:
    labels = min(_LABEL, max(map(width, [table.corner, *(label for label, _ in table.rows)])))
    widths = [
        _GAP + max(min(width(heading), _HEADING), *(_cell_width(r[c]) for _, r in table.rows))
        for c, heading in enumerate(table.columns)
    ]
    header = max(_lines(table.corner, _LABEL), *(_lines(c, _HEADING) for c in table.columns)) + 2
    heights = [_lines(label, _LABEL) for label, _ in table.rows]
    column_runs = _even_runs(widths, _PAGE - labels - _GAP)
    blocks = [(r, c) for c in column_runs for r in _even_runs(heights, _LINES - header)]
    floats = _runs([header + sum(heights[r] for r in rows) for rows, _ in blocks], _LINES)
    widest = labels + max(sum(widths[c] for c in columns) for columns in column_runs)
    environment = "table" if widest <= _COLUMN else "table*"

    lines = [r"% Needs \usepackage{booktabs}."]
    # Escapes keep a command's line breaks from ending the comment.
    lines += [f"% {source.trace.encode('unicode_escape').decode()}" for source in table.sources]
    for number, run in enumerate(floats):
        caption = f"(Continued.) {table.caption}" if number else table.caption
        label = "" if number else rf"\label{{tab:{table.name}}}"
        tabulars = ("\n".join(_tabular(table, *blocks[block])) for block in run)
        lines += [
            rf"\begin{{{environment}}}[tp]",
            rf"\caption{{{' '.join(map(_breakable, caption.split()))}}}{label}",
            r"\smallskip\centering\footnotesize\setlength{\tabcolsep}{0.5em}",
            "\n\\par\\medskip\n".join(tabulars),
            rf"\end{{{environment}}}",
        ]
    return "\n".join(lines) + "\n"


def _tabular(table: Table, rows: range, columns: range) -> Iterator[str]:
    def line(cells: list[str]) -> str:
        return " & ".join(cells) + r" \\"

    yield rf"\begin{{tabular}}{{l{'r' * len(columns)}}}"
    yield r"\toprule"
    headings = (_text(table.columns[c], _HEADING, "b", r"\raggedleft") for c in columns)
    yield line([_text(table.corner, _LABEL, "b", r"\raggedright"), *headings])
    yield r"\midrule"
    for label, cells in (table.rows[row] for row in rows):
        yield line(
            [_text(label, _LABEL, "t", r"\raggedright"), *(_cell(cells[c]) for c in columns)]
        )
    yield r"\bottomrule"
    yield r"\end{tabular}"


def _cell(cell: Cell) -> str:
    text = escape(cell.text.replace("-", "−"))
    if cell.best or cell.alarm:
        text = rf"\textbf{{{text}}}" if cell.best else rf"\underline{{{text}}}"
    margin = rf"{{\scriptsize$\,\pm${cell.margin}}}" if cell.margin else ""
    return text + margin + _MARKS[cell.mark]


def _cell_width(cell: Cell) -> float:
    return width(cell.text) + (1 + 0.85 * width(cell.margin) if cell.margin else 0)


def _text(text: str, limit: float, align: str, ragged: str) -> str:
    if width(text) <= limit:
        return escape(text)
    words = " ".join(_breakable(word, limit) for word in text.split())
    return rf"\parbox[{align}]{{{limit:g}em}}{{{ragged}\strut {words}\strut}}"


def _breakable(word: str, limit: float = _LABEL) -> str:
    """Let a word that is longer than a line break: after a sign, or failing that anywhere."""
    if width(word) <= limit:
        return escape(word)
    return (
        "".join(
            rf"{piece}\penalty{5000 if piece.isalnum() else 100}\hskip0pt plus1pt\relax "
            for piece in pieces(word)[:-1]
        )
        + pieces(word)[-1]
    )


def _lines(text: str, limit: float) -> int:
    return 1 if width(text) <= limit else math.ceil(1.2 * width(text) / limit)


def _runs(sizes: Sequence[float], room: float) -> list[range]:
    """Cut a sequence into the fewest runs that each fit the room.

    >>> _runs([3, 3, 3, 9], 7)
    [range(0, 2), range(2, 3), range(3, 4)]
    """
    starts = [0]
    for end in range(1, len(sizes)):
        if sum(sizes[starts[-1] : end + 1]) > room:
            starts.append(end)
    return list(map(range, starts, [*starts[1:], len(sizes)]))


def _even_runs(sizes: Sequence[float], room: float) -> list[range]:
    """As few runs as `_runs` makes, but of like length, so that no row or column is left alone."""
    runs = _runs(sizes, room)
    even = _runs(sizes, min(room, sum(sizes) / len(runs) + 0.99 * max(sizes)))
    return even if len(even) == len(runs) else runs
