"""The command among pipes, other encodings and odd names, and what it imports."""

import os
import re
from pathlib import Path

import pytest

from tests.commands.folders import TINY, start


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_redirected_output_is_utf_8_whatever_the_locale(cgrs, encoding):
    process = start(f"run {TINY} --out 推", env=os.environ | {"PYTHONIOENCODING": encoding})
    printed = process.communicate()[0]
    assert (process.returncode, "ε = 0.1" in printed, "Results: 推" in printed) == (0, True, True)


def test_escape_codes_are_spelt_out_in_tables_messages_and_errors(cgrs):
    pairs = "".join(f"u{u},i{(u + i) % 9}\n" for u in range(9) for i in range(5))
    name = "a\x1b]0;title\x07\x9b2J.csv"
    Path(name).write_text(f"user,item\n{pairs}")
    for line in (f"run {TINY}", "preprocess demo", f"run {TINY} --set split=temporal"):
        result = cgrs(f"{line} --set 'dataset.path={name}'")
        assert r"a\u001b]0;title\u0007\u009b2J" in result.output
        assert not set(result.output) & set("\x1b\x07\x9b")


def test_a_huge_value_is_not_echoed_whole(cgrs):
    message = cgrs(f"run demo --set sweep={'x' * 5000}").stderr
    assert ("should hold keys and values" in message, len(message) < 1300) == (True, True)


def test_a_closed_pipe_stops_no_work(cgrs):
    Path("second.yaml").write_text("dataset: demo")
    reader, writer = os.pipe()
    os.close(reader)
    process = start(f"run second.yaml {TINY}", stdout=writer, stderr=writer)
    os.close(writer)
    assert process.wait() == 0
    assert len(list(Path("results").glob("*/manifest.json"))) == 2


@pytest.mark.parametrize(
    ("line", "status", "unwanted"),
    [
        ("--help", 0, {"numpy", "pydantic"}),
        ("run demo --set groups.sizs=2", 2, {"numpy"}),
        (f"run {TINY} --export", 0, {"pandas", "dask", "distributed", "matplotlib"}),
    ],
)
def test_a_command_imports_only_what_it_needs(cgrs, line, status, unwanted):
    process = start(line, env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"})
    imported = set(re.findall(r"\| +(\w+)$", process.communicate()[1], re.MULTILINE))
    assert (process.returncode, "click" in imported, imported & unwanted) == (status, True, set())
