"""`--export`: the split, the relevant items and each method's lists, for other tools to score."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache, partial
from urllib.parse import quote

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.csv_text import csv_cell
from cgrs_cli.experiment.checkpoints import Checkpoints
from cgrs_cli.experiment.plan import Point, Task, distinct, gather
from cgrs_cli.protocol.groups import votes, votes_needed
from cgrs_cli.protocol.panels import Panel
from cgrs_cli.protocol.split import Split

LIST_LENGTH = 100


def export_files(tasks: list[Task], saved: Checkpoints) -> dict[str, Callable[[], Iterable[str]]]:
    """Each file's name, with the function that gives its text."""
    split_of = lru_cache(1)(Point.split)
    files: dict[str, Callable[[], Iterable[str]]] = {}

    def add(name: str, write: Callable[..., Iterable[str]], chosen: list[Task]) -> None:
        first = chosen[0]
        files[f"{_folder(first)}/{name}"] = lambda: write(
            split_of(first.point, first.repeat), chosen
        )

    for same_split in gather(tasks, lambda task: (task.point, task.repeat)):
        add("train.csv", lambda split, _: _pairs(split, split.train.rows), same_split)
        add("test.csv", lambda split, _: _pairs(split, split.test), same_split)
        add("qrels.trec", partial(_qrels, saved), distinct(same_split, lambda task: task.panel_key))
        for same_method in gather(same_split, lambda task: task.method.label):
            add(
                f"{_file_name(same_method[0].method.label)}.trec", partial(_run, saved), same_method
            )
    return files


def _folder(task: Task) -> str:
    variant, repeat = _file_name(task.point.variant.name), task.repeat and f"repeat-{task.repeat}"
    return "/".join(part for part in ("export", variant, repeat) if part)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w .,=+()-]|^\.", lambda c: quote(c[0], safe="").replace(".", "%2E"), text)


def _word(text: str) -> str:
    """TREC files are split at white space, so it is percent-encoded, and so is the percent sign."""
    return re.sub(r"[\s%]", lambda character: quote(character[0]), text)


def _each(form: Callable[[str], str], ids: Sequence[str]) -> np.ndarray:
    return np.array([text if text.isalnum() else form(text) for text in ids], object)


def _pairs(split: Split, rows: Rows) -> Iterator[str]:
    yield "user,item\n"
    items = _each(csv_cell, split.train.item_ids)
    for user, name in enumerate(_each(csv_cell, split.train.user_ids)):
        if len(own := rows.row(user)):
            yield f"{name}," + f"\n{name},".join(items[own]) + "\n"


def _queries(task: Task, panel: Panel) -> list[str]:
    sized = zip(panel.groups.sizes.tolist(), panel.ids, strict=True)
    return [f"{task.kind}-{size}-{_word(group)}" for size, group in sized]


def _qrels(saved: Checkpoints, split: Split, tasks: list[Task]) -> Iterator[str]:
    items = _each(_word, split.train.item_ids)
    for task in tasks:
        panel = saved.panel(task)
        needed = votes_needed(panel.groups, task.point.config.relevance)
        for query, members, enough in zip(_queries(task, panel), panel.groups, needed, strict=True):
            relevant = items[votes(split.train.rows, split.test, members, len(items)) >= enough]
            yield f"{query} 0 " + f" 1\n{query} 0 ".join(relevant) + " 1\n"


def _run(saved: Checkpoints, split: Split, tasks: list[Task]) -> Iterator[str]:
    """A score is 101 minus the rank, so that no reader can break a tie another way."""
    items, tag = _each(_word, split.train.item_ids), _word(tasks[0].method.label)
    ends = np.array([f" {r + 1} {LIST_LENGTH - r} {tag}\n" for r in range(LIST_LENGTH)], object)
    for task in tasks:
        for query, row in zip(
            _queries(task, saved.panel(task)), saved.result(task, "lists"), strict=True
        ):
            best = items[row[row >= 0]]
            yield f"{query} Q0 " + f"{query} Q0 ".join(best + ends[: len(best)])
