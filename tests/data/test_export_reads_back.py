import csv
import random

import pytest

from cgrs_cli.data.load import load
from cgrs_cli.data.settings import DatasetSettings
from tests.data.views import pairs

ITEMS = ["007", "7", "=1+1", "+1 (2013)", "'Til Dawn", 'The "Lamp", Lit', "a;b|c::d", "é", "1.10"]


@pytest.mark.parametrize("time", ["{}", "16000{:05}", "-16000{:05}.5", "1600000000.{:06}"])
def test_an_exported_split_reads_back_the_same(cgrs, tmp_path, time):
    chance = random.Random(0)
    with (tmp_path / "own.csv").open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["user", "item", "rating", "time"])
        for user in range(40):
            for item in chance.sample(ITEMS, 7):
                moment = time.format(chance.randrange(9_999))
                writer.writerow([f"u{user}", item, chance.choice([0.1, 3.3, 5, 1e7]), moment])
    (tmp_path / "c.yaml").write_text(
        "dataset: {path: own.csv}\ngroups: {sizes: [2], count: 20}\nmethods: [popular]\n"
    )
    assert cgrs("run c.yaml --export --out out").exit_code == 0

    own, export = load(DatasetSettings(path=tmp_path / "own.csv")), tmp_path / "out/export"
    again = load(DatasetSettings(path=export / "train.csv", test=export / "test.csv"))
    assert pairs(again) == pairs(own)
    assert again.ratings.tolist() == own.ratings.tolist()
    assert again.times.tolist() == own.times.tolist()
    assert again.held_out.sum() == len((export / "test.csv").read_bytes().splitlines()) - 1
