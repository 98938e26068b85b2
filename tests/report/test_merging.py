import pytest

from cgrs_cli.errors import UsageError
from cgrs_cli.report.contents import build_report
from tests.report.made_up import method


def texts(table):
    return {label: [cell.text for cell in cells] for label, cells in table.rows}


def test_separate_jobs_give_the_report_of_one(demo, run_demo):
    jobs = [
        run_demo("methods=[cgrs]"),
        run_demo("methods=[grs, popular, random]", "groups.sizes=[4]"),
        run_demo("groups.sizes=[2]"),
    ]
    merged = build_report(jobs, size=2)
    (together,), (whole,) = merged.studies, build_report([demo]).studies
    assert together.verdicts == whole.verdicts
    assert [table.rows for table in together.tables] == [table.rows for table in whole.tables]
    assert not [note for note in merged.notes if "different results" in note]


def test_protocols_and_datasets_stand_side_by_side(folder):
    report = build_report(
        [
            folder(method("grs", 0.2)),
            folder(method("grs", 0.4), kind="temporal"),
            folder(method("grs", 0.6), method("ease", 0.7), data="other"),
        ]
    )
    assert texts(report.across[0].tables[0]) == {
        "toy (split.kind=random)": ["0.200", "–"],
        "toy (split.kind=temporal)": ["0.400", "–"],
        "other": ["0.600", "0.700"],
    }
    assert len({table.name for table in report.tables}) == len(report.tables)


def test_one_label_with_different_options_is_two_methods(folder):
    report = build_report([folder(method("ease", 0.2, l2=1)), folder(method("ease", 0.4, l2=50))])
    table = report.studies[0].tables[0]
    assert table.columns == ["ease (l2=1)", "ease (l2=50)"]
    assert [(c.text, c.best, c.mark) for c in table.rows[0][1]] == [
        ("0.200", False, "†"),
        ("0.400", True, ""),
    ]


@pytest.mark.parametrize("change", [{"score": 0.4}, {"miss": 0.9}])
def test_folders_that_disagree_are_both_shown(folder, change):
    first, second = (folder(method("grs", **own), method("popular")) for own in ({}, change))
    report = build_report([first, second])
    table = report.studies[0].tables[0]
    assert table.columns == ["grs (in run-0)", "popular", "grs (in run-1)"]
    assert texts(table)["2"] == ["0.500", "0.500", f"{change.get('score', 0.5):.3f}"]
    assert "different results for grs" in report.notes[0]
    with pytest.raises(UsageError, match="fits several"):
        build_report([first, second], reference="grs")


@pytest.mark.parametrize(
    ("changes", "named"),
    [
        ({"config": {"ratings": {"like": 4}}}, "ratings.like=4.0"),
        ({"config": {"ratings": {"dislike": 2}}}, "ratings.dislike=2.0"),
        ({"config": {"ratings": {"gain": "graded"}}}, "ratings.gain=graded"),
        ({"config": {"calibration": {"delta": 0.05}}}, "calibration.delta=0.05"),
        ({"config": {"calibration": {"overlap": "none"}}}, "calibration.overlap=none"),
        ({"config": {"calibration": {"kind": "similar"}}}, "calibration.kind=similar"),
        (
            {"config": {"calibration": {"max_length": 9}, "guarantees": ["precision"]}},
            "calibration.max_length=9",
        ),
        ({"variant": {"calibrated_by": ["activity"]}}, "calibration.by=[activity]"),
        ({"variant": {"candidates": "all"}}, "candidates=all"),
        ({"step": 0.05}, "split.step=0.05"),
    ],
)
def test_what_changes_the_truth_or_the_sets_makes_another_study(folder, changes, named):
    report = build_report([folder(method("grs")), folder(method("grs"), **changes)])
    assert [study.title for study in report.studies] == ["toy", f"toy ({named})"]


