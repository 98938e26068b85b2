"""One spelling for an id or a title, whichever system saved it."""

import re
import unicodedata

from cgrs_cli.csv_text import FORMULA

MISSING = r"|NaN|nan|NULL|N/A|n/a|<NA>|\\N|#N/A|#[A-Z/0]+[!?]"
NOT_IDS = {
    MISSING: "is missing",
    r"-?\d(?:[.,]\d+)?[eE]\+\d+": "was not saved as text, and so was rounded",
    r"(?s:.*\n.*)": "runs over several lines, as after a stray quote",
    r".*\t.*": "holds several values",
    r"[-=:+]{3,}": "is a ruled line",
}
"""Patterns of what turns up in the place of an id, and what to say of each."""
TOTALS = {"total", "totals", "subtotal", "grandtotal", "sum", "average"}
"""What a row of totals has in the place of an id."""
TITLE_YEAR = re.compile(r"\((\d{4})\)(?:\s*\([^\d()]*\))*\s*$")
"""The year that ends an item's title, but for words in brackets such as '(TV)'."""
_SAVETXT = re.compile(r"\d\.\d{18}e\+(0\d|1[0-4])")
has_digit = re.compile(r"\d").search


def tidy(cell: str) -> str:
    """Text without padding, and with its accents composed."""
    return unicodedata.normalize("NFC", cell.replace("\ufeff", "").strip())


def tidy_id(cell: str) -> str:
    """An id stays text, but for how pandas and NumPy write a whole number that became a float.

    >>> tidy_id(" 007 "), tidy_id("12.0"), tidy_id("1.10"), tidy_id(f"{12:.18e}")
    ('007', '12', '1.10', '12')
    """
    if cell.isascii() and cell.isalnum():
        return cell
    cell = tidy(cell)
    if cell.isdecimal():  # Such as the full-width digits of East Asian keyboards.
        return unicodedata.normalize("NFKC", cell)
    if _SAVETXT.fullmatch(cell) and float(cell).is_integer():
        return f"{float(cell):.0f}"
    if cell.startswith("'") and FORMULA.match(cell, 1):
        return cell[1:]  # Our own files put an apostrophe before an id that looks like a formula.
    return cell[:-2] if cell.endswith(".0") and cell[:-2].isdigit() else cell


def id_fault(role: str, text: str) -> str | None:
    """What is wrong with an id, if anything."""
    for pattern, fault in NOT_IDS.items():
        if re.fullmatch(pattern, text):
            return f"the {role} {text[:80]!r} {fault}" if text else f"the {role} {fault}"
    return None


def year_in(cell: str) -> int | None:
    """
    >>> year_in("1995.0"), year_in("01-Jan-1995"), year_in("unknown")
    (1995, 1995, None)
    """
    return int(found[0]) if (found := re.search(r"\b\d{4}\b", cell)) else None


def unbracketed(cell: str) -> str:
    """Without the brackets that Python writes around a list, a tuple or a set."""
    return cell[1:-1] if cell[:1] + cell[-1:] in ("()", "{}") else cell.strip("[]")


def listed_in(cell: str) -> list[str]:
    """The ids in a cell that holds a list. Spaces part them only if every word has a digit.

    >>> listed_in("['a', 'Apollo 13']"), listed_in("7 8;9")
    (['a', 'Apollo 13'], ['7', '8', '9'])
    """
    ids = []
    for part in re.split(r"[,;|\t]", unbracketed(cell)):
        words = [word.strip("'\"") for word in part.split()]
        ids += words if all(map(has_digit, words)) else [part.strip(" '\"")]
    return list(filter(None, ids))
