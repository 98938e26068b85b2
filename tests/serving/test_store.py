import os
import pickle

import numpy as np
import pytest

from cgrs_cli import api
from cgrs_cli.recommenders.settings import METHODS
from cgrs_cli.serving import calibrator, store

KEY = "0" * 32


@pytest.fixture
def models(tmp_path, monkeypatch):
    monkeypatch.setenv("CGRS_DATA_DIR", str(tmp_path / "data"))
    (folder := tmp_path / "data" / "models").mkdir(parents=True)
    return folder


@pytest.mark.parametrize("method", sorted(set(METHODS) - {"scores"}))
def test_a_stored_model_answers_as_a_new_one_does(few_users, method, monkeypatch):
    def answers():
        advisor = api.fit(few_users, method)
        return advisor.recommend([4, 5], 5, 0.3, "hit"), advisor.recommend(
            [4], guests=["#159; #157"]
        )

    first = answers()
    monkeypatch.setattr(store, "write_archive", None)
    assert answers() == first


def test_the_command_mends_damage_and_takes_members_in_any_order(cgrs, models):
    asked = "recommend demo --method popular --epsilon 0.5 --format csv --members"
    first, kept = cgrs(f"{asked} 4,5"), cgrs(f"{asked} '5, 4'")
    for path in models.glob("*.npz"):
        content = path.read_bytes()
        path.unlink()
        path.write_bytes(content[:100] + bytes(400) + content[500:])
    mended = cgrs(f"{asked} 4,5")
    assert first.stdout == kept.stdout == mended.stdout
    assert ["Fitting" in result.stderr for result in (first, kept, mended)] == [True, False, True]


def test_only_our_own_files_are_ever_removed(models, monkeypatch):
    store.stored("1" * 32, lambda: np.zeros(200))
    ours = models / f"{'1' * 32}.npz"
    theirs = {
        "notes.txt": b"mine" * 500,
        f"{'2' * 32}.model": pickle.dumps(list(range(900))),
        f"{'3' * 32}.npz": b"a name like ours" * 200,
        "a copy.npz": ours.read_bytes(),
    }
    for name, content in theirs.items():
        (models / name).write_bytes(content)
    for path in models.iterdir():
        os.utime(path, (0, 0))
    monkeypatch.setattr(store, "KEPT_BYTES", 1000)
    store.stored("4" * 32, lambda: 1)
    assert ours.exists(), "this process still uses it"
    (models / f"{'4' * 32}.npz").unlink()
    monkeypatch.setattr(store, "_in_use", set())
    store.stored(KEY, lambda: 1)
    assert {path.name for path in models.iterdir()} == {*theirs, f"{KEY}.npz"}


def test_a_data_folder_that_cannot_be_written_still_gives_the_answer(cgrs, tmp_path, monkeypatch):
    asked = "recommend demo --method popular --members 1,2 --promise hit"
    expected = cgrs(asked).stdout
    (tmp_path / "a file").touch()  # Unlike permissions, this also stops the superuser.
    monkeypatch.setenv("CGRS_DATA_DIR", str(tmp_path / "a file" / "data"))
    assert cgrs(asked).stdout == expected


def test_many_strata_share_one_file(models):
    groups = [range(1, size + 1) for size in range(1, 7)]
    api.fit("demo", "popular").recommend_many(groups[:1])
    files = len(list(models.iterdir()))
    api.fit("demo", "popular").recommend_many(groups)
    assert len(list(models.iterdir())) == files + 1


def test_a_new_kind_of_group_does_not_cut_the_data_again(cgrs, models, monkeypatch):
    asked = "recommend demo --method ease --promise hit --epsilon 0.5 --format json --members"
    fresh = cgrs(f"{asked} 4,5,6").stdout
    for path in models.glob("*.npz"):
        path.unlink()
    cgrs(f"{asked} 4,5")
    monkeypatch.setattr(calibrator, "cut_at", None)
    monkeypatch.setattr(calibrator, "first_items", None)
    assert cgrs(f"{asked} 4,5,6").stdout == fresh