def test_guarantees_stand_side_by_side_too(folder):
    hit = folder(method("grs"), losses={("hit", "all"): 0.9})
    (across,) = build_report([hit, folder(method("grs"), data="other")]).across
    table = next(table for table in across.tables if table.name == "hit-length-by-dataset")
    assert texts(table) == {"toy": ["12.0"]}


def test_a_further_guarantee_joins_the_study(folder):
    hit = {"losses": {("hit", "all"): 0.9}, "config": {"guarantees": ["hit"]}}
    (study,) = build_report([folder(method("grs")), folder(method("grs"), **hit)]).studies
    assert "toy-hit-loss" in [table.name for table in study.tables]


@pytest.mark.parametrize("validation", [None, 0.2])
def test_a_sweep_picks_only_on_validation_data(folder, validation):
    points = [
        folder(method("ease", score, l2=l2), values={"l2": l2}, validation=validation)
        for l2, score in [(100, 0.4), (1, 0.3), (10, 0.6)]
    ]
    (sweep,) = build_report([*points, folder(method("grs"), validation=validation)]).sweeps
    table = sweep.tables[0]
    assert list(texts(table).items()) == [
        ("1", ["0.300", "0.500"]),
        ("10", ["0.600", "0.500"]),
        ("100", ["0.400", "0.500"]),
    ]
    assert sweep.charts[0].series[0].x == [1, 10, 100]
    assert [cells[0].best for _, cells in table.rows] == [False, bool(validation), False]
    assert ("on validation data" in table.caption) == bool(validation)
    if validation:
        assert sweep.remarks == ["Best for ease on validation data: l2=10 (NDCG@10 0.600)."]
    else:
        assert "no best value is named" in sweep.remarks[0]


def test_a_real_sweep_names_only_the_keys_that_touch_a_method(run_demo):
    grid = "sweep={top_factors: [1, all], probe_share: [0.25, 0.5]}"
    (sweep,) = build_report([run_demo(grid, "split.validation=0.2")]).sweeps
    cgrs, grs = sweep.remarks
    assert "probe_share=" in cgrs
    assert grs.startswith("Best for grs on validation data: top_factors=1 (")
    assert {chart.stamp for chart in sweep.charts} == {"synthetic data, validation data"}


def test_a_sweep_of_the_protocol_has_no_best(run_demo):
    path = run_demo("sweep={split.train: [0.5, 0.8]}", "split.validation=0.2", "methods=[grs]")
    (sweep,) = build_report([path]).sweeps
    assert list(texts(sweep.tables[0])) == ["0.5", "0.8"]
    assert "differ in protocol" in sweep.remarks[0]


def test_a_sweep_of_the_sizes_shows_each_point_s_own_groups(run_demo):
    (sweep,) = build_report([run_demo("sweep={groups.sizes: [[2], [3]]}", "methods=[grs]")]).sweeps
    assert sweep.charts[0].ticks == {0: "[2]", 1: "[3]"}
    assert len(sweep.charts[0].series[0].y) == 2


def test_a_size_that_had_no_group_is_left_out(run_demo):
    path = run_demo("groups.count=4", "relevance=all", "groups.sizes=[2, 30]", "methods=[grs]")
    assert list(texts(build_report([path]).studies[0].tables[0])) == ["2"]


def test_a_large_report_holds_less_unless_it_is_full(folder):
    paths = [folder(method("grs"), data=name) for name in "abcde"]
    brief, full = (build_report(paths, full=flag).studies[0] for flag in (False, True))
    assert [chart.name for chart in brief.charts] == ["a-ndcg-10-by-size", "a-set-size-by-size"]
    assert len(brief.tables) < len(full.tables)
    assert "a-auc-by-size" in {t.name for t in full.tables} & {c.name for c in full.charts}


def test_each_kind_has_its_own_tables(demo, run_demo):
    (study,) = build_report([demo, run_demo("groups.kinds=[similar]")]).studies
    headings = {table.name: table.heading for table in study.tables}
    assert headings["synthetic-demo-similar-auc-by-size"] == "AUC by group size, similar groups"
    assert len(set(headings.values())) == len(study.tables)
