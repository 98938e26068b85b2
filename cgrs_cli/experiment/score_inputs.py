"""The files that `scores` methods read: found and hashed before any work."""

from dataclasses import replace

from cgrs_cli.errors import CgrsError, UsageError
from cgrs_cli.experiment.plan import Task
from cgrs_cli.experiment.points import Point, ScoreFile
from cgrs_cli.experiment.workspace import Workspace
from cgrs_cli.files import digest
from cgrs_cli.recommenders.outside.score_files import owner_in
from cgrs_cli.recommenders.outside.settings import ScoresSettings


def with_score_files(points: list[Point], workspace: Workspace) -> list[Point]:
    """The same points, each knowing its files. Points and repeats may share a split and a file."""
    split_ids: dict[str, str] = {}
    files: dict[tuple[object, ...], ScoreFile] = {}

    def find(point: Point, repeat: int, method: ScoresSettings) -> ScoreFile:
        if (key := point.split_key(repeat)) not in split_ids:
            split_ids[key] = workspace.split_of(point, repeat).train.split_id
        if (place := (split_ids[key], method.path, method.file, method.aggregate)) not in files:
            files[place] = _found(method, split_ids[key])
        return files[place]

    known = [
        replace(
            point,
            score_files={
                (repeat, method.label): find(point, repeat, method)
                for repeat in range(point.config.repeats)
                for method in point.config.methods
                if isinstance(method, ScoresSettings)
            },
        )
        for point in points
    ]
    _refuse_copies(list(files.values()))
    return known


def check_unchanged(task: Task) -> None:
    """The scores that were read must be those that the manifest will name."""
    if (file := task.score_file) and digest(file.path) != file.sha256:
        raise CgrsError(f"{file.path} changed during the run; the same command goes on")


def _found(method: ScoresSettings, split_id: str) -> ScoreFile:
    path = method.path / split_id / method.file
    if not path.is_file():
        advice = "train on the train.csv beside it"
        if not path.parent.is_dir():
            advice = (
                f"`cgrs split`, with this config and --out {method.path}, writes what to train on"
            )
        raise CgrsError(
            f"'{method.label}' has no scores for this split: {path} is missing; {advice}"
        )
    if owner_in(path) == "group" and method.aggregate:
        raise UsageError(f"{path} scores whole groups, so '{method.label}' takes no 'aggregate'")
    return ScoreFile(path, split_id, digest(path))


def _refuse_copies(files: list[ScoreFile]) -> None:
    first: dict[str, ScoreFile] = {}
    for file in files:
        if (other := first.setdefault(file.sha256, file)).split_id != file.split_id:
            raise CgrsError(
                f"{file.path} is a copy of {other.path}, and one split's training data holds "
                "another's test items; train the model on each train.csv"
            )
