"""The keys about ratings, splits and candidates, through the command."""

from pathlib import Path

import pandas as pd
import pytest

from tests.commands.folders import SMALL


def test_likes_narrow_what_is_relevant_and_a_sweep_may_add_a_metric(cgrs):
    sweep = "--set ratings.like=4 --set sweep.ratings.dislike=[null,2]"
    assert cgrs(f"run {SMALL} {sweep} --out liked").exit_code == 0
    cgrs(f"run {SMALL} --out all")
    liked, everything = (
        pd.read_csv(f"{name}/summary.csv").groupby("metric") for name in ("liked", "all")
    )
    assert liked["mean"].mean()["precision@10"] < everything["mean"].mean()["precision@10"]
    assert set(liked.get_group("disliked@10").variant) == {"ratings.dislike=2"}
    filled = pd.read_csv("liked/per_group.csv").groupby("variant")["disliked@10"].count()
    assert filled.to_dict() == {"ratings.dislike=2": 240, "ratings.dislike=null": 0}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("relevance=no-misery", "needs ratings.dislike"),
        ("ratings.like=3 ratings.dislike=3", "lower than 'like'"),
        ("ratings.like=40", "the highest is 5"),
        ("ratings.like=4 dataset.path=plain.csv", "has no ratings"),
        ("ratings.gain=graded dataset.path=signed.csv", "some are negative"),
        ("split.step=0.1", "global-time"),
        ("split.kind=global-time split.step=0.2 repeats=4", "past the first rating"),
        ("split.kind=leave-one-out split.train=0.8", "no effect"),
        ("candidates=listed", "needs groups.negatives"),
        ("groups.train=plain.csv", "needs 'file'"),
        ("calibration.by=size2", "popularity"),
    ],
)
def test_settings_that_cannot_work_are_refused(cgrs, settings, message):
    rows = [(user, item) for user in range(9) for item in range(user % 3, 9, 2)]
    Path("plain.csv").write_text("user,item\n" + "".join(f"u{u},i{o}\n" for u, o in rows))
    Path("signed.csv").write_text(
        "user,item,rating\n" + "".join(f"u{u},i{o},{o - 4}\n" for u, o in rows)
    )
    result = cgrs(" --set ".join([f"run {SMALL}", *settings.split()]))
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr


def test_results_are_made_again_when_only_the_ratings_change(cgrs):
    rows = [(user, item) for user in range(12) for item in range(user % 3, 20, 2)]
    for shift in (0, 1):
        lines = "".join(f"u{u},i{o},{(u + o + shift) % 5 + 1}\n" for u, o in rows)
        Path("own.csv").write_text("user,item,rating\n" + lines)
        assert cgrs(f"run {SMALL} --set dataset.path=own.csv --set ratings.like=3").exit_code == 0
    assert Path("results/demo/earlier").exists()
