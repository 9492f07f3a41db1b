import re
from pathlib import Path

import pytest

from agent_core import AgentConfig, Memory, agent_middleware, tool
from agent_core.evaluation.outcome import Outcome
from agent_core.events import Route, Text, ToolCalled
from agent_core.testing.script import Answer, Fail
from tests.cast import helpdesk
from tests.cast.model import play

refunded, seen = [], []


async def lookup(invoice: int, memory: Memory) -> str:
    """Look an invoice up."""
    print("noise")
    seen.append(await memory.update("looks", lambda count: count + 1, 0))
    return "private result"


@tool(approval_mode="always_require")
def refund(invoice: int) -> str:
    """Refund an invoice."""
    refunded.append(invoice)
    return "Refunded"


BILLING = AgentConfig(
    name="billing",
    description="Invoices and refunds.",
    instructions="You are billing.",
    examples=["show invoice 1", "refund 2", "I was charged twice", "where is my invoice?", "I want a refund"],
    tools=[lookup, refund],
)


@pytest.fixture(autouse=True)
def project(installed, model, monkeypatch):
    installed += [BILLING, helpdesk.config]
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("AGENTCORE_MODEL", "test")
    monkeypatch.setenv("AGENTCORE_STORE", "own.db")
    refunded.clear()
    seen.clear()


def test_whole_turns_are_judged_with_no_approval_given_and_no_store_touched(run, cases, model):
    file = cases(
        {"message": "refund 7", "agent": "billing", "tool": "refund", "arguments": {"invoice": "7"}},
        {"dialogue": ["refund 8", "yes, approve it", "my vpn is down"], "agent": "helpdesk", "tool": "none"},
        {"message": "show invoice 3", "text": "PRIVATE result"},
        {"message": "hello", "agent": "none"},
        {"message": "show invoice 4", "tool": "refund"},
        {"message": "show invoice 5", "arguments": {"invoice": 6}},
        {"message": "show invoice 6", "agent": "helpdesk", "tool": "none", "text": "paid"},
    )
    matcher, handoff = run(file, "--json", "--save-baseline", "base.json")["runs"]
    assert [len(result["faults"]) for result in handoff["results"]] == [0, 0, 0, 0, 1, 1, 3]
    assert (matcher["total"]["cases"], handoff["total"]["cases"]) == (4, 7)
    assert handoff["input_tokens"] > handoff["model_calls"] > 7
    assert not refunded
    assert seen == [1, 1, 1, 1]
    assert sorted(path.name for path in Path().iterdir()) == ["base.json", "cases.jsonl"]
    assert "private" not in Path("base.json").read_text().lower()


def test_a_baseline_from_a_model_gates_with_it_and_without_it(run, cases, model, monkeypatch):
    file = cases({"message": "refund 7", "agent": "billing", "tool": "refund"})
    run(file, "--save-baseline", "base.json")
    model.respond = lambda request: "No." if "refund" in request.tools else play(request)
    assert "1 of billing's cases now fails on the tool" in run(file, "--baseline", "base.json", code=1)
    model.requests.clear()
    assert "handoff is in the baseline but was not run" in run(file, "--baseline", "base.json", "--matcher-only")
    assert not model.requests


def test_examples_are_left_out_of_whole_turns_too(run, installed, model):
    installed[1] = helpdesk.config.model_copy(update={"examples": ["my vpn is down"]})
    _, handoff = run("--json")["runs"]
    # With one of its five examples gone, billing is never a confident match.
    assert (handoff["total"]["accuracy"], handoff["total"]["direct_share"]) == (1, 0)
    assert handoff["model_calls"] == len(model.requests)


class AlwaysBilling:
    def __init__(self, team):
        self.team = team

    async def run(self, scope):
        scope.route("billing", "match")
        await self.team.run_alone("billing")


def test_modes_are_compared_side_by_side(run, cases, tmp_path, monkeypatch):
    info = tmp_path / "site" / "extra-1.0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text("Name: extra\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text(f"[agent_core.modes]\nalways = {__name__}:AlwaysBilling\n")
    monkeypatch.syspath_prepend(info.parent)
    file = cases({"message": "my vpn is down", "agent": "helpdesk"})
    output = run(file, "--mode", "handoff", "--mode", "always", "--min-accuracy", "1", code=1)
    assert re.search(r"matcher +handoff +always\n.*\nAccuracy +100.0% +100.0% +0.0%", output)
    assert re.search(r"Model calls a case +\S +[12].00 +1.00", output)
    assert "Failed. always" in output
    assert "Failed. handoff" not in output


def test_cases_run_at_once_up_to_the_bound(run, cases, model, installed):
    running, most = set(), []

    async def watch(context, call_next):
        running.add(id(context))
        most.append(len(running))
        await call_next()
        running.remove(id(context))

    installed[0] = BILLING.model_copy(update={"middleware": [agent_middleware(watch)]})
    model.respond = lambda request: Answer("Yes.", delay=0.3) if "refund" in request.tools else play(request)
    run(cases(*[{"message": "where is my invoice?", "agent": "billing"}] * 7), "--concurrency", "3")
    assert 1 < max(most) <= 3


def test_a_model_that_refuses_everything_ends_the_run_early(run, cases, model):
    model.respond = lambda _: Fail(401)
    output = run(cases(*[{"message": "refund 7", "agent": "billing"}] * 100), "--save-baseline", "b.json", code=1)
    assert "No case could be run" in output
    assert len(model.requests) < 20
    assert not Path("b.json").exists()


def test_a_failed_turn_fails_the_run(run, cases, model):
    model.respond = lambda request: Fail(400) if "boom" in request.messages[-1].text else play(request)
    file = cases({"message": "refund 7", "agent": "billing"}, {"message": "boom", "agent": "none"})
    assert "1 of the turns ended in an error" in run(file, code=1)


def test_the_specialist_that_did_the_work_is_credited():
    first, back = Route(agent="billing", by="match"), Route(agent="triage", by="triage")
    wording = Text(agent="triage", delta="Here it is.")
    assert Outcome([first, back, wording], "handoff").agent == "triage"
    assert Outcome([first, back, wording], "delegate").agent == "billing"
    assert (
        Outcome([back, ToolCalled(agent="billing", tool="lookup", arguments={}), wording], "skills").agent == "billing"
    )
