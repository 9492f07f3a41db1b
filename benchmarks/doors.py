"""What each door adds to a turn's CPU, and how it holds 200 conversations at once.

    python -m benchmarks.doors [DOOR ...]

The doors are the adapters in tests/doors/clients. One `agent-core serve` process runs both the doors' turns and the
bare ones, in alternating rounds, and reports its own CPU time through the routes at the end of this file.
"""

import asyncio
import secrets
import statistics
import sys
import tempfile
import time
from contextlib import AsyncExitStack
from pathlib import Path

from starlette.responses import JSONResponse
from starlette.routing import Route

from agent_core import Turn
from agent_core.doors.service import Service
from agent_core.events import Done
from agent_core.records import Reply, UserMessage

ANSWER = "word " * 59 + "word."
TURNS = ["invoice 7?", "and invoice 8?", "and invoice 9?", "thanks, when was that charge?"]
ROUNDS, CONVERSATIONS, AT_ONCE = 5, 3, 200


class Bench:
    def __init__(self, server, http):
        self.server, self.http = server, http

    async def meter(self):
        return (await self.http.post("/bench/meter")).json()

    async def run(self, door, count, *, stream, texts=TURNS, together=False, bare=False):
        """Hold `count` conversations. Return the server's CPU ms a turn, the failures, seconds, and the worst stall."""
        async with AsyncExitStack() as stack:
            made = [] if bare else [door(self.server.url, "key-of-ann", secrets.token_hex(8)) for _ in range(count)]
            clients = [await stack.enter_async_context(client) for client in made]

            async def talk(client):
                return sum([(await client.say(text, stream=stream)).text != ANSWER for text in texts])

            watch = asyncio.create_task(self.http.post("/bench/watch")) if together else None
            before, started = await self.meter(), time.perf_counter()
            if bare:
                asked = {"count": count, "texts": texts, "stream": stream, "stored": door.stored, "together": together}
                failures = (await self.http.post("/bench/bare", json=asked)).json()
            else:
                failures = await total([talk(client) for client in clients], together)
            seconds, after = time.perf_counter() - started, await self.meter()
            self.server.model.requests.clear()
            stall = (await self.http.post("/bench/unwatch"), (await watch).json())[1] if watch else None
        return (after["cpu"] - before["cpu"]) * 1000 / count / len(texts), failures, seconds, stall

    async def overhead(self, door, stream):
        rounds = []
        for _ in range(ROUNDS + 1):
            pair = [await self.run(door, CONVERSATIONS, stream=stream, bare=bare) for bare in (True, False)]
            assert not any(result[1] for result in pair), f"A turn failed at {door.name}."
            rounds.append([result[0] for result in pair])
        bare, through = (statistics.median(column) for column in zip(*rounds[1:], strict=True))
        how = "streamed" if stream else "whole"
        print(f"| {door.name} | {how} | {bare:.2f} | {through:.2f} | {through / bare - 1:+.0%} |")

    async def crowd(self, door, bare=False):
        cpu, failures, seconds, stall = await self.run(
            door, AT_ONCE, stream=True, texts=TURNS[:2], together=True, bare=bare
        )
        name = "no door" if bare else door.name
        print(f"| {name} | {failures} | {seconds:.1f} | {cpu:.1f} | {stall['wall']:.0f} | {stall['cpu']:.0f} |")
        return failures


async def main(names):
    # Imported here, since the server imports this file for its routes.
    import httpx2

    from agent_core.testing.script import Answer
    from agent_core.testing.server import ModelServer
    from tests.cast.model import play
    from tests.doors.clients import all_clients
    from tests.doors.servers import ServerProcess, headers

    def respond(request):
        reply = play(request)
        calls = reply.calls if isinstance(reply, Answer) else ()
        return Answer("" if calls else ANSWER, calls, delay=delay)

    delay, doors = 0, [door for door in all_clients() if not names or door.name in names]
    variables = {"AGENTCORE_ROUTES": "benchmarks.doors:routes", "AGENTCORE_LEASE_SECONDS": "12"}
    with (
        tempfile.TemporaryDirectory() as folder,
        ModelServer(respond, pace=0.001) as model,
        ServerProcess(Path(folder), model, **variables) as server,
    ):
        async with httpx2.AsyncClient(base_url=server.url, headers=headers(), timeout=600) as http:
            bench = Bench(server, http)
            print("Ready after {cpu:.2f} CPU s, in {mb:.0f} MB.".format(**await bench.meter()))
            await bench.run(doors[0], 1, stream=False, texts=TURNS[:1])
            print("First answer after {cpu:.2f} CPU s, in {mb:.0f} MB.\n".format(**await bench.meter()))
            print("| Door | Answer | Bare, CPU ms | Through the door | Added |\n|---|---|---|---|---|")
            for door in doors:
                for stream in (False, True):
                    await bench.overhead(door, stream)
            delay = 0.5
            print(
                "\n| Door | Failed turns | Seconds | CPU ms a turn | Worst stall, ms | Its CPU ms |\n"
                + "|---" * 6
                + "|"
            )
            failures = await bench.crowd(doors[0], bare=True) + sum([await bench.crowd(door) for door in doors])
            print("\nPeak memory: {mb:.0f} MB.".format(**await bench.meter()))
    return 1 if failures else 0


async def total(jobs, together):
    return sum(await asyncio.gather(*jobs) if together else [await job for job in jobs])


async def meter(request):
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return JSONResponse({"cpu": time.process_time(), "mb": peak / (1e6 if sys.platform == "darwin" else 1e3)})


async def bare(request):
    asked, runtime = await request.json(), Service.of(request).runtime

    async def talk():
        conversation, history, failures = secrets.token_hex(8), [], 0
        how = {"stream": asked["stream"], "persist": asked["stored"]}
        for text in asked["texts"]:
            turn = Turn(caller=request.user, text=text, conversation=conversation, history=tuple(history), **how)
            last = [event async for event in runtime.run(turn)][-1]
            failures += not isinstance(last, Done)
            if not asked["stored"] and isinstance(last, Done):
                history += [UserMessage(text=text), Reply(agent=last.agent, text=last.text)]
        return failures

    return JSONResponse(await total([talk() for _ in range(asked["count"])], asked["together"]))


watching = set()


async def watch(request):
    """Find the longest that the loop made a 5 ms timer wait, and how much of that it spent computing."""
    watching.add(request)
    worst = (0, 0)
    while watching:
        wall, cpu = time.perf_counter(), time.thread_time()
        await asyncio.sleep(0.005)
        worst = max(worst, (time.perf_counter() - wall - 0.005, time.thread_time() - cpu))
    return JSONResponse({"wall": worst[0] * 1000, "cpu": worst[1] * 1000})


async def unwatch(request):
    watching.clear()
    return JSONResponse(None)


routes = [Route(f"/bench/{route.__name__}", route, methods=["POST"]) for route in (meter, bare, watch, unwatch)]

if __name__ == "__main__":
    sys.exit(asyncio.run(main(sys.argv[1:])))
