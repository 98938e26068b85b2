"""What can be known to fail from a config and its data, before any long work."""

import numpy as np

from cgrs_cli.compute.rows import Rows
from cgrs_cli.config.schema import Config
from cgrs_cli.console import log
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.errors import UsageError
from cgrs_cli.experiment.objective import Objective
from cgrs_cli.experiment.points import Point
from cgrs_cli.recommenders.needs import check_data, need_dates, need_ratings, need_times
from cgrs_cli.recommenders.options import AGGREGATION_KEYS
from cgrs_cli.recommenders.scorer import Scorer

MAX_RESULT_ROWS = 200_000_000
MAX_PREDICTED_CUTOFF = 1_000


def check_rows(rows: int) -> None:
    if rows > MAX_RESULT_ROWS:
        raise UsageError(
            f"the per-group results would pass the limit of {MAX_RESULT_ROWS:,} rows; "
            "lower groups.count or repeats, or run fewer sizes, methods or sweep points"
        )


def check_export(point: Point, export_depth: int) -> None:
    if export_depth and not point.config.calibrates:
        raise UsageError(
            "--export writes one ranking for other tools to score on held-out items, so it cannot "
            f"be used with {_protocol_of(point.config)}"
        )


def check_protocol(point: Point, data: Interactions) -> None:
    if not point.config.calibrates:
        _check_fixed_lists(point, data)
    _check_split(point, data)
    _check_walk(point, data)
    _check_ratings(point, data)
    (_check_drawn if data.groups is None else _check_listed)(point, data)


def check_methods(point: Point, data: Interactions) -> None:
    config, groups = point.config, data.groups
    if absent := [choice.label for choice in config.metrics if choice.label not in point.metrics]:
        raise UsageError(f"metrics: {absent[0]} is not measured under this 'truth' and 'rounds'")
    if not config.calibrates:
        _check_judged_methods(point, data)
    if any(method.tune for method in config.methods):
        Objective.of(point)
    elif config.tuning.model_dump(exclude_defaults=True):
        log.warning("No method has a 'tune', so tuning will not be used.")
    for method in point.config.tried_methods:
        check_data(data, method)
        if groups is not None and groups.weights is not None:
            firsts = groups.members.repeat(groups.weights[groups.members.indptr[:-1]])
            if (groups.weights != firsts).any():
                Scorer(method, groups.train is not None).check_weights()


def _protocol_of(config: Config) -> str:
    return "'rounds'" if config.rounds else "truth: predicted"


def _check_fixed_lists(point: Point, data: Interactions) -> None:
    config, rounds, what = point.config, point.config.rounds, _protocol_of(point.config)
    if config.guarantees:
        why = "a promise is about what people really choose, not about a model's own scores"
        if rounds:
            why = (
                "a promise lets calibration choose a list's length, and a round's list has a fixed "
                "length and depends on the rounds before it"
            )
        raise UsageError(f"{what} can keep no guarantee, since {why}; set guarantees: []")
    keys = {"epsilons", "calibration", *["cutoffs"] * bool(rounds)}
    given = config.model_dump(include=keys, exclude_defaults=True)
    unused = [key for key, value in given.items() if value]
    if unused := unused + ["ratings.gain"] * (config.ratings.gain == "graded"):
        raise UsageError(f"'{unused[0]}' has no effect under {what}, so leave it out")
    if config.split.walks:
        raise UsageError(f"a walk tests guarantees, and {what} has none; use split: global-time")
    if point.candidates == "listed":
        raise UsageError(f"{what} makes one list for a whole group; use candidates: group-unseen")
    if rounds and rounds.feedback and config.truth == "predicted":
        raise UsageError("rounds.feedback reveals held-out items, so it needs truth: held-out")
    if rounds and rounds.count * rounds.length > len(data.item_ids):
        raise UsageError(
            f"{rounds.count} rounds of {rounds.length} would show more than all the "
            f"{len(data.item_ids):,} items, and none is shown twice"
        )
    if config.cutoffs[-1] > MAX_PREDICTED_CUTOFF:
        raise UsageError(f"under {what}, cutoffs go up to {MAX_PREDICTED_CUTOFF:,}")


