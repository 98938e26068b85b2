"""What tuning aims at, and the inner experiment that measures it."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from cgrs_cli.config.calibration import GuaranteeChoice
from cgrs_cli.config.schema import MAX_CUTOFF
from cgrs_cli.conformal.guarantees import GUARANTEES
from cgrs_cli.errors import UsageError, suggest
from cgrs_cli.evaluation.calibration import guarantee_of
from cgrs_cli.evaluation.intervals import Design, slopes
from cgrs_cli.evaluation.names import ALL
from cgrs_cli.evaluation.outcome import Judged, Outcome, with_outer_levels
from cgrs_cli.experiment.points import Point


class Objective(NamedTuple):
    point: Point
    """It scores validation data in place of the test data, and measures little else."""
    sign: int
    """1 where higher is better, and −1 where lower is."""
    column: str
    guarantee: str | None = None

    @staticmethod
    @lru_cache(maxsize=1_000)
    def of(point: Point) -> "Objective":
        """All searches of a point share it, and so their inner splits and groups."""
        config, metric = point.config, point.config.tuning.metric.strip()
        name, _, measure = metric.rpartition(".")
        choices = [*map(GuaranteeChoice.model_validate, GUARANTEES), *config.guarantees]
        by_label = {choice.label: choice for choice in choices}
        if name in by_label and measure in Judged._fields:
            guarantee = guarantee_of(by_label[name])
            epsilon = config.tuning.epsilon or guarantee.usual_epsilon
            inner = point.inner(guarantees=(by_label[name],), epsilons=(epsilon,), metrics=())
            return Objective(inner, 1 if measure == "found" else -1, measure, name)

        name, at, cutoff = metric.partition("@")
        name = name if name in point.metrics else name.lower()
        is_cutoff = cutoff.isdecimal() and len(cutoff) < 10 and 0 < int(cutoff) <= MAX_CUTOFF
        if name not in point.metrics or (at and not is_cutoff):
            known = [*(f"{m}@10" for m in point.metrics), *(f"{g}.length" for g in by_label)]
            raise UsageError(f"tuning.metric: unknown metric '{metric}'; {suggest(metric, known)}")
        if (better := point.metrics[name].better) == "neither":
            raise UsageError(f"tuning.metric: neither more nor less of {name} is better")
        if bool(at) != (wanted := point.metrics[name].at_cutoffs):
            right = f"{name}@10" if wanted else name
            raise UsageError(f"tuning.metric: unknown metric '{metric}'; did you mean '{right}'?")
        if config.tuning.epsilon:
            raise UsageError("tuning.epsilon is for a guarantee's metric, such as hit.length")
        own = tuple(choice for choice in config.metrics if choice.label == name)
        inner = point.inner(cutoffs=(int(cutoff or 1),), guarantees=(), epsilons=(), metrics=own)
        return Objective(inner, 1 if better == "higher" else -1, name + (at and f"@{int(cutoff)}"))

    def values(self, outcome: Outcome) -> np.ndarray:
        """Shape (cases,), with NaN for a case that does not count."""
        if self.guarantee is not None:
            if self.column == "length" and not outcome.bases[self.guarantee].monotone:
                raise UsageError(
                    f"tuning.metric: the loss of {self.guarantee} can rise, so a method that "
                    f"cannot keep its promise gives the shortest lists; use {self.guarantee}.found"
                )
            return getattr(outcome.judged[self.guarantee, ALL], self.column)[:, 1].astype(float)
        if self.column not in outcome.names:
            hint = suggest(self.column, outcome.names)
            raise UsageError(f"tuning.metric: {self.column} is not measured here; {hint}")
        return outcome.columns[self.column]

    def threshold_error(self, design: Design, outcomes: list[Outcome]) -> np.ndarray | float:
        """What each case of these outcomes adds to the error of the mean by calibrating."""
        if self.guarantee is None or self.column == "loss":
            return 0.0
        parts = [outcome.judged[self.guarantee, ALL] for outcome in outcomes]
        levels = with_outer_levels(self.point.config.epsilons)
        means = np.array([np.nanmean(getattr(part, self.column), axis=0) for part in parts])
        steepness = slopes(means, levels)[:, 1].repeat([len(part.loss) for part in parts])
        return design.threshold_error(np.concatenate([p.loss[:, 1] for p in parts]), steepness)
