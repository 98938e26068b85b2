"""What a job hands back, as arrays and plain values that can be stored or sent."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from cgrs_cli.archives import Archive
from cgrs_cli.compute.rows import Rows
from cgrs_cli.evaluation.evaluate import Measured
from cgrs_cli.protocol.cases import Halves

NO_LIST = (
    "At some ε, calibration could not back the promise of precision, so some groups get no list: "
    "see `answered` in guarantees.csv."
)


class Roster(NamedTuple):
    """Who is in the groups of one kind and size."""

    ids: list[str]
    members: Rows
    """Row `c` holds the user numbers of case `c`."""
    half_of: np.ndarray
    redraws: int
    notes: list[str]

    @classmethod
    def of(cls, halves: Halves) -> "Roster":
        members = halves.cases.queries.members
        return cls(halves.ids, members, halves.half_of, halves.redraws, list(halves.notes))

    @classmethod
    def from_archive(cls, archive: Archive) -> "Roster":
        indptr, members, half_of = archive.arrays.values()
        return cls(members=Rows(indptr, members), half_of=half_of, **archive.notes)

    def to_archive(self) -> Archive:
        arrays = {**self.members._asdict(), "half_of": self.half_of}
        return Archive(arrays, {"ids": self.ids, "redraws": self.redraws, "notes": self.notes})


class Outcome(NamedTuple):
    """What one task measured. `Measured` describes the first four fields."""

    columns: dict[str, np.ndarray]
    slices: dict[tuple[str, str], np.ndarray]
    lists: dict[str, Rows]
    """Their values are int32, since a repeated negative is marked by its complement."""
    lengths: dict[str, np.ndarray]
    fit_info: dict[str, Any]
    notes: list[str]
    """Where calibration had too little to go on."""

    @classmethod
    def of(cls, measured: Measured, fit_info: dict[str, Any]) -> "Outcome":
        lists = {name: _as_rows(rows) for name, rows in measured.lists.items()}
        notes = list(dict.fromkeys(_shortfalls(measured)))
        return cls(measured.columns, measured.slices, lists, measured.lengths, fit_info, notes)

    @classmethod
    def of_no_groups(cls) -> "Outcome":
        return cls({}, {}, {}, {}, {"notes": [], "chosen": {}}, [])

    @classmethod
    def from_archive(cls, archive: Archive) -> "Outcome":
        arrays, notes = archive
        return cls(
            dict(zip(notes["columns"], arrays["columns"], strict=True)),
            dict(zip(map(tuple, notes["slices"]), arrays["slices"], strict=True)),
            {n: Rows(arrays[f"{n} indptr"], arrays[f"{n} values"]) for n in notes["lists"]},
            {name: arrays[f"{name} lengths"] for name in notes["lengths"]},
            notes["fit_info"],
            notes["notes"],
        )

    def to_archive(self) -> Archive:
        arrays = {
            "columns": np.array(list(self.columns.values()), float),
            "slices": np.array(list(self.slices.values()), float),
            **{f"{name} lengths": lengths for name, lengths in self.lengths.items()},
        }
        for name, rows in self.lists.items():
            arrays |= {f"{name} indptr": rows.indptr, f"{name} values": rows.values}
        names = {part: list(getattr(self, part)) for part in self._fields[:4]}
        return Archive(arrays, names | {"fit_info": self.fit_info, "notes": self.notes})


def _as_rows(lists: list[np.ndarray]) -> Rows:
    indptr = np.cumsum([0, *map(len, lists)])
    return Rows(indptr, np.concatenate(lists, dtype=np.int32, casting="unsafe"))


def _shortfalls(measured: Measured) -> Iterator[str]:
    """A sentence for each guarantee whose lists say nothing at some ε, in some stratum."""
    for name, first in measured.rules[0].items():
        both = [rules[name] for rules in measured.rules]
        short = ", ".join(
            str(epsilon)
            for level, epsilon in enumerate(first.epsilons)
            if any(
                rule.is_vacuous(level)[strata].any()
                for rule, strata in zip(both, measured.strata, strict=True)
            )
        )
        where = " in some strata" if first.groups.size > 1 else ""
        if short and first.guarantee.steps:
            yield (
                f"There are too few independent calibration groups{where} for ε = {short}: there, "
                "calibrated sets hold every candidate."
            )
        elif short:
            yield NO_LIST
