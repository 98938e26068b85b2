"""The topics of the guarantees: whether each was kept, what its lists cost, and its slices."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

import pandas as pd

from cgrs_cli.evaluation.names import ALL, PAPER
from cgrs_cli.report.exhibits import Chart, Panel, Series, Table, Topic
from cgrs_cli.report.measures import Measure
from cgrs_cli.report.methods import ShownMethod
from cgrs_cli.report.view import Spot, View
from cgrs_cli.report.wording import amount, lower_first, percent

_RELEASED_NAMES = {
    "coverage.loss": "miss rate",
    "coverage.length": "set size",
    "member-coverage.loss": "member coverage miss rate",
    "member-coverage.length": "member coverage set size",
}
"""Papers `\\input` these files. Any other is named after its guarantee and field."""
_SLICES = (
    "A mean can hide a part that is badly served. Items are cut by popularity: the head is the top "
    "fifth, the middle the next 30%, and the tail the rest. Groups are cut into thirds by their "
    "members' activity, and listed groups by size. A slice has a promise only where "
    "calibration.by names its stratum."
)


def file_name(measure: Measure) -> str:
    return _RELEASED_NAMES.get(measure.family, measure.family)


def guarantee_topics(view: View) -> Iterator[Topic]:
    names = list(dict.fromkeys(m.topic for m in view.study.measures if m.part and m.topic != PAPER))
    for name in names:
        parts = _findings(view, name), _tables(view, name), _charts(view, name)
        yield Topic(
            f"The {name} guarantee", _promise(view, name), *parts, 2 + bool(view.study.timeline)
        )
    sliced = {name: spots for name in names if len(spots := _slices(view, name)) > 1}
    yield Topic(
        "Slices",
        _SLICES,
        (_worst_slice(view, name, list(spots.values())) for name, spots in sliced.items()),
        (
            view.table(f"{name} by slice", f"{spots[ALL].measure.heading} by slice", "Slice", spots)
            for name, spots in sliced.items()
        ),
        (_slice_chart(view, name, spots) for name, spots in sliced.items()),
        main=False,
    )


def _promise(view: View, name: str) -> str:
    variant, entry = view.study.variant, view.focus.guarantees[name]
    loss, promise = view.focus.of(name, "loss"), entry.promise
    blanks = {"share": percent(1 - loss.at), "epsilon": f"{loss.at:g}", "items": "relevant items"}
    for key, text in blanks.items():
        promise = promise.replace(f"{{{key}}}", text)  # It may be a user's text, with other braces.
    confidence = f", with {percent(1 - entry.delta)} confidence" if entry.delta else ""
    basis = view.basis(view.by_size(loss).values())
    is_shifted, has_negatives = not variant.calibrates_on(view.kind), variant.candidates == "listed"
    sentences = {
        f"The promise at ε = {loss.at:g} ({basis}){confidence}: {promise}.": True,
        "Nothing is promised here, since the thresholds come from another kind.": is_shifted,
        "The loss is over the groups that got a list.": not entry.monotone,
        "Every member's items are the group's own test items.": variant.own_histories,
        "Lists come from the whole catalogue, not the listed negatives.": has_negatives,
    }
    return " ".join(sentence for sentence, applies in sentences.items() if applies)


def _worst(view: View, spots: Sequence[Spot]) -> tuple[Spot, ShownMethod] | None:
    """Where the loss is furthest above ε. Those whose whole interval lies above it come first."""
    excess = {(s, m): v.mean - s.measure.at for s in spots for m, v in view.values(s).items()}
    return max(excess, key=lambda key: (view.exceeds(*key), excess[key]), default=None)


def _outcome(view: View, spot: Spot, method: ShownMethod) -> str:
    loss = view.values(spot)[method]
    if loss.mean <= spot.measure.at:
        return "kept"
    if math.isnan(loss.margin) or not view.is_judged(spot, method):
        return "not judged, with too few lists"
    return "broken" if view.exceeds(spot, method) else "exceeded only within the noise"


def _loss(view: View, spot: Spot, method: ShownMethod) -> str:
    number, groups = amount(*view.values(spot)[method][:2], ".3f"), view.groups(spot.size)
    return f"{number} at ε = {spot.measure.at:g}, for {method.title} on {groups}"


def _every_loss(view: View, name: str) -> list[Spot]:
    measures = view.levels(view.focus.of(name, "loss"))
    return [Spot(measure, size) for measure in measures for size in view.sizes]


def kept(view: View, name: str) -> str:
    """Whether a promise was kept, at every size and ε."""
    if (worst := _worst(view, spots := _every_loss(view, name))) is None:
        return "No group got a list."
    detail = f"At worst, the {lower_first(worst[0].measure.title)} is {_loss(view, *worst)}."
    if not view.is_promised(worst[0]):
        return f"With thresholds from another kind of group, the loss is only measured. {detail}"
    subject = "The paper's claim" if name == PAPER else "The promise"
    return f"{subject} ({view.basis(spots)}) is {_outcome(view, *worst)}. {detail}"


def _findings(view: View, name: str) -> Iterator[str]:
    yield kept(view, name)
    yield from view.standings(view.focus.merit(name))
    if not view.focus.guarantees[name].monotone:
        yield from islice(view.standings(view.focus.of(name, "answered")), 1)
    loss = Spot(view.focus.of(name, "loss"), view.size)
    for method, cuts in _timelines(view, name).items():
        worst, above = cuts.loc[cuts["loss"].idxmax()], (cuts["loss"] > loss.measure.at).sum()
        yield (
            f"Over {len(cuts)} cuts, the loss is {_loss(view, loss, method)}, so the promise "
            f"({view.basis([loss])}) is {_outcome(view, loss, method)}. It passed ε at {above} of "
            f"them, and was highest on {worst['time']:%Y-%m-%d}, at {worst['loss']:.3f}."
        )


def _tables(view: View, name: str) -> Iterator[Table]:
    merit, monotone = view.focus.merit(name), view.focus.guarantees[name].monotone
    others = ["loss"] if monotone else ["loss", "answered", "length"]
    for measure in (merit, *(view.focus.of(name, part) for part in others)):
        yield view.table(file_name(measure), measure.heading, "Size", view.by_size(measure))


def _charts(view: View, name: str) -> Iterator[Chart]:
    merit, loss = view.focus.merit(name), view.focus.of(name, "loss")
    if view.study.timeline:
        yield _timeline_chart(view, name)
    subject, spots = f"{merit.heading} against group size", view.by_size(merit)
    panel = replace(view.size_panel(merit), log_y=True)
    yield view.chart(f"{file_name(merit)} by size", subject, spots.values(), panel)

    # Calibration brings every method's loss to ε, so the curves would hide one another.
    worst = _worst(view, _every_loss(view, name))
    size = worst[0].size if worst and view.exceeds(*worst) else view.size
    levels = {each.at: Spot(each, size) for each in view.levels(loss)}
    series, ticks = view.series(levels, less_epsilon=True), {e: f"{e:g}" for e in levels}
    panel = Panel("ε", f"{loss.title} − ε", series, ticks, guide=(0, 0), dodged=True)
    subject = f"{loss.title} minus ε ({name})"
    yield view.chart(f"{file_name(loss)} by epsilon", subject, levels.values(), panel)

    levels = {each.at: Spot(each, view.size) for each in view.levels(merit)}
    panel = Panel("ε", merit.title, view.series(levels), log_y=True)
    subject = f"{merit.title} against ε ({name})"
    yield view.chart(f"{file_name(merit)} by epsilon", subject, levels.values(), panel)


def _timelines(view: View, name: str) -> dict[ShownMethod, pd.DataFrame]:
    """Each method's cuts, at the size and the ε in focus."""
    found, epsilon = {}, view.focus.epsilons[name]
    for method in view.study.methods:
        if (rows := view.study.timeline.get((method, view.kind, view.size))) is not None:
            found[method] = rows[
                (rows["guarantee"] == name) & (rows["epsilon"] == epsilon)
            ].dropna()
    return {method: rows for method, rows in found.items() if len(rows)}


