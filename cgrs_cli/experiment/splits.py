"""`cgrs split`: the training data of every split of a config, for other programs to train on."""

from collections.abc import Iterator
from pathlib import Path

from cgrs_cli.compute.threads import threads
from cgrs_cli.config.schema import Config
from cgrs_cli.experiment.checks import check_protocol
from cgrs_cli.experiment.pairs import training_files
from cgrs_cli.experiment.preparation import list_points
from cgrs_cli.experiment.workspace import Workspace
from cgrs_cli.files import write_text


def write_splits(config: Config, out: Path) -> Iterator[Path]:
    """Yield the folder of each distinct split, once it is written. No test data goes there."""
    workspace, written = Workspace(), set()
    points = list_points(config, workspace)
    for point in points:
        check_protocol(point, workspace.data(point.config))
    splits = {p.split_key(r): (p, r) for p in points for r in range(p.config.repeats)}
    with threads(None):
        for point, repeat in splits.values():
            train = workspace.split_of(point, repeat).train
            if train.split_id not in written:
                written.add(train.split_id)
                for name, lines in training_files(train.groups is not None).items():
                    write_text(out / train.split_id / name, lines(train))
                yield out / train.split_id
