"""Rows that cannot be read. All are counted, and then they are refused or dropped."""

from collections.abc import Callable

import numpy as np

from cgrs_cli.data.reading.columns import Wanted
from cgrs_cli.data.reading.table import Fault, Table


class BadRows:
    """The readers of a table's columns mark the bad rows here, and carry on."""

    def __init__(self, table: Table, wanted: Wanted) -> None:
        self.table, self.wanted = table, wanted
        self.mask = np.zeros(len(table), bool)
        self._faults = [table.first_misfit] if table.first_misfit else []

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.mask)) + self.table.misfits

    def mark(self, rows: np.ndarray, problem: Callable[[int], str], fix: str = "") -> None:
        """`rows` is a mask, and `problem` says what is wrong with one of its rows."""
        if (new := rows & ~self.mask).any():
            first = int(new.argmax())
            self._faults.append(Fault(self.table.line_of(first), problem(first), fix))
            self.mask |= new

    def unread(self, role: str) -> str:
        """The advice to do without the rating or the time, in a form that keeps the other roles."""
        if self.wanted.setting is None:
            return f"remove the {role} column"
        if self.table.header and not self.wanted.given:
            columns = f"{{{role}: null}}"
        else:
            columns = as_list({r: at for r, at in self.table.places.items() if r != role})
        return f"leave the {role}s unread with {self.wanted.setting}: {columns}"

    def refuse_unless(self, may_drop: bool) -> None:
        """Where most rows are bad, the file was misread, and the rest cannot be trusted either."""
        count, total = self.count, len(self.table) + self.table.misfits
        if not count or (may_drop and 2 * count <= total):
            return
        line, problem, fix = min(self._faults)
        if 2 * count > total:
            tally, fixes = (
                f"Most rows are bad ({count:,} of {total:,} read)",
                ["mend the file", fix],
            )
        else:
            verb, them = ("is", "it") if count == 1 else ("are", "them")
            tally = f"{count:,} of {total:,} rows {verb} bad"
            fixes = [f"mend {them}", f"leave {them} out with dataset.bad_rows: drop", fix]
        raise self.table.error(line, f"{problem}. {tally}: {', or '.join(filter(None, fixes))}")


def as_list(places: dict[str, int]) -> str:
    """The value of `dataset.columns` that gives these places.

    >>> as_list({"item": 2, "user": 0})
    '[user, skip, item]'
    """
    roles = {at: role for role, at in places.items()}
    return f"[{', '.join(roles.get(at, 'skip') for at in range(max(roles) + 1))}]"
