"""How well the promises of `recommend`, its `chance` and its `liking` hold in the real future.

At each date an `Advisor` gets a file of the ratings so far, and is judged on the next ten items of
those who came back. A third of them are left out of that file, to come as guests. It is asked as
a user would ask it, and what counts is worked out here, apart from the code that calibrates.
Standard errors allow for users who are in several groups, or come back after several dates.

Usage: python -m benchmarks.advice CONFIG [--shares 0.55,0.6] [--last-ten] [--only-liking]
"""

import tempfile
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any

import click
import numpy as np
import pandas as pd

from cgrs_cli import api
from cgrs_cli.compute.rows import Rows
from cgrs_cli.data.interactions import Interactions
from cgrs_cli.evaluation.intervals import Design

LIKE, DISLIKE, HORIZON = 4, 2, 10
MOST_USERS, PAIRS, FAVOURITES, SHORTLIST = 300, 100, 4, 50
GUESTS = ("favourites", "rated file", "unrated file")
FILTERS: dict[str, dict[str, Any]] = {
    "members": {},
    "members, comedies": {"categories": "comedy"},
    "members, before 1990": {"years": "-1989"},
}
Row = dict[str, Any]


class Trial:
    """An advisor that knows the pairs that `is_past` marks, but for those of the guests."""

    def __init__(
        self, pairs: pd.DataFrame, is_past: pd.Series, films: pd.DataFrame, folder: Path, seed: int
    ) -> None:
        self.films, self.folder, self.rng = films, folder, np.random.default_rng(seed)
        past, future = pairs[is_past], pairs[~is_past].groupby("user").head(HORIZON)
        back = self.rng.permutation(np.intersect1d(past.user, future.user))[:MOST_USERS].tolist()
        self.guests, self.members = back[: len(back) // 3], back[len(back) // 3 :]
        known = past[~past.user.isin(self.guests)]
        known.to_csv(folder / "ratings.csv", index=False)
        films.to_csv(folder / "films.csv")
        dataset = {"path": folder / "ratings.csv", "titles": folder / "films.csv"}
        ratings = {"like": LIKE, "dislike": DISLIKE}
        self.advisor = api.fit({"dataset": dataset, "ratings": ratings, "relevance": "no-misery"})

        def by_user(part: pd.DataFrame) -> dict[int, pd.Series]:
            part = part[part.item.isin(known.item)].set_index("item")
            return {user: part.rating[part.user == user] for user in back}

        self.past, self.next = by_user(past), by_user(future)
        """For each user who came back, their ratings of the items that the advisor knows."""

    def come_as(self, role: str, user: int) -> tuple[dict[str, Any], pd.Index]:
        """The arguments that bring a user into a request, and the items that those show."""
        had = self.past[user]
        if role == "member":
            return {"members": [user]}, had.index
        if role == "favourites":
            best = had.sample(frac=1, random_state=user).nlargest(FAVOURITES).index
            return {"guests": [[f"#{item}" for item in best]]}, best
        path, ratings = self.folder / "guest.csv", had if role == "rated file" else None
        self.films.loc[had.index, ["title"]].assign(rating=ratings).to_csv(path, index=False)
        return {"guest_files": path}, had.index

    def promises(self) -> Iterator[Row]:
        """Of pairs of members under each filter, and of each guest beside a member."""
        pairs = [self.rng.choice(self.members, 2, replace=False).tolist() for _ in range(PAIRS)]
        for (case, filters), pair in product(FILTERS.items(), pairs):
            had = self.past[pair[0]].index.union(self.past[pair[1]].index)
            yield from self._judged(case, pair, had, {"members": pair, **filters})
        for role, guest in product(GUESTS[:2], self.guests):
            member, (asked, shown) = int(self.rng.choice(self.members)), self.come_as(role, guest)
            had, asked = shown.union(self.past[member].index), asked | {"members": [member]}
            yield from self._judged(f"a member and a guest's {role}", [member, guest], had, asked)

    def _judged(
        self, case: str, users: list[int], had: pd.Index, asked: dict[str, Any]
    ) -> Iterator[Row]:
        nexts = [self.next[user] for user in users]
        barred = {*had, *(item for own in nexts for item in own.index[own <= DISLIKE])}
        if "categories" in asked:
            barred.update(self.films.index[~self.films.genres.str.contains("Comedy")])
        if "years" in asked:
            barred.update(self.films.index[~self.films.title.str.contains(r"\(19[0-8]\d\)\s*$")])
        wanted = [liked for own in nexts if (liked := {*own.index[own >= LIKE]} - barred)]
        relevant, row = set().union(*wanted), {"case": case, "users": users}

        best = self.advisor.recommend(**asked).items
        if best and best[0].chance is not None:
            said = np.mean([pick.chance or 0 for pick in best])
            happened = np.mean([pick.item in relevant for pick in best])
            yield row | {"figure": "chance", "said": said, "happened": happened}
        for promise, epsilon in product(("hit", "coverage"), (0.1, 0.3)) if wanted else ():
            advice = self.advisor.recommend(promise=promise, epsilon=epsilon, **asked)
            listed = {pick.item for pick in advice.items}
            missed = np.mean([not own & listed for own in wanted])
            loss = missed if promise == "hit" else len(relevant - listed) / len(relevant)
            sizes = {"length": len(listed), "everything": len(listed) == advice.candidates}
            yield (
                row | sizes | {"figure": f"{promise} {epsilon}", "said": epsilon, "happened": loss}
            )

    def likings(self) -> Iterator[Row]:
        """Each person asks alone for every item, and is judged on those that they took."""
        told = {}
        for role, user in [*product(["member"], self.members), *product(GUESTS, self.guests)]:
            if len(self.past[user]):
                advice = self.advisor.recommend(top=len(self.films), **self.come_as(role, user)[0])
                told[role, user] = pd.Series({pick.item: pick.liking for pick in advice.items})
                yield from self._rated(role, user, told[role, user])
        for user, other in zip(self.members, np.roll(self.members, 1), strict=True):
            own, others = told["member", user], told["member", other]
            yield from self._rated(f"member, best {SHORTLIST} picks", user, own.head(SHORTLIST))
            # A pair's liking is the lesser of the two, so it is judged on that member's rating.
            yield from self._rated("pair", user, own[own <= others.reindex(own.index)])

    def _rated(self, case: str, user: int, likings: pd.Series) -> Iterator[Row]:
        for item, rating in self.next[user].items():
            if (said := likings.get(item)) is not None:
                fifth = min(int(said * 5), 4) / 5
                row = {"case": case, "users": [user], "said": said, "happened": rating >= LIKE}
                yield row | {"figure": f"liking {fifth:.1f}-{fifth + 0.2:.1f}"}
                yield row | {"figure": "liking, all"}


def tables(data: Interactions) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The pairs in order of time, with ties at random; and the items' titles and genres."""
    users, items = Rows(data.indptr, data.items).owners(), np.array(data.item_ids)[data.items]
    pairs = pd.DataFrame({"user": users, "item": items, "rating": data.ratings})
    pairs = pairs.sample(frac=1, random_state=0)
    if data.times is not None:
        pairs = pairs.join(pd.Series(data.times // 10**6, name="time"))
        pairs = pairs.sort_values("time", kind="stable")
    titles = data.titles or [f"Item {item}" for item in data.item_ids]
    genres = ["|".join(own) for own in data.categories] if data.categories else ""
    index = pd.Index(data.item_ids, name="item")
    return pairs, pd.DataFrame({"title": titles, "genres": genres}, index)


def summary(rows: pd.DataFrame) -> pd.Series:
    """`gap` is what happened less what was said. For a promise, that is the loss less ε."""
    members, together = Rows.of_lists(rows.users.tolist()), np.zeros(len(rows), int)
    gap = Design(members, together, together).estimate((rows.happened - rows.said).to_numpy(float))
    means = rows.filter(["said", "happened", "length", "everything"]).astype(float).mean()
    counts = {"cases": len(rows), "users": len(np.unique(members.values))}
    return pd.Series({**means, "gap": float(gap.mean), "error": float(gap.error), **counts})


@click.command()
@click.argument("config")
@click.option("--shares", default="0.55,0.6,0.65,0.7,0.75,0.8,0.85,0.9,0.95", show_default=True)
@click.option("--last-ten", is_flag=True, help="Hold out each user's last ten items instead.")
@click.option("--only-liking", is_flag=True, help="Leave out the promises and the chance.")
def main(config: str, shares: str, last_ten: bool, only_liking: bool) -> None:
    """Print each figure as CSV, for ratings out of 5. The dates lie at these shares of them."""
    pairs, films = tables(api.load(config))
    if last_ten:
        pasts = [pairs.groupby("user").cumcount(ascending=False) >= HORIZON]
    else:
        pasts = [pairs.time <= pairs.time.quantile(float(share)) for share in shares.split(",")]
    rows: list[Row] = []
    for is_past in pasts:
        with tempfile.TemporaryDirectory() as folder:
            trial = Trial(pairs, is_past, films, Path(folder), seed=is_past.sum())
            rows += [*trial.likings(), *(() if only_liking else trial.promises())]
    table = pd.DataFrame(rows).groupby(["figure", "case"]).apply(summary)
    click.echo(table.to_csv(float_format="%.3f"))


if __name__ == "__main__":
    main()
