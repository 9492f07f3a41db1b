"""Send the messages in embedded.jsonl through the runtime on the embedded model, and judge and time each turn.

    uv run python benchmarks/embedded.py [--threads N] [--model NAME_OR_GGUF]

Each line has a message (`say`) and its model-labelled outcome: the `agent`, and either the `tool` with a pattern for
each argument that the message supports, or the tool whose arguments must be asked for (`asks`), or neither for small
talk. The lines of a conversation follow one that has `"new": true`. Every approval is given. CPU time includes the
model's process on Linux only.
"""

import argparse
import asyncio
import json
import os
import re
import statistics
import tempfile
import time
from datetime import datetime, timedelta
from pathlib import Path

from agent_core import Caller, Runtime, Settings, Turn
from agent_core.events import Done, Error, ToolCalled
from agent_core.models.embedded.questions import tool_asked_for


def cpu_seconds():
    times = os.times()
    seconds = times.user + times.system + times.children_user + times.children_system
    for children in Path("/proc/self/task").glob("*/children"):
        for child in children.read_text().split():
            fields = Path(f"/proc/{child}/stat").read_text().rpartition(")")[2].split()
            seconds += (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")
    return seconds


def is_invented(call, case):
    """Whether any argument is other than the label allows. A wrong tool may use only the message's own words."""
    allowed = case.get("arguments", {}) if call.tool == case.get("tool") else {}
    yesterday = str(datetime.now().astimezone().date() - timedelta(1))
    for name, value in call.arguments.items():
        text = f"{value:g}" if isinstance(value, float) else str(value)
        pattern = allowed.get(name, "").replace("YESTERDAY", yesterday)
        if not (re.search(pattern, text, re.I | re.S) if pattern else text.lower() in case["say"].lower()):
            return True
    return False


async def converse(runtime, conversation, text):
    caller = Caller("benchmark")
    events = [event async for event in runtime.run(Turn(caller=caller, conversation=conversation, text=text))]
    if isinstance(events[-1], Done) and events[-1].pending:
        decisions = dict.fromkeys(events[-1].pending, True)
        events += [event async for event in runtime.run(Turn(caller=caller, decisions=decisions))]
    return [event for event in events if isinstance(event, ToolCalled)], events[-1]


def is_right(case, calls, last):
    if isinstance(last, Error) or last.agent != case.get("agent", last.agent):
        return False
    tools = {call.tool for call in calls}
    return tools == {case.get("tool")} - {None} and tool_asked_for(last.text) == case.get("asks")


async def main(threads, model, project):
    cases = [json.loads(line) for line in Path(__file__).with_suffix(".jsonl").read_text(encoding="utf-8").splitlines()]
    settings = Settings(project=Path(project), embedded_threads=threads, embedded_model=model)
    walls, cpus, right, invented, answers, conversation = [], [], 0, 0, [], 0
    async with Runtime(settings) as runtime:
        started = time.perf_counter()
        await runtime.team.client.load()
        print(f"Loaded in {time.perf_counter() - started:.1f} s; specialists: {', '.join(runtime.registry.names)}")
        for case in cases:
            conversation += case.get("new", False)
            wall, cpu = time.perf_counter(), cpu_seconds()
            calls, last = await converse(runtime, f"c{conversation}", case["say"])
            walls.append(time.perf_counter() - wall)
            cpus.append(cpu_seconds() - cpu)
            good, made_up = is_right(case, calls, last), any(is_invented(call, case) for call in calls)
            right, invented = right + good, invented + made_up
            reply = last.text if isinstance(last, Done) else last.message
            if "answer" in case:
                answers.append(bool(re.search(case["answer"], reply)))
            verdict = "INVENTED" if made_up else "WRONG" if not good else "ok"
            print(f"{verdict:8} {walls[-1]:4.1f} s {cpus[-1]:4.1f} CPU s  {case['say']}")
            print(
                f"{'':9}{getattr(last, 'agent', '')} {[(c.tool, c.arguments) for c in calls]} {reply[:120]!r}",
                flush=True,
            )
    print(f"Right specialist and tool: {right} of {len(cases)} ({right / len(cases):.0%})")
    print(f"Turns that ran a tool on invented arguments: {invented}")
    print(f"Replies that hold the expected fact: {sum(answers)} of {len(answers)}")
    for name, seconds in (("Wall", walls), ("CPU", cpus)):
        middle, mean = statistics.median(seconds), statistics.mean(seconds)
        print(f"{name} seconds a turn: median {middle:.1f}, mean {mean:.1f}, longest {max(seconds):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--threads", type=int)
    parser.add_argument("--model")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(arguments.threads, arguments.model, folder))
