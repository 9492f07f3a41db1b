"""CPU for one tool call and one 60-chunk answer: the framework's stock clients against `create_client`."""

import asyncio
import multiprocessing
import statistics
import time

from agent_framework import Agent, Message
from agent_framework_openai import OpenAIChatClient, OpenAIChatCompletionClient

from agent_core.models.clients import create_client
from agent_core.settings import Settings
from agent_core.testing.script import Answer, Call
from agent_core.testing.server import ModelServer

ANSWER = "word " * 60
# Streamed, paced, earlier messages, conversations at once.
CASES = {
    "200 messages": (False, False, 200, 1),
    "200 messages, streamed": (True, False, 200, 1),
    "200 messages, a chunk every 10 ms": (True, True, 200, 1),
    "200 conversations at once, paced": (True, True, 2, 200),
}


async def double(number: int) -> int:
    """Double a number."""
    return number * 2


def serve(pipe):
    def respond(request):
        return ANSWER if request.messages[-1].role == "tool" else Answer(calls=[Call("double", {"number": 2})])

    with ModelServer(respond) as fast, ModelServer(respond, pace=0.01) as paced:
        pipe.send([fast.url, paced.url])
        pipe.recv()


async def measure(client, stream, length, width):
    agent = Agent(client, instructions="Be brief.", tools=[double], default_options={"store": False})
    history = [Message("assistant" if index % 2 else "user", ["word " * 30]) for index in range(length + 1)]

    async def turn():
        run = agent.run(history, stream=stream)
        assert (await (run.get_final_response() if stream else run)).text.strip() == ANSWER.strip()

    costs = []
    async with client:
        for _ in range(8 if width == 1 else 3):
            start = time.process_time()
            await asyncio.gather(*(turn() for _ in range(width)))
            costs.append((time.process_time() - start) * 1000 / width)
    return statistics.median(costs[1:])


async def compare(urls):
    for stock, setting in (OpenAIChatCompletionClient, "openai_base_url"), (OpenAIChatClient, "azure_openai_endpoint"):
        for name, (stream, paced, length, width) in CASES.items():
            settings = Settings(**{setting: urls[paced]}, azure_openai_api_key="key", model="m")
            theirs = await measure(stock("m", base_url=urls[paced], api_key="key"), stream, length, width)
            ours = await measure(create_client(settings), stream, length, width)
            print(f"{stock.__name__:27} {name:34} stock {theirs:5.1f} ms   ours {ours:5.1f} ms")


if __name__ == "__main__":
    here, there = multiprocessing.Pipe()
    server = multiprocessing.Process(target=serve, args=[there])
    server.start()
    try:
        asyncio.run(compare(here.recv()))
    finally:
        here.send("stop")
        server.join()
