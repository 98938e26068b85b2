import pytest

from cgrs_cli.report.contents import build_report
from tests.report.made_up import method

ACCURATE, VALID, SMALL, SIZE, CALIBRATED, LEADER = range(6)


def verdicts(*folders):
    (study,) = build_report(folders).studies
    return study.verdicts


@pytest.mark.parametrize(
    ("score", "outcome", "scope"),
    [
        (0.52, "holds", "at sizes 2–3"),
        (0.48, "fails", "at sizes 2–3"),
        (0.5, "no clear difference", "at sizes 2–3"),
        (lambda size, **_: 0.52 if size == 2 else 0.48, "fails", "at size 3; holds at size 2"),
    ],
)
def test_accuracy_is_judged_by_paired_tests(folder, score, outcome, scope):
    verdict = verdicts(folder(method("cgrs", score), method("grs")))[ACCURATE]
    assert (verdict.outcome, verdict.scope, verdict.provisional) == (outcome, scope, True)


def test_a_lead_that_depends_on_the_split_is_not_clear(folder):
    """Pooling the 150 groups would call this mean lead of 0.03 significant."""
    cgrs = method("cgrs", lambda repeat, **_: [0.6, 0.5, 0.49][repeat])
    verdict = verdicts(folder(cgrs, method("grs"), repeats=3))[ACCURATE]
    assert (verdict.outcome, verdict.provisional) == ("no clear difference", False)
    assert "+0.030" in verdict.findings[0]


def test_methods_are_told_by_name_and_paired_by_options(folder):
    path = folder(
        method("grs", 0.9, label="a", statistics="association"),
        method("grs", 0.4, label="b", statistics="precedence"),
        method("cgrs", 0.5, label="c", statistics="precedence"),
        method("popular", 0.1, label="cgrs"),
    )
    verdict = verdicts(path)[ACCURATE]
    assert verdict.findings[0] == "Holds at sizes 2–3: NDCG@10 differs by +0.100."


def test_a_miss_rate_above_epsilon_fails_and_stands_out(folder):
    path = folder(method("cgrs", miss=lambda size, **_: 1.5 if size == 3 else 0.5))
    (study,) = build_report([path]).studies
    assert study.verdicts[VALID].outcome == "fails"
    assert "misses 0.300 at ε = 0.2, for random groups of 3" in study.verdicts[VALID].findings[0]
    table = next(table for table in study.tables if table.name == "miss-rate")
    assert [cells[0].alarm for _, cells in table.rows] == [False, True]
    chart = next(chart for chart in study.charts if chart.name == "miss-rate-by-epsilon")
    assert chart.series[0].alarms == [True, True]


@pytest.mark.parametrize(
    ("repeats", "miss", "outcome"),
    [
        (1, 1.5, "not judged"),
        (4, 1.5, "fails"),
        (4, 0.98, "holds"),
        (4, lambda repeat, **_: 0.7 + repeat / 5, "no clear difference"),
    ],
)
def test_calibrated_sets_are_judged_only_over_repeats(folder, repeats, miss, outcome):
    found = verdicts(folder(method("ease", miss=miss), repeats=repeats))
    assert found[CALIBRATED].outcome == outcome
    assert {found[claim].outcome for claim in (ACCURATE, VALID, SMALL, LEADER)} == {"not judged"}


@pytest.mark.parametrize(
    ("items", "miss", "outcome"), [(700, 0.5, "holds"), (950, 0.5, "fails"), (700, 4, "fails")]
)
def test_sets_are_not_small_for_missing_too_much(folder, items, miss, outcome):
    assert verdicts(folder(method("cgrs", miss=miss, items=items)))[SMALL].outcome == outcome


def test_group_size_compares_the_smallest_with_the_largest(folder):
    path = folder(method("cgrs", lambda size, **_: 0.8 - size / 50), sizes=[2, 9, 10])
    assert "falls from 0.760 at size 2 to 0.600 at size 10" in verdicts(path)[SIZE].findings[0]
    assert verdicts(folder(method("cgrs")))[SIZE].outcome == "no clear difference"
    assert verdicts(folder(method("cgrs"), sizes=[2]))[SIZE].outcome == "not judged"


@pytest.mark.parametrize(("second", "outcome"), [(0.55, "holds"), (0.6, "no clear difference")])
def test_the_leader_must_beat_every_other(folder, second, outcome):
    path = folder(method("popular"), method("ease", second), method("blend", 0.6))
    assert verdicts(path)[LEADER].outcome == outcome


def test_the_leader_is_named_apart_from_where_it_leads(folder):
    path = folder(method("ease"), method("blend", lambda size, **_: 0.7 if size == 2 else 0.45))
    scope = verdicts(path)[LEADER].scope
    assert scope == "at size 3; holds at size 2; blend has the highest mean"


def test_published_folders_report_without_paired_tests(folder):
    path = folder(method("cgrs", 0.6), method("grs"))
    (path / "per_group.csv").unlink()
    (study,) = build_report([path]).studies
    assert study.verdicts[ACCURATE].outcome == "not judged"
    assert "+0.100" in study.verdicts[ACCURATE].findings[0]
    assert study.verdicts[VALID].outcome == "holds"
    assert "no paired tests" in study.tables[0].caption
