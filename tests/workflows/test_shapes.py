"""Other workflows than a branch, and those that are refused."""

import asyncio
import json
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Never

import pytest
from pydantic import BaseModel, ValidationError

from agent_core import AgentConfig, AgentRegistry, Caller, tool
from agent_core.errors import ConfigError
from agent_core.events import ToolCalled
from agent_core.testing.script import Answer, Call, Fail
from agent_core.workflows import AgentExecutorResponse, WorkflowBuilder, WorkflowContext, executor
from tests.cast.driver import decide, send

PAGE = (Path(__file__).parents[2] / "docs/workflows.md").read_text(encoding="utf-8")


def agent(name, **fields):
    return AgentConfig(name=name, description=name, **fields)


def flow(workflow, *agents, **fields):
    return AgentConfig(name="flow", description="A workflow.", workflow=workflow, agents=agents, **fields)


def written(*actions, **more):
    Path("flow.yaml").write_text(json.dumps({"actions": actions, **more}))
    return "flow.yaml"


def echo(request):
    return f"{request.instructions} read: {request.messages[-1].text}"


@executor
async def begin(message: str, ctx: WorkflowContext[str, str]) -> None:
    await ctx.yield_output("Working.")
    await ctx.send_message(message)


def fan_out(agents):
    return WorkflowBuilder(start_executor=begin).add_fan_out_edges(begin, list(agents.values())).build()


@pytest.mark.parametrize("kind", ["python", "yaml"])
@pytest.mark.parametrize("stream", [True, False])
async def test_a_hidden_draft_reaches_the_next_agent(start, model, kind, stream):
    def build(agents):
        builder = WorkflowBuilder(start_executor=begin, output_from=[begin, agents["editor"]])
        return builder.add_chain([begin, agents["writer"], agents["editor"]]).build()

    file = written(
        {"kind": "SendActivity", "id": "begin", "activity": "Working."},
        {"kind": "InvokeAzureAgent", "agent": "writer", "output": {"autoSend": False}},
        {"kind": "InvokeAzureAgent", "agent": "editor"},
    )
    model.respond = echo
    runtime = await start(flow(build if kind == "python" else file, agent("writer"), agent("editor")))
    result = await send(runtime, "go", agent="flow", stream=stream)
    assert result.text == "Working.\n\neditor read: [writer passed this to flow] writer read: go"
    assert [event.tool for event in result.of(ToolCalled)] == ["step:begin", "step:writer", "step:editor"]


async def test_agents_and_callers_that_run_at_once_stay_apart(start, model):
    meeting = asyncio.Barrier(4)

    async def meet():
        await asyncio.wait_for(meeting.wait(), 10)

    model.respond = echo
    runtime = await start(flow(fan_out, agent("a", context=[meet]), agent("b", context=[meet])))
    results = await asyncio.gather(*(send(runtime, user, caller=Caller(user), agent="flow") for user in "xy"))
    for user, result in zip("xy", results, strict=True):
        assert sorted(result.text.split("\n\n")) == ["Working.", f"a read: {user}", f"b read: {user}"]


class Count(BaseModel):
    words: int


async def test_a_workflows_output_can_be_the_value(start, model):
    @executor
    async def count(said: AgentExecutorResponse, ctx: WorkflowContext[Never, Count]) -> None:
        await ctx.yield_output(Count(words=len(said.agent_response.text.split())))

    def build(agents):
        return WorkflowBuilder(start_executor=agents["a"]).add_edge(agents["a"], count).build()

    model.respond = echo
    assert (await send(await start(flow(build, agent("a"), output=Count)), "go", agent="flow")).value == {"words": 3}


@pytest.fixture
def payers(model):
    paid = []

    @tool(approval_mode="always_require")
    def pay(who: str) -> str:
        """Pay."""
        paid.append(who)
        return "paid"

    def respond(request):
        done = request.messages[-1].role == "tool"
        return echo(request) if done else Answer(calls=[Call("pay", {"who": request.instructions})])

    model.respond = respond
    return paid, agent("a", tools=[pay]), agent("b", tools=[pay])


