"""`manifest.json`: what a results folder was made from, and what qualifies it."""

import platform
import sys
from collections.abc import Iterator
from dataclasses import asdict
from importlib import import_module
from typing import Any

import numpy as np
import psutil

from cgrs_cli import __version__
from cgrs_cli.config.schema import Config
from cgrs_cli.conformal.calibration import too_few
from cgrs_cli.experiment.checkpoints import Checkpoints
from cgrs_cli.experiment.plan import Task, distinct
from cgrs_cli.protocol.sampling import MAX_DRAWS

_FEW_USERS = 100
_LIBRARIES = ("numpy", "numba", "scipy", "pyarrow")


def describe(config: Config, tasks: list[Task], saved: Checkpoints) -> dict[str, Any]:
    points = [task.point for task in distinct(tasks, lambda task: task.point)]
    panels = distinct(tasks, lambda task: (task.point, task.repeat, task.kind, task.size))
    notes = [note for task in panels for note in _panel_notes(task, saved)]
    fits = distinct(tasks, lambda task: (task.point, task.repeat, task.method.label))
    notes += [f"{fit.method.label} {note}." for fit in fits for note in saved.account(fit)["notes"]]
    return {
        "config": config.model_dump(mode="json"),
        "data": asdict(points[0].data.description),
        "variants": [
            {
                "name": point.variant.name,
                "values": point.variant.values,
                "config": point.config.model_dump(mode="json"),
                "data": asdict(point.data.description),
                "groups_checksum": point.groups_checksum,
            }
            for point in points
        ],
        "redraws": [
            {
                "variant": task.point.variant.name,
                "repeat": task.repeat,
                "kind": task.kind,
                "size": task.size,
                "redraws": saved.panel(task).redraws,
            }
            for task in panels
        ],
        "chosen": [
            {
                "variant": fit.point.variant.name,
                "repeat": fit.repeat,
                "method": fit.method.label,
                **chosen,
            }
            for fit in fits
            if (chosen := saved.account(fit)["chosen"])
        ],
        "notes": list(dict.fromkeys(notes)),
        "versions": {
            "cgrs": __version__,
            "python": platform.python_version(),
            **{name: import_module(name).__version__ for name in _LIBRARIES},
        },
        "peak_memory_mb": round(_peak_bytes() / 1e6),
    }


def _panel_notes(task: Task, saved: Checkpoints) -> Iterator[str]:
    panel, point = saved.panel(task), task.point
    found, wanted = len(panel.ids), point.group_count
    if found < wanted:
        which = "listed groups" if point.listed else f"{task.kind} groups of {task.size}"
        tries = "" if point.listed else f" in {MAX_DRAWS} draws"
        lost = f"{wanted - found:,} of {wanted:,}"
        yield f"{lost} {which} had no relevant item{tries}, and are left out."
    members = np.unique(panel.groups.members.values).size
    if members < min(_FEW_USERS, len(panel.groups.members.values) / 2):
        yield (
            f"Some groups are drawn again and again from fewer than {_FEW_USERS} users, so they "
            "overlap heavily, and calibrated sets can miss more than ε."
        )
    smaller_half = int(np.bincount(panel.halves, minlength=2).min())
    short = [str(epsilon) for epsilon in point.config.epsilons if too_few(smaller_half, epsilon)]
    if found and short:
        yield (
            f"{smaller_half} calibration groups are too few for ε = {', '.join(short)}: "
            "there, calibrated sets hold every candidate."
        )


def _peak_bytes() -> int:
    if sys.platform == "win32":
        return psutil.Process().memory_info().peak_wset
    import resource

    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit
