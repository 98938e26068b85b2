"""The page, the Markdown file and the summary for the terminal."""

import base64
import re
import textwrap
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from cgrs_cli.report.contents import Report
from cgrs_cli.report.verdicts.verdict import Outcome, Verdict

# The terminal gets a tally where there are more studies than this.
_MOST_LISTED = 3


def page(report: Report, pngs: Mapping[str, bytes]) -> str:
    images = {name: base64.b64encode(png).decode() for name, png in pngs.items()}
    return _render("index.html", report, {"autoescape": True}, images=images)


def markdown(report: Report) -> str:
    return _render("report.md", report, {"finalize": _markdown_text})


def summary(report: Report) -> Iterator[str]:
    if len(report.studies) <= _MOST_LISTED:
        for section in report.studies:
            yield section.title
            for v in section.verdicts:
                words = v.scope if v.outcome == Outcome.FINDING else f"{v.outcome} {v.scope}"
                yield f"  {v.claim}: {words}".rstrip() + _flag([v])
    else:
        yield f"{len(report.studies)} studies of {report.title}"
        for claim, by_outcome in report.tally.items():
            counts = ", ".join(f"{each} in {len(found)}" for each, found in by_outcome.items())
            verdicts = (verdict for found in by_outcome.values() for _, verdict in found)
            yield f"  {claim}: {counts}{_flag(verdicts)}"
    for section in report.sweeps:
        yield section.title
        yield from (f"  {remark}" for remark in section.remarks)
    yield from report.caveats


def _flag(verdicts: Iterable[Verdict]) -> str:
    return " (provisional)" if any(verdict.provisional for verdict in verdicts) else ""


def _render(template: str, report: Report, escaping: dict[str, Any], **values: Any) -> str:
    environment = Environment(
        loader=PackageLoader(__package__),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        **escaping,
    )
    environment.filters.update(code_block=_code_block, markdown=_Markdown)
    return environment.get_template(template).render(report=report, **values)


class _Markdown(str):
    """Text that is Markdown already."""


def _code_block(text: str) -> _Markdown:
    return _Markdown(textwrap.indent(text.rstrip(), "    "))


def _markdown_text(value: object) -> str:
    r"""
    >>> print(_markdown_text("1. a|b <i> top_factors _x_"))
    1\. a\|b \<i> top_factors \_x\_
    """
    if isinstance(value, _Markdown):
        return value
    text = " ".join(str(value).split())
    text = re.sub(r"[\\`*\[\]<|&~$#]|(?<![^\W_])_|_(?![^\W_])|:(?=//)", r"\\\g<0>", text)
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=>|[-+] ))", r"\1\\", text)
