from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from cgrs_cli import api
from cgrs_cli.compute.rows import Rows
from cgrs_cli.compute.seeds import derive_many
from cgrs_cli.config.loading import load_config
from cgrs_cli.protocol.goal import Goal
from cgrs_cli.protocol.histories import Histories
from cgrs_cli.protocol.sampling import draw_members
from cgrs_cli.serving.aim import Aim
from cgrs_cli.serving.holdout import PAUSE, hold_out


@pytest.fixture(scope="module")
def forecast(ratings, tmp_path_factory):
    """An advisor that knows the first 80% of each history; that part; and the next ten items."""
    is_past = ratings.groupby("user").timestamp.rank(method="first", pct=True) <= 0.8
    path = tmp_path_factory.mktemp("past") / "past.csv"
    ratings[is_past].to_csv(path, index=False)
    later = ratings[~is_past].groupby("user").head(10)
    later = later[later.item.isin(ratings.item[is_past])]
    past, future = (part.groupby("user").item.agg(set) for part in (ratings[is_past], later))
    return api.fit({"dataset": {"path": path}}, "item-knn"), past, future


def pairs_of(past, future, share):
    users = past[future.index].map(len).sort_values(kind="stable").index
    users = users[int(len(users) * share[0]) : int(len(users) * share[1])]
    return np.random.default_rng(0).permutation(users)[: len(users) // 2 * 2].reshape(-1, 2)[:125]


@pytest.mark.parametrize("share", [(0, 0.25), (0.75, 1)], ids=["light", "heavy"])
@pytest.mark.parametrize("promise", ["coverage", "hit"])
def test_promises_hold_for_later_items_without_padding(forecast, promise, share):
    advisor, past, future = forecast
    pairs, losses = pairs_of(past, future, share), []
    for pair, advice in zip(pairs, advisor.recommend_many(pairs, None, 0.3, promise), strict=True):
        listed, seen = {pick.item for pick in advice.items}, past[pair[0]] | past[pair[1]]
        wanted = [own for member in pair if (own := future[member] - seen)]
        if wanted and promise == "hit":
            losses.append(np.mean([not own & listed for own in wanted]))
        elif wanted:
            losses.append(len(set().union(*wanted) - listed) / len(set().union(*wanted)))
    assert 0.15 < np.mean(losses) < 0.35


def test_chances_match_how_often_picks_turn_out_relevant(forecast):
    advisor, past, future = forecast
    pairs = pairs_of(past, future[future.map(len) == 10], (0, 1))  # They fill the horizon.
    for ranks in (slice(0, 10), slice(100, 200)):
        chances, outcomes = [], []
        for pair, advice in zip(pairs, advisor.recommend_many(pairs, top=ranks.stop), strict=True):
            chances += [pick.chance for pick in advice.items[ranks]]
            outcomes += [p.item in future[pair[0]] | future[pair[1]] for p in advice.items[ranks]]
        assert np.mean(chances) == pytest.approx(np.mean(outcomes), rel=0.25)


def test_groups_with_no_relevant_item_count_for_chances_and_precision():
    advisor = api.fit("demo", "popular", {"relevance": "all"}, any_rating=True)
    assert advisor.recommend([1, 2]).items[0].chance < 0.03
    assert advisor.recommend([1, 2], epsilon=0.95, promise="precision").items == []
    assert "next shared items" in advisor.recommend([1, 2], 1, 0.5).confidence


def test_few_users_cannot_back_a_small_epsilon(ratings, tmp_path):
    ratings[ratings.user.astype(int) <= 45].to_csv(path := tmp_path / "45.csv", index=False)
    advisor = api.fit({"dataset": {"path": path}}, "popular")
    advice = advisor.recommend([1, 2], 3, epsilon=0.01)
    assert advice.set_size == advice.candidates and advice.calibration_groups <= 45
    assert "cannot show" in advice.confidence and "would give a shorter list" in advice.confidence
    other = float(advice.confidence.partition("ε = ")[2].split()[0])
    assert advisor.recommend([1, 2], 3, epsilon=other).set_size < advice.candidates


@pytest.mark.parametrize("members", ["a,b", "a,b,c,d"])
def test_with_too_few_users_to_calibrate_nothing_is_promised(cgrs, members):
    Path("few.csv").write_text("user,item\na,x\na,y\nb,y\nb,z\nc,x\nc,w\nd,v\ne,u\n")
    asked = f"recommend demo --set dataset.path=few.csv --members {members} --method grs"
    promised, plain = (
        " ".join(cgrs(asked + more).stdout.split()) for more in (" --epsilon .1", "")
    )
    assert "cannot show" in promised and "nothing is promised about what comes next" in promised
    assert "chance" not in plain.partition("rank")[2].partition("\n")[0].split()[:4]


def test_a_user_gives_up_their_last_items_and_those_of_their_latest_full_return():
    def visits(*lengths):
        return [PAUSE * 2 * at + place for at, n in enumerate(lengths) for place in range(n)]

    times = [visits(30), visits(8, 10, 11, 1), visits(29, 1), visits(2), visits(1)]
    rows = Rows.of_lists([range(len(own)) for own in times])
    goal = Goal("temporal", next_items=3)
    holdout = hold_out(Histories(rows, np.concatenate(times), "abcde", range(30), 0, goal=goal))

    def held_out(cut):
        return [rows.keep(cut.held_out).row(user).tolist() for user in range(5)]

    assert held_out(holdout.last) == [[27, 28, 29]] * 3 + [[1], []]
    assert held_out(holdout.one_back) == [[24, 25, 26]] * 3 + [[], []]
    assert held_out(holdout.on_return) == [[], [18, 19, 20], [], [], []]
    assert rows.totals(holdout.on_return.before).tolist() == [30, 18, 30, 2, 1]
    assert holdout.has_returned.tolist() == [False, True, True, False, False]


def test_members_who_have_come_back_are_calibrated_on_returns(tmp_path):
    """Within a visit everyone takes the same few items, and on a return any of many others."""
    rng, lines = np.random.default_rng(0), ["user,item,timestamp"]
    for user in range(300):
        items = [*rng.permutation(40)[:20]]
        if user < 100:
            items[10:10] = 40 + rng.permutation(400)[:10]
        times = [place + 10**6 * (user < 100 and place >= 10) for place in range(len(items))]
        lines += [f"{user},{item},{10**9 + time}" for item, time in zip(items, times, strict=True)]
    (path := tmp_path / "visits.csv").write_text("\n".join(lines))
    advisor = api.fit({"dataset": {"path": path}}, "popular")
    assert advisor.recommend([200], 1, 0.2).set_size < 25
    assert advisor.recommend([0], 1, 0.2).set_size > 250


def test_members_who_are_alike_are_also_calibrated_on_similar_groups(forecast):
    answerer = forecast[0].answerer
    whole, shares = answerer.seating.whole, {}
    for kind in ("random", "similar"):
        groups = draw_members(whole, whole.population, kind, 3, derive_many(100, kind))
        parties = [forecast[0].roster.party([whole.user_ids[u] for u in row]) for row in groups]
        found = answerer.by_profiles(parties).items()
        shares[kind] = (
            sum(len(at) for profiles, at in found if any(p.alike for p in profiles)) / 100
        )
    assert shares["random"] < 0.25 and shares["similar"] > 0.8


@pytest.mark.parametrize(
    ("scale", "changes", "any_rating", "expected"),
    [
        ([1, 5], {}, False, (4, 2, "no-misery")),
        ([0.5, 5], {}, False, (4, 2, "no-misery")),
        ([1, 5], {"relevance": "all"}, False, (4, 2, "all")),
        ([1, 5], {"ratings.like": 5}, False, (5, None, "any")),
        ([1, 5], {}, True, (None, None, "any")),
        (None, {}, False, (None, None, "any")),
    ],
)
def test_a_known_scale_aims_at_likes(demo, scale, changes, any_rating, expected):
    data = replace(demo, description=replace(demo.description, rating_scale=scale))
    aim = Aim.of(load_config("demo", changes), data, 10, any_rating)
    assert (aim.goal.like, aim.goal.dislike, aim.relevance) == expected
