"""How storage, CPU and prompts grow over one conversation of 1,000 turns; with `memory`, RSS over 10,000 turns.

Settings are the defaults. The model is scripted and runs in another process. Exits 1 if a limit is passed.
"""

import asyncio
import gc
import multiprocessing
import random
import sqlite3
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from agent_core import AgentConfig, AgentRegistry, Caller, Runtime, Settings, Turn
from agent_core.events import Done
from agent_core.testing.script import Answer, Call
from agent_core.testing.server import ModelServer

# Characters in a question, in an answer, and in the tool result of every third turn.
SHAPES = {"short": (40, 120, 0), "typical": (200, 1_000, 0), "tools": (200, 600, 4_000)}
WORDS = ["invoice", "the", "refund", "of", "was", "charged", "on", "Monday", "and", "account", "twice", "for", "order"]
MOST_COST, MOST_STORAGE, MOST_MEMORY = 1.2, 1.1, 1.05


def prose(length):
    return " ".join(random.choices(WORDS, k=length // 3))[:length]


def lookup(length: int) -> str:
    """Look up an account."""
    return prose(length)


BILLING = AgentConfig(name="billing", description="Invoices, charges and refunds.", tools=[lookup])


def serve(pipe, shape, sent):
    _, answer, result = SHAPES[shape]
    random.seed(1)

    def respond(request):
        server.requests.clear()
        sent.value += request.size
        last = request.messages[-1]
        if request.instructions.startswith("Summarise"):
            return prose(2_000)
        if "handoff_to_billing" in request.tools:
            return Answer(calls=[Call("handoff_to_billing")])
        if result and last.role == "user" and last.text.startswith("Look"):
            return Answer(calls=[Call("lookup", {"length": result})])
        return prose(answer)

    with ModelServer(respond, chunk_size=20) as server:
        pipe.send(server.url)
        pipe.recv()


async def talk(runtime, shape, conversation, turns):
    for number in range(turns):
        text = ("Look up " if number % 3 == 0 else "") + prose(SHAPES[shape][0])
        events = [
            event async for event in runtime.run(Turn(caller=Caller("ann"), text=text, conversation=conversation))
        ]
        assert isinstance(events[-1], Done), events[-1]
        # A person reads the answer for longer than a summary takes. Its cost is still counted.
        await runtime.settle()


async def one_conversation(runtime, shape, sent):
    cpu, prompts, stored = [], [], [0]
    for _ in range(10):
        started, before = time.process_time(), sent.value
        await talk(runtime, shape, "long", 100)
        cpu.append((time.process_time() - started) * 10)
        prompts.append((sent.value - before) / 100_000)
        with closing(sqlite3.connect(runtime.settings.project / runtime.settings.store)) as db:
            size = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"
            stored.append(db.execute(size).fetchone()[0] / 1_000)
    ratios = cpu[9] / cpu[4], prompts[9] / prompts[4], stored[10] / stored[5] / 2
    for name, figures, ratio in zip(
        ("CPU ms", "prompt KB", "store KB"), (cpu, prompts, stored[1:]), ratios, strict=True
    ):
        print(f"{shape:8}{name:10}{''.join(f'{figure:8.1f}' for figure in figures)}   ratio {ratio:.2f}", flush=True)
    return max(ratios[:2]) <= MOST_COST and ratios[2] <= MOST_STORAGE


async def many_conversations(runtime, shape, _):
    import resource

    peaks = []
    for thousand in range(10):
        for number in range(50):
            await talk(runtime, shape, f"{thousand}-{number}", 20)
        gc.collect()
        peaks.append(
            resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
        )
        print(f"{thousand + 1:2},000 turns: peak RSS {peaks[-1]:.0f} MB", flush=True)
    return peaks[9] / peaks[4] <= MOST_MEMORY


async def measure(scenario, shape):
    processes = multiprocessing.get_context("spawn")
    (ours, theirs), sent = processes.Pipe(), processes.Value("q")
    model = processes.Process(target=serve, args=[theirs, shape, sent], daemon=True)
    model.start()
    random.seed(0)
    with tempfile.TemporaryDirectory() as folder:
        settings = Settings(project=Path(folder), model="m", openai_base_url=f"{ours.recv()}/v1")
        async with Runtime(settings, registry=AgentRegistry([BILLING])) as runtime:
            passed = await scenario(runtime, shape, sent)
    ours.send(None)
    model.join()
    return passed


if __name__ == "__main__":
    if sys.argv[1:] == ["memory"]:
        results = [asyncio.run(measure(many_conversations, "tools"))]
    else:
        print("A column is 100 turns. Ratio: the tenth to the fifth; for the store, the tenth to twice the fifth.")
        results = [asyncio.run(measure(one_conversation, shape)) for shape in sys.argv[1:] or SHAPES]
    sys.exit(not all(results))
