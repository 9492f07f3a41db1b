"""The OpenAI Agents SDK with those of our savings that it can take.

Requests skip the SDK's transform of every message, an agent is shown only its own tool calls and results, and the
garbage collector is set as ours is.
"""

import gc
from contextlib import asynccontextmanager


def own_calls_only(call):
    from agents.run import ModelInputData

    items = call.model_data.input
    own = {item["call_id"] for item in items if item.get("name") == f"look_up_{call.agent.name}"}
    kept = [item for item in items if "call_id" not in item or item["call_id"] in own]
    return ModelInputData(input=kept, instructions=call.model_data.instructions)


@asynccontextmanager
async def start(plan):
    gc.set_threshold(500_000)
    import with_openai_agents
    from openai import AsyncOpenAI

    from agents import RunConfig

    client = AsyncOpenAI(base_url=plan["url"], api_key="none")
    create = client.chat.completions.create

    async def untransformed(*, messages, tools, extra_body=None, **options):
        body = {**(extra_body or {}), "messages": messages, "tools": tools}
        return await create(messages=[], extra_body=body, **options)

    client.chat.completions.create = untransformed
    async with with_openai_agents.start(plan, client, RunConfig(call_model_input_filter=own_calls_only)) as say:
        gc.freeze()
        gc.set_threshold(10_000)
        yield say