async def test_each_of_two_branches_asks_in_turn_and_nothing_is_said_twice(start, payers):
    paid, *agents = payers
    runtime = await start(flow(fan_out, *agents))
    first = await send(runtime, "go", agent="flow")
    second = await decide(runtime, *first.pending)
    third = await decide(runtime, *second.pending)
    assert [first.text, second.text, third.text] == ["Working.", "a read: paid", "b read: paid"]
    assert paid == ["a", "b"]


async def test_an_approval_is_cancelled_if_the_workflow_has_changed(start, payers):
    paid, a, b = payers
    asked = await send(await start(flow(fan_out, a, b)), "go", agent="flow")
    runtime = await start(flow(fan_out, b, a))
    assert (await decide(runtime, *asked.pending)).code == "approval_closed"
    assert "cancelled" in (await decide(runtime, *asked.pending)).message
    assert not paid


async def test_an_endless_loop_and_a_silent_workflow_are_errors(start):
    step = {"kind": "SetVariable", "id": "top", "variable": "Local.x", "value": 1}
    assert (await send(await start(flow(written(step))), "go", agent="flow")).code == "empty_response"
    endless = written(step, {"kind": "GotoAction", "actionId": "top"}, maxTurns=5)
    assert (await send(await start(flow(endless)), "go", agent="flow")).code == "too_many_steps"


@pytest.mark.parametrize(
    ("workflow", "told"),
    [
        (lambda: lambda agents: agents["writter"], "Did you mean 'writer'"),
        (lambda: lambda agents: WorkflowBuilder(start_executor=agents["writer"]), "returns a WorkflowBuilder"),
        (lambda: "missing.yaml", "cannot be read"),
        (lambda: written(), "has no `actions`"),
        (lambda: written({"kind": "SendActivty"}), "Did you mean 'SendActivity'"),
        (lambda: written({"kind": "If", "condition": True, "else": [{"kind": "InvokeMcpTool"}]}), "cannot use"),
        (lambda: written({"kind": "InvokeAzureAgent", "agent": "=Local.name"}), "not among its `agents`"),
        (lambda: written({"kind": "EndWorkflow"}, agents={"x": {"kind": "Prompt"}}), "so that policy holds"),
        (lambda: written({"kind": "SendActivity"}), "missing required field 'activity'"),
    ],
)
def test_a_wrong_workflow_is_refused_at_load(workflow, told):
    with pytest.raises(ConfigError, match=told):
        AgentRegistry([flow(workflow(), agent("writer"))])


def test_a_built_workflow_and_fields_that_would_do_nothing_are_refused():
    with pytest.raises(ValidationError, match="built for each run"):
        flow(WorkflowBuilder(start_executor=begin).build())
    with pytest.raises(ValidationError, match="Set `model` on its `agents`"):
        flow(fan_out, model="fast")


def test_without_dotnet_loading_says_so_and_prints_nothing():
    file = written({"kind": "SendActivity", "activity": "=1+1"})
    code = f"from agent_core import *; AgentRegistry([AgentConfig(name='a', description='a', workflow={file!r})])"
    env = {name: value for name, value in os.environ.items() if not name.startswith("DOTNET_ROOT")} | {"PATH": ""}
    done = subprocess.run([sys.executable, "-c", code], env=env, capture_output=True, text=True)
    assert done.stdout == ""
    assert "Install the .NET runtime" in done.stderr


@pytest.mark.parametrize("blocks", [1, 2])
async def test_the_pages_workflows_run(start, model, request, blocks):
    if blocks == 2:
        request.getfixturevalue("dotnet")
    Path("workflow.yaml").write_text(re.findall(r"```yaml\n(.*?)```", PAGE, re.DOTALL)[0])
    exec("".join(re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)[:blocks]), page := {})
    model.respond = lambda asked: '{"urgent": true}' if "urgent" in asked.instructions else asked.instructions
    assert "You are helping ann." in (await send(await start(page["config"]), "All down!", agent="incidents")).text


async def test_a_history_that_is_too_long_is_cut_and_the_workflow_goes_on(start, model):
    def respond(request):
        return Fail(400, "context_length_exceeded") if sum(m.role == "user" for m in request.messages) > 1 else "ok"

    model.respond = respond
    runtime = await start(flow(fan_out, agent("a"), agent("b")))
    await send(runtime, "one", agent="flow")
    assert (await send(runtime, "two", agent="flow")).text.endswith("Working.\n\nok\n\nok")
