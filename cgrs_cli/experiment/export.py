"""`--export`: the split, the relevant items and each method's lists, for other tools to score."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple
from urllib.parse import quote

import numpy as np

from cgrs_cli.config.loading import EXPORT_DEPTH
from cgrs_cli.csv_text import csv_cell
from cgrs_cli.evaluation.judging import LARGEST_EXPORTED_EPSILON, RANKING
from cgrs_cli.evaluation.names import ALL
from cgrs_cli.experiment.checkpoints import Checkpoints
from cgrs_cli.experiment.pairs import pair_lines, training_files
from cgrs_cli.experiment.plan import Task, distinct, gather
from cgrs_cli.experiment.workspace import Workspace

Files = dict[str, Callable[[], Iterable[str]]]
"""Each file's name, with the function that gives its text."""


class Exporter(NamedTuple):
    saved: Checkpoints
    workspace: Workspace

    def files(self, tasks: list[Task]) -> Files:
        files: Files = {}
        # The first cut of a walk gives no lists.
        tasks = [t for t in tasks if t.export_depth and t.cut != min(t.point.cuts, default=0)]
        for same_split in gather(tasks, lambda task: (task.point, task.repeat, task.cut)):
            first, folder = same_split[0], _folder(same_split[0])
            own_histories = bool(first.point.listing and first.point.listing.own_histories)
            for name, lines in training_files(own_histories).items():
                files[f"{folder}/{name}"] = partial(self._training, lines, first)
            files[f"{folder}/test.csv"] = partial(self._test, first)
            cases = distinct(same_split, lambda task: task.cases_key)
            files[f"{folder}/qrels.trec"] = partial(self._qrels, cases)
            for same in gather(same_split, lambda task: task.method.label):
                stem = f"{folder}/{_file_name(same[0].method.label)}"
                files[f"{stem}.trec"] = partial(self._run, same)
                for name in (
                    g.name for g in first.point.promises.guarantees if not g.by_popularity
                ):
                    files[f"{stem}.{_file_name(name)}.csv"] = partial(self._lists, name, same)
        return files

    def _training(self, lines: Callable[..., Iterable[str]], task: Task) -> Iterable[str]:
        return lines(self.workspace.split(task).train)

    def _test(self, task: Task) -> Iterable[str]:
        split = self.workspace.split(task)
        return pair_lines(split.test, "user" if split.train.groups is None else "group")

    def _qrels(self, tasks: list[Task]) -> Iterator[str]:
        items = _each(_word, self.workspace.split(tasks[0]).train.item_ids)
        for task in tasks:
            relevant = self.workspace.tested(task).cases.answers.truth.relevant
            for case, query in enumerate(self._queries(task)):
                yield f"{query} 0 " + f" 1\n{query} 0 ".join(items[relevant.row(case)]) + " 1\n"

    def _run(self, tasks: list[Task]) -> Iterator[str]:
        """A score falls by one with each rank, so that no reader can break a tie another way."""
        items = _each(_word, self.workspace.split(tasks[0]).train.item_ids)
        depth, tag = tasks[0].export_depth, _word(tasks[0].method.label)
        top = min(depth, max(len(items), EXPORT_DEPTH))  # trec_eval holds scores in 32 bits.
        for task in filter(self._has_lists, tasks):
            lists = self.saved.outcome(task).exported[RANKING]
            ends = np.array(
                [f" {r + 1} {top - r} {tag}\n" for r in range(lists.lengths.max())], object
            )
            for case, query in enumerate(self._queries(task)):
                best = _named(items, lists.row(case))
                yield f"{query} Q0 " + f"{query} Q0 ".join(best + ends[: len(best)])

    def _lists(self, guarantee: str, tasks: list[Task]) -> Iterator[str]:
        yield "query,epsilon,item\n"
        items = _each(csv_cell, self.workspace.split(tasks[0]).train.item_ids)
        epsilons = [e for e in tasks[0].point.config.epsilons if e <= LARGEST_EXPORTED_EPSILON]
        for task in filter(self._has_lists, tasks):
            outcome = self.saved.outcome(task)
            lengths, own = outcome.judged[guarantee, ALL].length[:, 1:], np.empty(0, int)
            for case, query in enumerate(map(csv_cell, self._queries(task))):
                best = items[outcome.exported[guarantee].row(case)]
                # A group with several test rows has its lengths in the first alone.
                own = own if np.isnan(lengths[case, 0]) else lengths[case].astype(int)
                for epsilon, length in zip(epsilons, own, strict=False):
                    yield "".join(f"{query},{epsilon},{item}\n" for item in best[:length])

    def _has_lists(self, task: Task) -> bool:
        return bool(self.saved.outcome(task).exported)

    def _queries(self, task: Task) -> list[str]:
        membership = self.saved.membership(task)
        sized = zip(membership.members.lengths.tolist(), membership.ids, strict=True)
        return [f"{_word(task.kind)}-{size}-{_word(group)}" for size, group in sized]


def _folder(task: Task) -> str:
    variant, repeat = _file_name(task.point.variant.name), task.repeat and f"repeat-{task.repeat}"
    cut = f"cut-{task.cut}" if task.cut else ""
    return "/".join(part for part in ("export", variant, repeat, cut) if part)


def _file_name(text: str) -> str:
    return re.sub(r"[^\w .,=+()-]|^\.", lambda c: quote(c[0], safe="").replace(".", "%2E"), text)


def _word(text: str) -> str:
    """TREC files are split at white space, so it is percent-encoded, and so is the percent sign."""
    return text if text.isalnum() else re.sub(r"[\s%]", lambda mark: quote(mark[0]), text)


def _each(form: Callable[[str], str], ids: Sequence[str]) -> np.ndarray:
    return np.array(list(map(form, ids)), object)


def _named(items: np.ndarray, numbers: np.ndarray) -> np.ndarray:
    """A run may name an item only once, so a negative that is listed again gets a suffix."""
    names, copies = items[np.where(numbers < 0, ~numbers, numbers)], Counter[str]()
    for place in np.flatnonzero(numbers < 0):
        copies[names[place]] += 1
        names[place] += f"%copy{copies[names[place]]}"
    return names
