"""What users stored with a release must open in every later one. Never regenerate these files.

`format-1` holds invented ratings, a config, and the folder that release 0.1.0 wrote from them.
"""

import shutil
from pathlib import Path

import pandas as pd

from cgrs_cli import api

STORED = Path(__file__).with_name("format-1")


def test_a_folder_of_format_1_opens_whole():
    results = api.Results(STORED / "small")
    assert results.manifest["versions"]["cgrs"] == "0.1.0"
    tables = results.summary, results.validity, results.per_group, results.groups
    assert [len(table) for table in tables] == [72, 16, 144, 120]


def test_a_folder_of_format_1_makes_a_report(cgrs):
    assert cgrs(f"report {STORED / 'small'} --out report").exit_code == 0
    assert "popular" in Path("report/index.html").read_text("utf-8")


def test_a_stored_config_gives_the_same_rankings_and_keeps_the_stored_results(cgrs):
    shutil.copytree(STORED / "small", "results/small")
    assert cgrs(f"run {STORED / 'small.yaml'}").exit_code == 0
    (aside,) = Path("results/small/earlier").iterdir()
    for stored in (STORED / "small").iterdir():
        assert (aside / stored.name).read_bytes() == stored.read_bytes()
    before, now = api.Results(aside).per_group, api.Results("results/small").per_group
    checksums = {
        api.Results(path).manifest["data"]["checksum"] for path in (aside, "results/small")
    }
    assert len(checksums) == 1  # So a report can pair new results with stored ones.
    same = [column for column in before if not column.startswith("calibrated")]
    pd.testing.assert_frame_equal(now[same], before[same])
