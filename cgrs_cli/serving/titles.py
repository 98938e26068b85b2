"""Finding the item that a guest means, from its id or from its title as people type it."""

import re
import unicodedata
from collections.abc import Sequence
from difflib import get_close_matches

import numpy as np

from cgrs_cli.console import log
from cgrs_cli.errors import UsageError

_SUGGESTIONS = 5
_ARTICLES = {"the", "a", "an"}
_ACCENTS = re.compile(r"[\u0300-\u036f'’]")
_WORD = re.compile(r"\w+")


class Titles:
    """The items that some user has. `support` has shape (items,), and counts their users."""

    def __init__(
        self, item_ids: Sequence[str], titles: Sequence[str] | None, support: np.ndarray
    ) -> None:
        self.item_ids, self.titles = item_ids, titles or [""] * len(item_ids)
        by_popularity = np.argsort(-support, kind="stable")[: np.count_nonzero(support)].tolist()
        self.numbers = {item_ids[item]: item for item in by_popularity}
        self.folded = {item: _folded(self.titles[item]) for item in by_popularity}

    def find(self, text: str) -> int:
        """The item's number in the dataset. `#` before an id tells it from a title like 1984."""
        if text[:1] == "#" and text[1:] in self.numbers and text not in self.numbers:
            return self.numbers[text[1:]]
        asked = _folded(text)
        words = _words(asked)
        holding = self._holding(words) if words else []
        whole = [item for item in holding if _words(self.folded[item]) == words]
        named = whole or [item for item in holding if words in _names(self.folded[item])]
        by_id = [self.numbers[text]] if text in self.numbers else []
        fitting = list(dict.fromkeys(by_id + named)) or holding
        if len(fitting) == 1:
            if not by_id and not named:
                log.warning("%r is taken to mean %s", text[:80], self._list(fitting))
            return fitting[0]
        if fitting:
            raise UsageError(f"{text[:80]!r} fits several items; choose from {self._list(fitting)}")
        if near := self._near(asked):
            raise UsageError(f"{text[:80]!r} fits no item; did you mean {self._list(near)}?")
        raise UsageError(
            f"{text[:80]!r} fits no item; give titles or ids with ';' between them, such as "
            f"{self._list(list(self.folded)[:2])}"
        )

    def _holding(self, words: list[str]) -> list[int]:
        """The items whose titles have all of these words."""
        longest, wanted = max(words, key=len), set(words)
        likely = (item for item, title in self.folded.items() if longest in title)
        return [item for item in likely if wanted <= set(_WORD.findall(self.folded[item]))]

    def _near(self, asked: str) -> list[int]:
        if not asked:
            return []
        names = {title.partition(" (")[0]: item for item, title in reversed(self.folded.items())}
        begun = [item for item, title in self.folded.items() if asked in title]
        close = get_close_matches(asked[:100].partition(" (")[0], names, _SUGGESTIONS, 0.65)
        return list(dict.fromkeys([*begun, *(names[name] for name in close)]))

    def _list(self, items: list[int]) -> str:
        shown = [f"#{self.item_ids[item]} {self.titles[item]}".strip() for item in items]
        more = [f"{len(items) - _SUGGESTIONS:,} more"] * (len(items) > _SUGGESTIONS)
        return "; ".join(shown[:_SUGGESTIONS] + more)


def _folded(title: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", title)).casefold()


def _words(folded: str) -> list[str]:
    """Without articles, since catalogues move them: "Lion King, The"."""
    return [word for word in _WORD.findall(folded) if word not in _ARTICLES]


def _names(folded: str) -> list[list[str]]:
    """A title and its other names in brackets, each with and without its year.

    >>> _names("seven (se7en) (1995)")[:3]
    [['seven'], ['seven', '1995'], ['se7en']]
    """
    year = re.search(r"\((\d{4})\)\s*$", folded)
    parts = re.split(r"[()]", folded[: year.start()] if year else folded)
    names = [words for part in parts if (words := _words(part.removeprefix("a.k.a.")))]
    return [name + ending for name in names for ending in ([], [year[1]] if year else [])]
