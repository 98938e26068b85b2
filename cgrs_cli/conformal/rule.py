"""A rule: thresholds for each stratum, and the sentence that they earn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cgrs_cli.conformal.guarantees import Guarantee
from cgrs_cli.conformal.orders import Order, Pairs
from cgrs_cli.conformal.sample import Sample
from cgrs_cli.conformal.strata import Strata
from cgrs_cli.conformal.tally import Tally
from cgrs_cli.conformal.truth import Truth

DELTA = 0.1
"""For a loss that is not monotone, unless another is given."""


@dataclass(frozen=True)
class Rule:
    guarantee: Guarantee
    epsilons: tuple[float, ...]
    delta: float | None
    thresholds: Pairs
    """Shape (strata, bands, epsilons). There is one band unless items are calibrated by band."""
    groups: np.ndarray
    """Shape (strata, bands): how many independent groups the calibration groups were worth."""

    @classmethod
    def calibrate(
        cls,
        guarantee: Guarantee,
        sample: Sample,
        epsilons: Sequence[float],
        delta: float | None = None,
        strata: Strata | None = None,
    ) -> "Rule":
        """Pick the thresholds, each stratum from its own calibration groups alone."""
        strata = strata or Strata.single(len(sample.seeds))
        delta = delta if guarantee.steps else delta or DELTA
        masks = strata.masks(sample.placed.items, guarantee.by_popularity)
        shape, levels = (len(masks), len(masks[0])), np.array(epsilons)
        scores, keys = np.empty((*shape, len(levels))), np.empty((*shape, len(levels)), np.int64)
        groups = np.empty(shape, np.int64)
        for cell in np.ndindex(shape):
            chosen = masks[cell[0]][cell[1]]
            if delta and guarantee.steps is None:
                found, groups[cell] = sample.tested_thresholds(chosen, levels, delta)
            else:
                curve = sample.curve(guarantee, chosen, confident=bool(delta))
                found = (
                    curve.with_confidence(levels, delta) if delta else curve.risk_control(levels)
                )
                groups[cell] = curve.effective
            scores[cell], keys[cell] = found
        return cls(guarantee, tuple(epsilons), delta, Pairs(scores, keys), groups)

    def tally(self, order: Order, truth: Truth, strata: np.ndarray, bands: np.ndarray) -> Tally:
        """What the lists hold at each ε, band by band. `strata` has shape (groups,)."""
        return Tally.of(order, truth, self._for_groups(strata, bands), bands)

    def lists(
        self,
        order: Order,
        level: int = 0,
        strata: np.ndarray | None = None,
        bands: np.ndarray | None = None,
    ) -> list[np.ndarray]:
        """Each group's items at `epsilons[level]`, best first."""
        strata = np.zeros(len(order.seeds), int) if strata is None else strata
        bands = np.array([0, order.scores.shape[1]]) if bands is None else bands
        thresholds = order.within_the_cap(self._for_groups(strata, bands))
        lengths = order.lengths(thresholds, bands)[:, :, level]
        if self.groups.shape[1] == 1:
            return [order.best(group, int(row.sum())) for group, row in enumerate(lengths)]
        lists = []
        for group, row in enumerate(lengths):
            ranked = order.best(group)
            band_of = np.searchsorted(bands, ranked, "right") - 1
            places = [np.flatnonzero(band_of == band)[:count] for band, count in enumerate(row)]
            lists.append(ranked[np.sort(np.concatenate(places))])
        return lists

    def is_vacuous(self, level: int = 0) -> np.ndarray:
        """Shape (strata, bands): the list is every candidate or, where lists are capped, empty."""
        scores, keys = self.thresholds.take(np.s_[..., level])
        return (scores == -np.inf) & (keys == 0) if self.guarantee.steps else scores == np.inf

    def sentence(self, level: int = 0, items: str = "relevant items") -> str:
        """What the lists at `epsilons[level]` promise, in plain words."""
        share = _percent(1 - self.epsilons[level])
        promise = self.guarantee.promise.format(share=share, items=items)
        if self.delta:
            promise = f"with {_percent(1 - self.delta)} confidence, {promise}"
        if not self.is_vacuous(level).all():
            return f"{promise[0].upper()}{promise[1:]}."
        outcome = "the list is every candidate" if self.guarantee.steps else "there is no list"
        return f"The calibration groups cannot show that, {promise}; so {outcome}."

    def _for_groups(self, strata: np.ndarray, bands: np.ndarray) -> Pairs:
        own_band = np.arange(len(bands) - 1) % self.groups.shape[1]
        return self.thresholds.take(np.ix_(strata, own_band))


def _percent(share: float) -> str:
    return f"{round(share * 100, 8):g}%"
