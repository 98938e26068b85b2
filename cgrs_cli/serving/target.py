"""The target of `recommend`: the items that its promises are about, and the words for them."""

from dataclasses import dataclass, replace

from cgrs_cli.config.schema import Config
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.errors import UsageError
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.protocol.settings import MAX_HORIZON
from cgrs_cli.recommenders.needs import need_dates, need_ratings, need_times

HORIZON = 10
STEP = 0.05
"""The share of the pairs between one earlier date and the next."""
HELD_ONE_IN = 5
"""Where items are held out of each history, no more than one in so many is."""
_SHARED_BY = {"majority": "most", "all": "all"}


@dataclass(frozen=True)
class Target:
    goal: Goal
    relevance: str
    step: float = STEP
    caveats: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, config: Config, data: Interactions, horizon: int | None, any_rating: bool
    ) -> "Target":
        """The config's `ratings` if it has any. Otherwise a known scale says what a like is."""
        horizon = config.split.horizon or HORIZON if horizon is None else horizon
        if not 1 <= horizon <= MAX_HORIZON:
            raise UsageError(f"the horizon should be from 1 to {MAX_HORIZON:,}, not {horizon}")
        like, dislike, relevance = config.ratings.like, config.ratings.dislike, config.relevance
        if any_rating:
            like, dislike = None, None
        elif like is not None or dislike is not None:
            need_ratings(data, "ratings.like or ratings.dislike")
        else:
            like, dislike = _ends_of_the_scale(data)
            relevance = "no-misery" if relevance == "any" else relevance
        if relevance == "no-misery" and dislike is None:
            relevance = "any"
        changed = config.calibration.model_dump(exclude_defaults=True)
        if config.split.walks or "window" in changed or "online" in changed:
            need_dates(data, "split.kind: walk-forward, calibration.window or calibration.online")
        step = config.split.step if config.split.walks and config.split.step else STEP
        if step * config.calibration.window >= 1:
            raise UsageError(
                "calibration.window times split.step reaches back past the first rating"
            )

        goal = Goal("global-time", step, horizon, like, dislike, relevance == "no-misery")
        target = cls(goal, relevance, step)
        if data.groups is not None and data.groups.train is not None:
            caveat = "Nothing is promised about what the members consume together."
            target = replace(target, caveats=(caveat,))
        if data.unread_times:
            need_times(data, "recommend")
        if data.times is None:
            return target.held_out("The data has no times", "random")
        return target if data.dated else target.held_out("The data has no dates")

    def held_out(self, cause: str, split: str = "temporal") -> "Target":
        """The narrower target, where a forecast cannot be calibrated."""
        goal = replace(self.goal, split=split, growth=1 / (HELD_ONE_IN - 1))
        which = "a random part" if split == "random" else "the last items"
        caveat = (
            f"{cause}, so this was tried on {which} of each history, a fifth at most, and nothing "
            "is promised about what comes next."
        )
        return replace(self, goal=goal, caveats=(caveat, *self.caveats))

    @property
    def by_date(self) -> bool:
        return self.goal.split == "global-time"

    @property
    def horizon(self) -> int:
        return self.goal.next_items or HORIZON

    @property
    def items(self) -> str:
        """The relevant items, as a promise names them."""
        words = ["next" if self.by_date else "unrecorded"]
        words += ["shared"] * (self.relevance in _SHARED_BY)
        return " ".join([*words, "items" if self.goal.like is None else "favourites"])

    def fine_print(self, filtered: bool) -> str:
        """What `items` means, and what is not promised."""
        goal, span = self.goal, f"{self.horizon} item{'s' * (self.horizon > 1)}"
        span = f"next {span}" if self.by_date else f"{span} that the data lacks"
        conditions = [f"they rate {goal.like:g} or more"] if goal.like is not None else []
        conditions += [f"no member rates {goal.dislike:g} or less"] if goal.no_misery else []
        if conditions:
            subject = "What counts is" if goal.like is None else "Favourites are"
            sentences = [f"{subject} those of a member's {span} that {' and '.join(conditions)}."]
        else:
            sentences = [f"This is about each member's {span}."]
        if self.relevance in _SHARED_BY:
            sentences.append(f"Shared means by {_SHARED_BY[self.relevance]} members.")
        where = "pass the filter and are" if filtered else "are in the data and"
        sentences.append(
            f"Only items that {where} new to the group count, and only members who have one."
        )
        return " ".join([*sentences, *self.caveats])


def _ends_of_the_scale(data: Interactions) -> tuple[float | None, float | None]:
    """A like and a dislike, a quarter of the scale from its ends: 4 and 2 stars out of 5.

    Either is None where it would not divide the ratings, as after `dataset.min_rating`.
    """
    if data.description.rating_scale is None or data.ratings is None:
        return None, None
    (least, most), lowest = data.description.rating_scale, data.ratings.min()
    like, dislike = (float(round(least + share * (most - least))) for share in (0.75, 0.25))
    return like if lowest < like else None, dislike if lowest <= dislike else None