def _check_judged_methods(point: Point, data: Interactions) -> None:
    config, what, observed = point.config, _protocol_of(point.config), False
    for method in config.tried_methods:
        aggregation = Scorer(method, bool(data.groups and data.groups.train)).aggregation
        observed |= bool(aggregation and aggregation.observes)
        if aggregation is None and config.truth == "predicted":
            raise UsageError(
                f"truth: predicted needs each member's scores, and '{method.label}' scores whole "
                "groups; use a method such as ease or blend"
            )
        if config.rounds and method.aggregation and "places" in method.aggregation.options:
            raise UsageError(f"'{method.label}': rounds.length takes the place of 'places'")
    if config.rounds and config.rounds.feedback and not observed:
        log.warning("No aggregation observes feedback, so rounds.feedback will not be used.")

    name = config.tuning.metric.partition("@")[0].strip()
    metric = point.metrics.get(name) or point.metrics.get(name.lower())
    for method in (method for method in config.methods if method.tune):
        if metric is None:
            names = (each if config.rounds else f"{each}@10" for each in point.metrics)
            raise UsageError(f"under {what}, set tuning.metric to one of {', '.join(names)}")
        of_model = [key for key in method.tune or () if key.split(".")[0] not in AGGREGATION_KEYS]
        if of_model and metric.topic == "predicted":
            raise UsageError(
                f"'{method.label}' cannot tune {of_model[0]} by {name}, which takes the model's "
                "own scores as the truth; only its aggregation can be tuned so"
            )


def _check_split(point: Point, data: Interactions) -> None:
    config, groups = point.config, data.groups
    own, kind = groups.train if groups else None, config.split.kind
    if kind in ("global-time", "walk-forward"):
        need_dates(data, f"split.kind: {kind}")
    if own is None and (kind == "temporal" or (kind == "leave-one-out" and data.unread_times)):
        need_times(data, f"split.kind: {kind}")
    if own is not None and own.times is None and kind in ("temporal", "global-time"):
        raise UsageError(f"the groups' own items have no times, so split.kind cannot be {kind}")
    if own is not None and config.dataset.test:
        raise UsageError(
            "groups with items of their own are tested by groups.test, not dataset.test"
        )
    unused = config.split.model_dump(include={"train", "step"}, exclude_defaults=True)
    if groups and groups.test and unused:
        raise UsageError(f"the groups have a test file, so split.{min(unused)} has no effect")
    if config.candidates == "listed" and (not groups or groups.negatives is None):
        raise UsageError("candidates: listed needs groups.negatives")
    if config.candidates == "listed" and config.split.validation:
        raise UsageError("validation data has no listed negatives; use candidates: group-unseen")


def _check_walk(point: Point, data: Interactions) -> None:
    config = point.config
    if not config.split.walks:
        if keys := config.calibration.model_dump(
            include={"window", "online"}, exclude_defaults=True
        ):
            raise UsageError(f"calibration.{min(keys)} is for split.kind: walk-forward")
    elif data.groups is not None or point.disjoint:
        raise UsageError(
            "a walk draws its groups anew from whoever comes back at each cut, so it takes no "
            "listed groups, calibration.overlap: none or groups.count: all"
        )
    elif config.calibration.online and config.calibration.kind:
        raise UsageError(
            "calibration.online steers by the loss of the groups that calibrate, so those must be "
            "the groups that get the lists; leave out calibration.kind"
        )
    elif max(config.dataset.min_user_items, config.dataset.min_item_users) > 1:
        raise UsageError(
            "dataset.min_user_items and min_item_users count rows that come after a cut, and so "
            "would tell a walk who comes back; leave them out"
        )


def _check_ratings(point: Point, data: Interactions) -> None:
    settings, groups = point.config.ratings, data.groups
    if not (asked := settings.model_dump(exclude_defaults=True)):
        return
    what = f"ratings.{next(iter(asked))}"
    need_ratings(data, what)
    own = [part.ratings for part in (groups.train, groups.test) if part] if groups else []
    for ratings in own or [data.ratings]:
        if ratings is None:
            raise UsageError(f"the groups' own items have no ratings, so {what} cannot be used")
        if settings.like is not None and ratings.max() < np.float32(settings.like):
            raise UsageError(f"no rating reaches ratings.like: the highest is {ratings.max():g}")
        if settings.gain == "graded" and ratings.min() < 0:
            raise UsageError("ratings.gain: graded takes ratings as gains, and some are negative")


def _check_drawn(point: Point, data: Interactions) -> None:
    config, population = point.config, len(data.user_ids)
    if data.held_out is not None:
        population = int(np.count_nonzero(Rows(data.indptr, data.items).totals(~data.held_out)))
    elif config.split.kind == "global-time":
        population = len(point.split(data, config.repeats - 1).train.population)
    if (largest := config.groups.sizes[-1]) > population // 2:
        raise UsageError(
            f"groups.sizes: {largest} is more than half of the {population:,} users with "
            "training items, and each group is drawn within one half"
        )
    if config.groups.count == "all" and config.calibration.kind:
        raise UsageError("groups.count: all leaves no users for groups of calibration.kind")


def _check_listed(point: Point, data: Interactions) -> None:
    drawn = {"kinds", "sizes", "count"}
    if unused := point.config.groups.model_dump(include=drawn, exclude_defaults=True):
        log.warning(f"The groups are listed, so {', '.join(unused)} will not be used.")
    if point.config.calibration.kind:
        raise UsageError("calibration.kind is for groups that are drawn, and these are listed")