def _timeline_chart(view: View, name: str) -> Chart:
    cuts, panels = _timelines(view, name), []
    ticks = {t.timestamp(): f"{t:%Y-%m-%d}" for rows in cuts.values() for t in rows["time"]}
    for part in ("loss", "length"):
        measure, series = view.focus.of(name, part), []
        for method, rows in cuts.items():
            x = [time.timestamp() for time in rows["time"]]
            series.append(Series(method.title, method.look, x, rows[part].tolist(), [0] * len(x)))
        guide = (measure.at, 0) if part == "loss" else None
        panels.append(
            Panel("Date of the cut", measure.title, series, ticks, guide=guide, log_y=not guide)
        )
    spot = Spot(view.focus.of(name, "loss"), view.size)
    caption = (
        f"Loss and length at each cut ({name}, ε = {spot.measure.at:g}): {view.setting([spot])}. "
        f"The level line is ε. The promise is {view.basis([spot])}."
    )
    return replace(view.chart(f"{name} timeline", "", [spot], *panels), caption=caption)


def _slices(view: View, name: str) -> dict[str, Spot]:
    """Whole groups and then each slice, at the size and the ε in focus.

    Members who share their group's test items all fare alike.
    """
    loss, study = view.focus.of(name, "loss"), view.study
    cells = (study.values.get((method, view.kind, view.size), {}) for method in study.methods)
    labels = dict.fromkeys(label for cell in cells for measure, label in cell if measure == loss)
    alike = "member=" if study.variant.own_histories else ()
    return {label: Spot(loss, view.size, label) for label in labels if not label.startswith(alike)}


def _worst_slice(view: View, name: str, spots: list[Spot]) -> str:
    """Among the slices with a promise, if it has any."""
    promised = [spot for spot in spots[1:] if view.is_promised(spot)]
    if (worst := _worst(view, promised or spots[1:])) is None:
        return ""
    ending = "Nothing is promised there"
    if promised:
        ending = f"The promise there ({view.basis(promised)}) is {_outcome(view, *worst)}"
    loss = _loss(view, *worst)
    return (
        f"With {name}, the worst slice is {worst[0].slice}: its measured loss is {loss}. {ending}."
    )


def _slice_chart(view: View, name: str, spots: dict[str, Spot]) -> Chart:
    loss, places = spots[ALL].measure, dict(enumerate(spots.values()))
    ticks = {float(place): spot.slice for place, spot in places.items()}
    series = view.series({float(place): spot for place, spot in places.items()})
    panel = Panel(
        "Slice", loss.title, series, ticks, True, guide=(loss.at, 0), dodged=True, joined=False
    )
    subject = f"{loss.heading} by slice (the line is ε)"
    return view.chart(f"{name} by slice", subject, spots.values(), panel)
