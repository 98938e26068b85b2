import pytest

from tests.report.made_up import method
from tests.report.picking import named, study, texts, verdict

ACCURATE, VALID, SMALL = "than grs", "sets are valid", "smaller than those of popular"
SIZE, LEADER, FAIR = "Group size", "most accurate", "no hit"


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
    found = verdict(study(folder(method("cgrs", score), method("grs"))), ACCURATE)
    assert (found.outcome, found.scope, found.provisional) == (outcome, scope, True)


def test_a_lead_that_depends_on_the_split_is_not_clear(folder):
    """Pooling the 150 groups would call this mean lead of 0.03 significant."""
    cgrs = method("cgrs", lambda repeat, **_: [0.6, 0.5, 0.49][repeat])
    found = verdict(study(folder(cgrs, method("grs"), repeats=3)), ACCURATE)
    assert (found.outcome, found.provisional) == ("no clear difference", False)
    assert "+0.030" in found.findings[0]


def test_methods_are_told_by_name_and_paired_by_options(folder):
    path = folder(
        method("grs", 0.9, label="a", statistics="association"),
        method("grs", 0.4, label="b", statistics="precedence"),
        method("cgrs", 0.5, label="c", statistics="precedence"),
        method("popular", 0.1, label="cgrs"),
    )
    found = verdict(study(path), ACCURATE)
    assert found.findings[0].startswith("Holds at sizes 2–3: the difference in NDCG@10 is +0.100 (")


def test_a_tiny_difference_is_not_written_as_zero(folder):
    found = verdict(study(folder(method("cgrs", 0.4998), method("grs"))), ACCURATE)
    assert "is -0.0002 (" in found.findings[0]


def test_a_miss_rate_above_epsilon_fails_and_stands_out(folder):
    section = study(folder(method("cgrs", miss=lambda size, **_: 1.5 if size == 3 else 0.5)))
    found = verdict(section, VALID)
    assert found.outcome == "fails"
    assert "is 0.300 at ε = 0.2, for random groups of 3" in found.findings[0]
    table = named(section.tables, "paper-miss-rate-cgrs")
    assert [cells[0].alarm for _, cells in table.rows] == [False, True]
    small, large = named(section.charts, "paper-miss-rate-cgrs").series
    assert (small.alarms, large.alarms) == ([False, False], [True, True])
    assert large.y == pytest.approx([0.05, 0.1], abs=1e-3)


@pytest.mark.parametrize(
    ("items", "miss", "outcome"),
    [(400, 0.5, "holds"), (700, 0.5, "fails"), (400, 4, "no clear difference")],
)
def test_the_paper_s_sets_must_beat_popular_s_and_not_by_missing_more(folder, items, miss, outcome):
    """700 of the 1,000 candidates would beat a blind pick, which needs 900."""
    path = folder(method("cgrs", miss=miss, items=items), method("popular", items=500))
    assert verdict(study(path), SMALL).outcome == outcome


def test_group_size_is_judged_by_the_lead_over_popular(folder):
    def rising(start, slope):
        return lambda size, **_: start + slope * size

    popular, sizes = method("popular", rising(0.3, 0.02)), [2, 9, 10]
    in_step = study(folder(method("cgrs", rising(0.4, 0.02)), popular, sizes=sizes))
    assert verdict(in_step, SIZE).outcome == "no clear difference"
    path = folder(method("cgrs", rising(0.4, 0.01)), popular, sizes=sizes)
    assert "from +0.080 at size 2 to " in verdict(study(path), SIZE).findings[0]
    assert verdict(study(path), SIZE).outcome == "holds"
    assert verdict(study(folder(method("cgrs"))), SIZE).outcome == "not judged"


@pytest.mark.parametrize(("share", "outcome"), [(0.42, "fails"), (0.3, "holds")])
def test_fairness_counts_the_members_with_no_hit(folder, share, outcome):
    found = verdict(study(folder(method("cgrs", share), method("popular", 0.34))), FAIR)
    assert found.outcome == outcome
    assert f"({share:.3f} against 0.340" in found.findings[0]


@pytest.mark.parametrize(
    ("names", "asked", "subject"),
    [
        (["ease", "blend", "cgrs"], None, "cgrs"),
        (["ease", "blend"], None, "blend"),
        (["random", "ease", "grs"], None, "ease"),
        (["ease", "cgrs"], "ease", "ease"),
    ],
)
def test_the_verdicts_are_about_the_reference(folder, names, asked, subject):
    section = study(folder(method("popular"), *map(method, names)), reference=asked)
    assert verdict(section, FAIR).claim.startswith(f"{subject} leaves")
    assert any("paper" in each.claim for each in section.verdicts) == ("cgrs" in names)


def test_a_reference_that_is_behind_fails_where_the_leader_holds(folder):
    path = folder(method("ease", 0.6, items=600), method("grs", items=400))
    assert verdict(study(path), LEADER).outcome == "holds"
    section = study(path, reference="grs")
    assert verdict(section, "grs is the most accurate").outcome == "fails"
    assert verdict(section, "grs has the smallest").outcome == "holds"


@pytest.mark.parametrize(("second", "outcome"), [(0.55, "holds"), (0.6, "no clear difference")])
def test_the_leader_must_beat_every_other(folder, second, outcome):
    path = folder(method("popular"), method("ease", second), method("blend", 0.6))
    assert verdict(study(path), LEADER).outcome == outcome


def test_a_verdict_names_the_methods_that_its_table_sets_in_bold(folder):
    path = folder(method("ease"), method("blend", lambda size, **_: 0.7 if size == 2 else 0.45))
    scope = verdict(study(path), LEADER).scope
    assert scope == "at size 3; holds at size 2; best mean: ease at size 3 and blend at size 2"


def test_without_per_group_results_the_tests_are_unpaired(folder):
    path = folder(method("cgrs", 0.6), method("grs"))
    (path / "per_group.csv").unlink()
    section = study(path)
    assert verdict(section, ACCURATE).outcome == "holds"
    assert "unpaired" in verdict(section, ACCURATE).findings[-1]
    assert "+0.100" in verdict(section, ACCURATE).findings[0]
    assert verdict(section, VALID).outcome == "holds"
    assert "no paired tests" in section.tables[0].caption
    assert texts(section.tables[0])["2"] == ["0.600", "0.500"]
