import shlex
import subprocess
import sys
from pathlib import Path

_ONCE = "demo --set repeats=1"
SMALL = f"{_ONCE} --set groups.sizes=[2,3] --set groups.count=60 --set methods=[cgrs,popular]"
TINY = f"{_ONCE} --set groups.sizes=2 --set groups.count=20 --set methods=popular"
CSVS = ("summary.csv", "validity.csv", "per_group.csv", "groups.csv", "guarantees.csv")


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in CSVS}


def start(line, **options):
    """The command, as a process of its own."""
    command = [Path(sys.executable).with_name("cgrs"), *shlex.split(line)]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
    return subprocess.Popen(command, **pipes | options)
