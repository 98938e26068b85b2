"""The examples of docs/python.md, run as it says."""

import json
import runpy
import shutil
import sys
from importlib import metadata
from pathlib import Path

import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def test_als_beats_popularity_alike_both_ways_and_no_repeat_leaks(cgrs, monkeypatch):
    pytest.importorskip("implicit")
    shutil.copytree(EXAMPLES, ".", dirs_exist_ok=True)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    folders = cgrs("split als-scores.yaml --out splits").stdout.split()
    monkeypatch.setattr(sys, "argv", ["als_scores.py", *folders])
    with threadpool_limits():  # The script's own limit ends with the block.
        runpy.run_path("als_scores.py")
    assert cgrs("run als-scores.yaml als-plugin.yaml --set groups.count=100").exit_code == 0

    saved, plugged = (
        pd.read_csv(f"results/als-{way}/per_group.csv").pivot_table("ndcg@10", "repeat", "method")
        for way in ("scores", "plugin")
    )
    assert len(folders) == len(saved) == 3
    assert (saved.als > saved.popular).all()
    assert saved.als.tolist() == pytest.approx(plugged.als.tolist(), abs=0.02)
    versions = json.loads(Path("results/als-plugin/manifest.json").read_text())["versions"]
    assert versions["implicit"] == metadata.version("implicit")
