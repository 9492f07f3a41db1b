"""Runs one contender in this process: `drive.py CONTENDER JOB PLAN.json`.

A contender is a module whose `start(plan)` is an async context manager that gives `say(conversation, text, stream)`.
"""

import asyncio
import importlib
import json
import sys
import time
from pathlib import Path


async def converse(say, plan):
    """Warm up on two topics in another conversation. Then take a turn for each line of input, and print its CPU."""
    for text in plan["messages"][:6]:
        await say("warm-up", text, plan["stream"])
    print("warm", flush=True)
    for _, text in zip(sys.stdin, plan["messages"], strict=False):
        before = time.process_time()
        answer = await say("measured", text, plan["stream"])
        seconds = time.process_time() - before
        assert answer == plan["answer"], answer
        print(seconds, flush=True)


async def first(say, plan):
    assert await say("first", plan["messages"][0], False) == plan["answer"]
    print(time.process_time(), flush=True)


async def serve(say, plan):
    """The least HTTP that a peer needs: one route, with no authentication and no limits."""
    import uvicorn
    from starlette.applications import Starlette
    from starlette.responses import JSONResponse
    from starlette.routing import Route

    async def turn(request):
        body = await request.json()
        return JSONResponse({"text": await say(body["conversation"], body["text"], False)})

    app = Starlette(routes=[Route("/turn", turn, methods=["POST"])])
    await uvicorn.Server(uvicorn.Config(app, port=plan["port"], log_level="warning", timeout_keep_alive=300)).serve()


async def main(contender, job, plan):
    async with importlib.import_module(contender).start(plan) as say:
        await {"converse": converse, "first": first, "serve": serve}[job](say, plan)


if __name__ == "__main__":
    contender, job, plan = sys.argv[1:]
    if job == "serve" and sys.platform != "win32":
        from uvloop import run
    else:
        run = asyncio.run
    run(main(contender, job, json.loads(Path(plan).read_text())))
