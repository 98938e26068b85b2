"""From a config to its tasks, with every check that can come before the work."""

from cgrs_cli.compute.resources import cores
from cgrs_cli.config.schema import Config
from cgrs_cli.config.sweep import check_tasks, variants
from cgrs_cli.experiment.checks import check_methods, check_protocol, check_rows
from cgrs_cli.experiment.memory import check_room
from cgrs_cli.experiment.plan import Task, list_tasks
from cgrs_cli.experiment.points import Point
from cgrs_cli.experiment.score_inputs import with_score_files
from cgrs_cli.experiment.workspace import Workspace


def plan(
    config: Config,
    workspace: Workspace,
    jobs: int | None = None,
    export_depth: int = 0,
    local: bool = True,
) -> list[Task]:
    """Unless the work is `local`, it is for each worker to check its own memory."""
    points = list_points(config, workspace)
    for point in points:
        check_protocol(point, workspace.data(point.config))
        check_methods(point, workspace.data(point.config))
    points = with_score_files(points, workspace)
    for point in points if local else ():
        data = workspace.data(point.config)
        check_room(point, data, point.config.methods, jobs or cores(), export_depth)
    return list_tasks(points, export_depth)


def list_points(config: Config, workspace: Workspace) -> list[Point]:
    """Too much work is refused as soon as that is plain, before more data is loaded."""
    points, tasks, rows = [], 0, 0
    for variant in variants(config):
        point = Point.of(variant, workspace.data(variant.config))
        own = variant.config.repeats * len(variant.config.methods) * len(point.cells)
        tasks, rows = tasks + own, rows + own * point.group_count
        check_tasks(tasks)
        check_rows(rows)
        points.append(point)
    return points
