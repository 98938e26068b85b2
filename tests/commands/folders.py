from pathlib import Path

SMALL = "demo --set groups.sizes=[2,3] --set groups.count=60 --set methods=[cgrs,popular]"
CSVS = ("summary.csv", "validity.csv", "per_group.csv", "groups.csv", "guarantees.csv")


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in CSVS}
