import re
from pathlib import Path

import expenses
import helpdesk
import pytest

from agent_core import AgentConfig

EXPENSES = expenses.config
HELPDESK = helpdesk.config.model_copy(update={"file_search_enabled": False})
GARDEN = AgentConfig(
    name="garden",
    description="Advises on plants.",
    examples=[
        f"{verb} {plant}" for verb in ("when do I prune", "how often to water") for plant in ("roses", "figs", "ivy")
    ],
)
TRAVEL = AgentConfig(
    name="travel",
    description="Pays for trips.",
    examples=[
        "claim $30 for a taxi to the station",
        "reimburse me for the hotel in March",
        "can my train fare be refunded?",
        "I have a parking receipt",
        "did my flight claim get through?",
        "book me a flight to Oslo",
    ],
)


@pytest.fixture(autouse=True)
def two(installed):
    installed += [EXPENSES, HELPDESK]


def test_without_a_model_the_matcher_is_judged_on_examples_that_it_has_not_seen(run, installed):
    installed[0] = EXPENSES.model_copy(update={"examples": [*EXPENSES.examples, "the VPN is dropping again"]})
    report = run("--json")
    assert "matcher alone" in report["notes"][0]
    [matcher] = report["runs"]
    assert matcher["total"]["cases"] == len(EXPENSES.examples) + len(HELPDESK.examples) + 1
    assert [r["agent"] for r in matcher["results"] if r["message"] == "the VPN is dropping again"] == ["helpdesk"]
    assert not list(Path().iterdir())


def test_the_gate_lets_an_unrelated_specialist_in_and_stops_one_that_takes_cases(run, installed):
    run("--save-baseline", "base.json")
    saved = Path("base.json").read_text()
    installed[:] = [GARDEN, HELPDESK, EXPENSES.model_copy(update={"examples": ["expense a pen", *EXPENSES.examples]})]
    assert "No case regressed" in run("--baseline", "base.json")

    installed.append(TRAVEL)
    output = run("--baseline", "base.json", "--save-baseline", "base.json", code=1)
    assert re.search(r"travel now takes [4-7] of expenses' cases", output)
    assert "I have a receipt for parking" in output
    assert Path("base.json").read_text() == saved


def test_a_baseline_has_a_line_for_each_case_whatever_their_order(run, cases):
    records = [{"message": f"my VPN is down {n}", "agent": "helpdesk"} for n in range(3)]
    run(cases(*records), "--save-baseline", "a.json")
    run(cases(*reversed(records)), "--save-baseline", "b.json")
    assert Path("a.json").read_bytes() == Path("b.json").read_bytes()
    assert sum("VPN" in line for line in Path("a.json").read_text().splitlines()) == 3


def test_one_lost_case_of_a_file_fails_the_gate_and_a_regained_one_does_not(run, cases, installed):
    file = cases({"message": "book me a flight to Oslo", "agent": "none"})
    run(file, "--save-baseline", "base.json")
    installed.append(TRAVEL)
    [change] = run(file, "--baseline", "base.json", "--json", code=1)["comparisons"][0]["changes"]
    assert (change["kind"], change["before"], change["after"]) == ("regressed", "triage", "travel")
    run(file, "--save-baseline", "base.json")
    installed.pop()
    assert "1 of the cases for no one now passes" in run(file, "--baseline", "base.json")


def test_a_gate_that_would_compare_nothing_fails(run, cases):
    file = cases({"message": "my VPN is down", "agent": "helpdesk"})
    assert "no baseline at" in run(file, "--baseline", "base.json", code=1)
    run(file, "--save-baseline", "base.json")
    assert "none of these cases" in run(cases({"message": "hi", "agent": "none"}), "--baseline", "base.json", code=1)
    Path("base.json").write_text("<<<<<<< HEAD")
    assert "not a baseline" in run(file, "--baseline", "base.json", code=1)


def test_the_gate_fails_without_the_encoder(run, monkeypatch):
    monkeypatch.setenv("AGENTCORE_ENCODER", "./missing")
    assert "could not be loaded" in run(code=1)


def test_accuracy_confusion_and_the_least_allowed(run, cases):
    file = cases(
        {"dialogue": ["I need to submit an expense", "yes please"], "agent": "expenses"},
        {"message": "I forgot my password", "agent": "expenses"},
    )
    [matcher] = run(file, "--min-accuracy", "50%", "--json")["runs"]
    assert matcher["confusion"] == {"expenses": {"expenses": 1, "helpdesk": 1}}
    assert (matcher["total"]["direct_share"], matcher["total"]["direct_precision"]) == (1, 0.5)
    assert "1 of 2 (50.0%) is under 51.0%" in run(file, "--min-accuracy", "0.51", code=1)


@pytest.mark.parametrize(
    ("arguments", "code", "told"),
    [
        (["--min-accuracy", "90"], 2, "such as 90%"),
        (["--min-accuracy", "nan"], 2, "such as 90%"),
        (["--save-baseline", "cases.jsonl"], 2, "file of cases"),
        (["--html", "no/where.html"], 2, "no folder"),
        (["--mode", "handof"], 1, "Did you mean 'handoff'"),
        (["--mode", "handoff"], 1, "needs a model"),
    ],
)
def test_wrong_options_are_refused_before_any_work(run, arguments, code, told):
    assert told in run(*arguments, code=code)


def test_messages_stay_text_in_the_terminal_and_on_the_page(run, cases):
    message = "VPN \x1b[2J [/bold] <script>alert(1)</script> {{ 7 * 7 }}"
    output = run(cases({"message": message, "agent": "expenses", "<b>": 1}), "--html", "page.html")
    assert "\\x1b[2J [/bold]" in output
    page = Path("page.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)&lt;/script&gt; {{ 7 * 7 }}" in page
    assert "ignored: &lt;b&gt;" in page
    assert "<script" not in page
    assert "http" not in page.replace("http-equiv", "")
