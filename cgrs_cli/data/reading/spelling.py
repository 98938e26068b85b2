"""One spelling for an id or a title, whichever system saved it."""

import re
import unicodedata

NOT_IDS = {
    r"|NaN|nan|NULL|N/A|n/a|<NA>|\\N|#N/A|#[A-Z/0]+[!?]": "is missing. Mend or remove the row",
    r"\d(?:[.,]\d+)?E\+\d+": "was rounded by a spreadsheet. Save the ids as text",
    r"(?s:.*\n.*)": "runs over several lines. Look for a stray quote",
}
"""Patterns of what turns up in the place of an id, and what to say of each."""


def tidy(cell: str) -> str:
    """Text without padding, and with its accents composed."""
    return unicodedata.normalize("NFC", cell.replace("\ufeff", "").strip())


def tidy_id(cell: str) -> str:
    """An id stays text, but for the '.0' that pandas adds once a column has become floats.

    >>> tidy_id(" 007 "), tidy_id("12.0"), tidy_id("1.10")
    ('007', '12', '1.10')
    """
    if cell.isascii() and cell.isalnum():
        return cell
    cell = tidy(cell)
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdigit() else cell


def id_fault(role: str, text: str) -> str | None:
    """What is wrong with an id, if anything."""
    for pattern, fault in NOT_IDS.items():
        if re.fullmatch(pattern, text):
            return f"the {role} {text[:80]!r} {fault}" if text else f"the {role} {fault}"
    return None
