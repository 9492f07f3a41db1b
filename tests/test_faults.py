import pytest

from benchmarks.faults.checker import Seen, violations
from benchmarks.faults.storm import Storm


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize("store", ["sqlite", "cosmos"])
def test_the_promises_hold_through_a_short_storm(tmp_path, store):
    storm = Storm(turns=90, kills=4, seed=1)
    assert storm.run(tmp_path, store) == []
    assert not storm.counts["retries after internal_error"]
    assert storm.counts["kills"] >= 4 and storm.counts["payments"] and storm.counts["resent requests"]


@pytest.mark.slow
@pytest.mark.timeout(600)
@pytest.mark.parametrize(("bug", "symptom"), [("no-journal", "ran twice"), ("no-replay", "repeated")])
def test_the_checker_catches_a_planted_bug(tmp_path, bug, symptom):
    found = Storm(turns=90, kills=0, seed=1).run(tmp_path, "sqlite", bug)
    assert any(violation.startswith(symptom) for violation in found)


@pytest.mark.parametrize(
    ("shown", "ledger", "symptom"),
    [
        ("ann-0-1", [], "lost"),
        ("ann-0-1 ann-0-0", [], "out of order"),
        ("ann-0-0 bob-0-0 ann-0-1", [], "crossed"),
        ("ann-0-0 ann-0-1", ["ann ann-0-0"], "ran unapproved"),
    ],
)
def test_the_checker_names_each_kind_of_violation(shown, ledger, symptom):
    replies = {"ann-0-0": [{"turn": 1, "text": "ann-0-0"}], "ann-0-1": [{"turn": 2, "text": shown}]}
    (found,) = violations([Seen("ann", list(replies), replies)], ledger)
    assert found.startswith(symptom)
