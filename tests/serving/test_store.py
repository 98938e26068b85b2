import os
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

from cgrs_cli import api
from cgrs_cli.compute.rows import Rows
from cgrs_cli.recommenders.settings import METHODS
from cgrs_cli.serving import store
from cgrs_cli.serving.packing import unpack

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
    monkeypatch.setattr(store, "_write", None)
    assert answers() == first


def test_values_come_back_as_they_were(models):
    table = np.arange(12, dtype=np.float32).reshape(3, 4)
    arrays = [table, table.T, table[:, ::2], np.empty((0, 2), bool), np.array(3)]
    plain = {(1, "a"): [None, 2.5, np.inf, "array"], "b": ("list", slice(2), np.float32(0.1))}
    store.stored(KEY, lambda: (arrays, plain, Rows.of_lists([[1], [2]]), sparse.csr_array(table)))
    same_arrays, same_plain, rows, matrix = store.stored(KEY, pytest.fail)
    for array, same in zip(arrays, same_arrays, strict=True):
        np.testing.assert_array_equal(array, same, strict=True)
    assert same_plain == plain and rows.row(1).tolist() == [2]
    assert (matrix.toarray() == table).all()


def test_damage_to_any_part_of_a_file_is_found(models):
    store.stored(KEY, lambda: np.arange(1, 40))
    whole = (path := models / f"{KEY}.arrays").read_bytes()
    flipped = [
        whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :] for at in range(0, len(whole), 7)
    ]
    for damaged in [b"", whole[:-1], whole[:100], whole + b"\0", *flipped]:
        path.unlink()
        path.write_bytes(damaged)
        assert store.stored(KEY, lambda: "made again") == "made again"


def test_the_command_mends_damage_and_takes_members_in_any_order(cgrs, models):
    asked = "recommend demo --method popular --epsilon 0.5 --format csv --members"
    first, kept = cgrs(f"{asked} 4,5"), cgrs(f"{asked} '5, 4'")
    for path in models.glob("*.arrays"):
        content = path.read_bytes()
        path.unlink()
        path.write_bytes(content[:-5000] + bytes(4096) + content[-904:])
    mended = cgrs(f"{asked} 4,5")
    assert first.stdout == kept.stdout == mended.stdout
    assert ["Fitting" in result.stderr for result in (first, kept, mended)] == [True, False, True]


def test_only_our_own_files_are_ever_removed(models, monkeypatch):
    store.stored("1" * 32, lambda: np.zeros(200))
    ours = models / f"{'1' * 32}.arrays"
    theirs = {
        "notes.txt": b"mine" * 500,
        f"{'2' * 32}.model": pickle.dumps(list(range(900))),
        f"{'3' * 32}.arrays": b"a name like ours" * 200,
        "a copy.arrays": ours.read_bytes(),
    }
    for name, content in theirs.items():
        (models / name).write_bytes(content)
    for path in models.iterdir():
        os.utime(path, (0, 0))
    monkeypatch.setattr(store, "KEPT_BYTES", 1000)
    store.stored("4" * 32, lambda: 1)
    assert ours.exists(), "this process still uses it"
    (models / f"{'4' * 32}.arrays").unlink()
    monkeypatch.setattr(store, "_in_use", set())
    store.stored(KEY, lambda: 1)
    assert {path.name for path in models.iterdir()} == {*theirs, f"{KEY}.arrays"}


def test_a_pickle_in_the_place_of_a_model_is_never_run(models):
    class Trap:
        def __reduce__(self):
            return Path.touch, (models / "ran",)

    (models / f"{KEY}.arrays").write_bytes(pickle.dumps(Trap()))
    assert store.stored(KEY, lambda: "new") == "new"
    assert not (models / "ran").exists()


@pytest.mark.parametrize(
    ("module", "name"), [("pathlib", "PosixPath"), ("cgrs_cli.serving.store", "Path")]
)
def test_only_classes_of_this_package_are_restored(module, name):
    with pytest.raises(ValueError):
        unpack(["object", module, name, ["dict"]], [])


def test_a_data_folder_that_cannot_be_written_still_gives_the_answer(cgrs, tmp_path, monkeypatch):
    asked = "recommend demo --method popular --members 1,2 --promise hit"
    expected = cgrs(asked).stdout
    (tmp_path / "a file").touch()  # Unlike permissions, this also stops the superuser.
    monkeypatch.setenv("CGRS_DATA_DIR", str(tmp_path / "a file" / "data"))
    assert cgrs(asked).stdout == expected
