"""Finding the items that people mean, from ids or from titles as they type or export them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Sequence
from difflib import get_close_matches

import numpy as np

from cgrs_cli.console import log
from cgrs_cli.data.reading.spelling import TITLE_YEAR
from cgrs_cli.errors import UsageError

_SUGGESTIONS = 5
_SMALL_WORDS = {"the", "a", "an", "and"}
_ACCENTS = re.compile(r"[\u0300-\u036f'’]")
_WORD = re.compile(r"\w+")
_NUMBERING = re.compile(r"^(\d+[.)]\s+)+")
_BARE_YEAR = re.compile(r"(.+\w)\W+(\d{4})\W*")
_MOVED_ARTICLE = re.compile(r"^(.+), (\w{1,3})\s*$")
_SUBTITLE = re.compile(r": | [-\N{EN DASH}] ")


class Titles:
    """The items that some user has. `support` has shape (items,), and counts their users."""

    def __init__(
        self, item_ids: Sequence[str], titles: Sequence[str] | None, support: np.ndarray
    ) -> None:
        self.item_ids, self.titles = item_ids, titles or [""] * len(item_ids)
        by_popularity = np.argsort(-support, kind="stable")[: np.count_nonzero(support)].tolist()
        self.numbers = {item_ids[item]: item for item in by_popularity}
        self.folded = {item: _folded(self.titles[item]) for item in by_popularity}
        self.years = [int(year[1]) if (year := TITLE_YEAR.search(t)) else None for t in self.titles]
        self._by_name, self._by_part = _index(self.folded, _names), _index(self.folded, _parts)

    def typed(self, texts: Sequence[str]) -> dict[str, list[int]]:
        """The items that each text means: one, unless the data has the same title twice."""
        found, faults = {}, []
        for text in dict.fromkeys(texts):
            found[text] = fitting = self._fitting(text)
            if not fitting:
                near = self._near(_folded(text))
                hint = f"give titles or ids such as {self._list(list(self.folded)[:2])}"
                hint = f"did you mean {self._list(near)}?" if near else hint
                faults.append(f"{text[:80]!r} fits no item; {hint}")
            elif len({self.titles[item] or item for item in fitting}) > 1:
                faults.append(
                    f"{text[:80]!r} fits several items; choose from {self._list(fitting)}"
                )
        if faults:
            raise UsageError("\n".join(faults))
        return found

    def exported(self, title: str, year: int | None) -> tuple[list[int], list[int]]:
        """The items of this title and year, most popular first; and all that it may well be.

        Those include the items of a year before or after, since catalogues disagree on years.
        Where the year is known, either side may lack a subtitle or the name of the series. Without
        it, only the export may, and only if one item fits.
        """
        asked = _folded(title)
        named = _look_up(self._by_name, _names(asked))
        if not named and _NUMBERING.match(title):
            return self.exported(_NUMBERING.sub("", title), year)
        longer = _look_up(self._by_part, _names(asked))
        partly = _look_up(self._by_name, _parts(asked)) + longer
        if not named and year is None:
            if not longer and (dated := _BARE_YEAR.fullmatch(title)):
                return self.exported(dated[1], int(dated[2]))
            return longer if len(longer) == 1 else [], partly
        if year is not None and not any(self.years[item] in (year, None) for item in named):
            named += [item for item in partly if self.years[item] == year]
        gaps = {item: abs(year - (self.years[item] or year)) if year else 0 for item in named}
        return [item for item in gaps if not gaps[item]], [item for item in gaps if gaps[item] <= 1]

    def _fitting(self, text: str) -> list[int]:
        """`#` before an id tells it from a title like 1984."""
        if text[:1] == "#" and text[1:] in self.numbers and text not in self.numbers:
            return [self.numbers[text[1:]]]
        words = _words(_folded(text))
        named = self._by_name.get("".join(words), [])
        if not named and re.fullmatch(r"\d{4}", "".join(words[1:][-1:])):
            named = self._by_name.get("".join(words[:-1]), [])
            named = [item for item in named if self.years[item] == int(words[-1])]
        exact = [item for item in named if self.folded[item].partition(" (")[0] == _folded(text)]
        by_id = [self.numbers[text]] if text in self.numbers else []
        if by_id or named or not words:
            return list(dict.fromkeys(by_id + (exact or named)))
        likely = (item for item, title in self.folded.items() if words[0] in title)
        holding = [item for item in likely if set(words) <= set(_words(self.folded[item]))]
        if len(holding) == 1:
            log.warning("%r is taken to mean %s", text[:80], self._list(holding))
        return holding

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


def _index(titles: dict[int, str], keys_of: Callable[[str], list[str]]) -> dict[str, list[int]]:
    index = defaultdict(list)
    for item, title in titles.items():
        for key in keys_of(title):
            index[key].append(item)
    return index


def _look_up(index: dict[str, list[int]], keys: list[str]) -> list[int]:
    return [item for key in keys for item in index.get(key, ())]


def _folded(title: str) -> str:
    return _ACCENTS.sub("", unicodedata.normalize("NFKD", title)).casefold()


def _words(folded: str) -> list[str]:
    """Without articles, which catalogues move ("Lion King, The"), or "and", which may be &."""
    return [word for word in _WORD.findall(folded) if word not in _SMALL_WORDS]


def _key(folded: str) -> str:
    return "".join(_words(folded))


def _names(folded: str) -> list[str]:
    """The keys of a title without its year, and of its other names in brackets.

    >>> _names("boot, das (a.k.a. the boat) (1981)")
    ['bootdas', 'dasboot', 'boat']
    """
    parts = [part.removeprefix("a.k.a.") for part in re.split(r"[()]", TITLE_YEAR.sub("", folded))]
    spellings = [form for part in parts for form in (part, _MOVED_ARTICLE.sub(r"\2 \1", part))]
    return [key for key in dict.fromkeys(map(_key, spellings)) if key]


def _parts(folded: str) -> list[str]:
    """The keys of what stands before and after a colon or a dash."""
    parts = _SUBTITLE.split(folded.partition(" (")[0])
    return [*map(_key, parts)] if len(parts) > 1 else []
