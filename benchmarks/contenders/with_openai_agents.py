"""The OpenAI Agents SDK: a triage agent, handoffs, and `SQLiteSession`."""

from contextlib import asynccontextmanager

from common import HAND_BACK, TRIAGE, make_tool
from openai import AsyncOpenAI

from agents import Agent, OpenAIChatCompletionsModel, Runner, SQLiteSession, function_tool, set_tracing_disabled


@asynccontextmanager
async def start(plan, client=None, run_config=None):
    set_tracing_disabled(True)
    client = client or AsyncOpenAI(base_url=plan["url"], api_key="none")
    model = OpenAIChatCompletionsModel("scripted", client)
    triage = Agent(name="triage", instructions=TRIAGE, model=model)
    triage.handoffs = [
        Agent(
            name=specialist["name"],
            handoff_description=specialist["description"],
            instructions=specialist["instructions"] + HAND_BACK,
            tools=[function_tool(make_tool(specialist["name"]))],
            handoffs=[triage],
            model=model,
        )
        for specialist in plan["specialists"]
    ]
    sessions, active = {}, {}

    async def say(conversation, text, stream):
        if conversation not in sessions:
            sessions[conversation] = SQLiteSession(conversation, f"{plan['store']}/sessions.db")
        options = {"session": sessions[conversation], "run_config": run_config}
        if stream:
            result = Runner.run_streamed(active.get(conversation, triage), text, **options)
            async for _ in result.stream_events():
                pass
        else:
            result = await Runner.run(active.get(conversation, triage), text, **options)
        active[conversation] = result.last_agent
        return result.final_output

    yield say
    for session in sessions.values():
        session.close()
    await client.close()
