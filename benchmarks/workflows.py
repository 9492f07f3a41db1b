"""CPU for one stored, streamed turn of a workflow with a judge and a branch, beside a plain specialist's.

Run it as `python -m benchmarks.workflows`, with .NET on PATH. The model runs in another process, and is not counted.
"""

import asyncio
import multiprocessing
import statistics
import tempfile
import time
from pathlib import Path

from pydantic import BaseModel

from agent_core import AgentConfig, AgentRegistry, Caller, Runtime, Settings, Turn
from agent_core.events import Done
from agent_core.testing.server import ModelServer
from agent_core.workflows import Case, Default, WorkflowBuilder

YAML = """
actions:
  - {kind: InvokeAzureAgent, agent: judge, output: {responseObject: Local.verdict}}
  - kind: If
    condition: =Local.verdict.urgent
    then: [{kind: InvokeAzureAgent, agent: oncall}]
    else: [{kind: InvokeAzureAgent, agent: desk}]
"""
TURNS, EARLIER = 30, 100


class Verdict(BaseModel):
    urgent: bool


def build(agents):
    cases = [Case(lambda judged: judged.agent_response.value.urgent, agents["oncall"]), Default(agents["desk"])]
    return WorkflowBuilder(start_executor=agents["judge"]).add_switch_case_edge_group(agents["judge"], cases).build()


def serve(pipe):
    with ModelServer(lambda asked: '{"urgent": true}' if asked.instructions == "judge" else "word " * 20) as model:
        pipe.send(model.url)
        pipe.recv()


async def cost(runtime, agent, conversation):
    start = time.process_time()
    turn = Turn(caller=Caller("ann"), text="All down!", conversation=conversation, agent=agent)
    *_, last = [event async for event in runtime.run(turn)]
    assert isinstance(last, Done) and last.text.split() == ["word"] * 20, last
    return (time.process_time() - start) * 1000


async def compare(model, folder):
    (file := folder / "workflow.yaml").write_text(YAML)
    agents = [AgentConfig(name=name, description=name, history="own") for name in ("oncall", "desk")]
    agents.append(AgentConfig(name="judge", description="judge", output=Verdict))
    kinds = {"plain": {}, "python": {"workflow": build, "agents": agents}, "yaml": {"workflow": file, "agents": agents}}
    start = time.process_time()
    registry = AgentRegistry(AgentConfig(name=name, description=name, **fields) for name, fields in kinds.items())
    print(f"loading {time.process_time() - start:.1f} s")
    settings = Settings(project=folder, model="m", openai_base_url=f"{model}/v1")
    async with Runtime(settings, registry=registry) as runtime:
        for name in kinds:
            long = [await cost(runtime, name, name) for _ in range(EARLIER + TURNS)][EARLIER:]
            new = [await cost(runtime, name, None) for _ in range(TURNS)]
            print(f"{name:8} {statistics.median(new):5.1f} ms, after {EARLIER} turns {statistics.median(long):5.1f} ms")


if __name__ == "__main__":
    here, there = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[there])
    server.start()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            asyncio.run(compare(here.recv(), Path(scratch)))
    finally:
        here.send("stop")
        server.join()
