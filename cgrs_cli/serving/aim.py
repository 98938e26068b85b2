"""What `recommend` aims at, and the words for it."""

from dataclasses import dataclass

from cgrs_cli.config.schema import Config
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.errors import UsageError
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.recommenders.needs import need_ratings

HORIZON, MAX_HORIZON = 10, 1_000
_SHARED_BY = {"majority": "most", "all": "all"}


@dataclass(frozen=True)
class Aim:
    """Which of the members' coming items are relevant to their group."""

    goal: Goal
    relevance: str
    ignores_groups: bool
    """The data has items that groups consumed together, which `recommend` does not use."""

    @classmethod
    def of(cls, config: Config, data: Interactions, horizon: int, any_rating: bool) -> "Aim":
        """The config's `ratings` if it has any. Otherwise a known scale says what a like is."""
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
        goal = Goal(
            split="random" if data.times is None else "temporal",
            next_items=horizon,
            like=like,
            dislike=dislike,
            no_misery=relevance == "no-misery",
        )
        return cls(goal, relevance, data.groups is not None and data.groups.train is not None)

    @property
    def horizon(self) -> int:
        return self.goal.next_items or HORIZON

    @property
    def items(self) -> str:
        """The relevant items, as a promise names them."""
        coming = "next" if self.goal.split == "temporal" else "unrecorded"
        noun = "items" if self.goal.like is None else "favourites"
        if self.relevance in _SHARED_BY:
            return f"{coming} shared {noun}"
        return f"{coming} {noun}"

    @property
    def definition(self) -> str:
        """What `items` means, and what is not promised."""
        goal, is_timed = self.goal, self.goal.split == "temporal"
        span = f"{self.horizon} item{'s' * (self.horizon > 1)}"
        span = f"next {span}" if is_timed else f"{span} missing at random"
        conditions = []
        if goal.like is not None:
            conditions.append(f"they rate {goal.like:g} or more")
        if goal.no_misery:
            conditions.append(f"no member rates {goal.dislike:g} or less")
        if conditions:
            subject = "What counts is" if goal.like is None else "Favourites are"
            sentences = [f"{subject} those of a member's {span} that {' and '.join(conditions)}."]
        else:
            sentences = [f"This is about each member's {span}."]
        if self.relevance in _SHARED_BY:
            sentences.append(f"Shared means by {_SHARED_BY[self.relevance]} members.")
        sentences.append("Items that are not yet in the data do not count.")
        if not is_timed:
            sentences.append("The data has no times, so nothing is promised about what comes next.")
        if self.ignores_groups:
            sentences.append(
                "Only the members' own items are used, so nothing is promised about what they "
                "consume together."
            )
        return " ".join(sentences)


def _ends_of_the_scale(data: Interactions) -> tuple[float | None, float | None]:
    """A like and a dislike, a quarter of the scale from its ends: 4 and 2 stars out of 5.

    Either is None where it would not divide the ratings, as after `dataset.min_rating`.
    """
    if data.description.rating_scale is None or data.ratings is None:
        return None, None
    (least, most), lowest = data.description.rating_scale, data.ratings.min()
    like, dislike = (float(round(least + share * (most - least))) for share in (0.75, 0.25))
    return like if lowest < like else None, dislike if lowest <= dislike else None
