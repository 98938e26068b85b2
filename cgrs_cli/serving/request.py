"""What is asked: for members by their ids, guests and files of groups; and among which items."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np

from cgrs_cli.console import log
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.errors import UsageError, suggest
from cgrs_cli.protocol.settings import MAX_GROUP_SIZE
from cgrs_cli.serving.guests import Guest, guest_of_export
from cgrs_cli.serving.titles import Titles

Names = Iterable[object] | str
"""Several ids or titles, or one text with marks between them."""
File = str | os.PathLike[str]
ManyGroups = File | Mapping[object, Names] | Iterable[Names]


class Member(NamedTuple):
    name: str
    user: int | None = None
    """Their number in the dataset. None for a guest, and for a member with no history."""
    guest: Guest = Guest()
    weight: float = 1.0


class Request(NamedTuple):
    """One group that asks for recommendations."""

    id: str | None
    members: list[Member]


class IdResolver:
    def __init__(self, data: Interactions, min_rating: float | None, likes_count: bool) -> None:
        self.likes_count = likes_count
        self.data, self.min_rating, self.removed = data, min_rating, set(data.removed_users)
        lengths = enumerate(zip(data.user_ids, np.diff(data.indptr).tolist(), strict=True))
        self.numbers = {name: user if length else None for user, (name, length) in lengths}

    def request(
        self,
        ids: Names,
        guests: Iterable[Names] = (),
        files: Iterable[File] | File = (),
        weights: Names = (),
        id: str | None = None,
    ) -> Request:
        """`weights` are those of the members, then the guests, and then the files."""
        names = _split(ids, ",")
        self._refuse_the_removed(names)
        if unknown := [name for name in names if name not in self.numbers]:
            raise UsageError(
                f"{self.data.description.name} has no user {', '.join(map(repr, unknown[:10]))}; "
                f"its ids look like {', '.join(map(repr, self.data.user_ids[:3]))}"
            )
        members = [Member(name, self.numbers[name]) for name in names]
        tastes = [_split(guest, ";") for guest in _several(guests)]
        if not all(tastes):
            raise UsageError("a guest needs at least one title or id, as in 'Toy Story; Aladdin'")
        found = self._titles.typed([text for own in tastes for text in own]) if tastes else {}
        for number, texts in enumerate(tastes, 1):
            label = "guest" if len(tastes) == 1 else f"guest {number}"
            items = tuple(sorted({found[text][0] for text in texts}))
            guest = Guest(items, barred=tuple(item for text in texts for item in found[text][1:]))
            members.append(Member(f"new {label}" if label in names else label, guest=guest))
        paths = [Path(file) for file in _several(files)]
        taken = [member.name for member in members] + [path.stem for path in paths]
        for path in paths:  # Every export of Letterboxd's is called ratings.csv.
            guest = guest_of_export(
                path, self._titles, self.data, self.min_rating, self.likes_count
            )
            members.append(
                Member(str(path) if taken.count(path.stem) > 1 else path.stem, None, guest)
            )
        return _checked(Request(id, _weighted(members, _split(weights, ","))))

    def requests(self, groups: ManyGroups) -> list[Request]:
        """From a groups file, from a mapping of ids to members, or from a list of members."""
        if not isinstance(groups, str | os.PathLike):
            listed = groups.items() if isinstance(groups, Mapping) else enumerate(groups, 1)
            return [self.request(members, id=str(id)) for id, members in listed]
        from cgrs_cli.data.groups.members import read_groups

        if not Path(groups).is_file():
            raise UsageError(f"there is no groups file {os.fspath(groups)}")
        file = read_groups(Path(groups), self.data.user_ids)
        log.info("%s", file.reading)
        everyone = {name for names in file.groups.values() for name in names}
        self._refuse_the_removed(everyone)
        if new := [name for name in everyone if self.numbers.get(name) is None]:
            log.warning("%s of its members, such as %r, have no history.", len(new), min(new))
        requests = []
        for id, names in file.groups.items():
            weighted = zip(
                names, file.weights[id] if file.weights else [1.0] * len(names), strict=True
            )
            members = [Member(name, self.numbers.get(name), weight=w) for name, w in weighted]
            requests.append(_checked(Request(id, members)))
        return requests

    def _refuse_the_removed(self, names: Iterable[str]) -> None:
        """What they rated is no longer known, so it could be offered to them."""
        if removed := sorted(self.removed.intersection(names)):
            raise UsageError(
                f"the dataset's filters removed {len(removed):,} of the members "
                f"({', '.join(map(repr, removed[:10]))}{', ...' * (len(removed) > 10)}), who could "
                "then be offered what they have rated. Leave them out, or lower "
                "dataset.min_user_items, min_item_users or min_rating"
            )

    def offered(
        self, categories: Names = (), years: Names | None = None, exclude: Names = ()
    ) -> np.ndarray | None:
        """Shape (items,): the item is in any of the categories, of those years, and not excluded.

        None where nothing is asked.
        """
        names, texts, masks = _split(categories, ";"), _split(exclude, ";"), []
        if names:
            known = {name.casefold() for own in self.data.categories or () for name in own}
            for name in names:
                if name.casefold() not in known:
                    hint = suggest(name, sorted(known)) if known else "its titles file gives none"
                    raise UsageError(f"the data has no category {name!r}; {hint}")
            wanted = {name.casefold() for name in names}
            masks.append(
                [bool(wanted & {*map(str.casefold, own)}) for own in self.data.categories or ()]
            )
        if years is not None:
            first, last = _span(years)
            if not any(self._titles.years):
                raise UsageError(
                    "the data has no years, which are read from titles like 'Up (2009)'"
                )
            masks.append([bool(year and first <= year <= last) for year in self._titles.years])
        if texts:
            excluded = {item for own in self._titles.typed(texts).values() for item in own}
            masks.append([item not in excluded for item in range(len(self.data.item_ids))])
        if masks and not np.all(masks, axis=0).any():
            raise UsageError("no item passes the filter; ask for other categories or years")
        return np.all(masks, axis=0) if masks else None

    @cached_property
    def _titles(self) -> Titles:
        data = self.data
        support = np.bincount(data.items, minlength=len(data.item_ids))
        return Titles(data.item_ids, data.titles, support)


def _checked(request: Request) -> Request:
    names = [member.name for member in request.members]
    if not 0 < len(names) <= MAX_GROUP_SIZE:
        raise UsageError(f"a group has from 1 to {MAX_GROUP_SIZE:,} members, not {len(names):,}")
    if len(set(names)) < len(names):
        raise UsageError(f"user {Counter(names).most_common(1)[0][0]!r} is named twice")
    return request


def _weighted(members: list[Member], texts: Sequence[str]) -> list[Member]:
    try:
        weights = [float(text) for text in texts] or [1.0] * len(members)
    except ValueError:
        weights = []
    if len(weights) != len(members) or not all(0 < weight < math.inf for weight in weights):
        names = ", ".join(member.name for member in members)
        raise UsageError(f"the weights should be a number above 0 for each of {names}, in order")
    return [member._replace(weight=w) for member, w in zip(members, weights, strict=True)]


def _span(years: Names) -> tuple[int, int]:
    """The first and the last year.

    >>> _span("1990-1999"), _span("-1970"), _span(1994), _span((1990, 1999))
    ((1990, 1999), (0, 1970), (1994, 1994), (1990, 1999))
    """
    text = "-".join(map(str, _several(years))).replace(" ", "")
    if re.fullmatch(r"\d{4}|\d{4}-|(\d{4})?-\d{4}", text):
        ends = text.split("-")
        return int(ends[0] or 0), int(ends[-1] or 9999)
    raise UsageError(f"the years should be like 1990-1999, 1990-, -1999 or 1994, not {text[:80]!r}")


def _several(given: object) -> list:
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str) else [given]


def _split(given: Names, mark: str) -> list[str]:
    parts = given.split(mark) if isinstance(given, str) else _several(given)
    return [text for part in parts if (text := str(part).strip())]
