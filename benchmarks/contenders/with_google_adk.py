"""Google's ADK: a root agent with sub-agents, its own OpenAI model class and its SQLite sessions."""

from contextlib import asynccontextmanager

from common import HAND_BACK, TRIAGE, make_tool
from google.adk.agents import LlmAgent
from google.adk.agents.run_config import RunConfig, StreamingMode
from google.adk.integrations.openai import OpenAILlm
from google.adk.runners import Runner
from google.adk.sessions.sqlite_session_service import SqliteSessionService
from google.genai.types import Content, Part


@asynccontextmanager
async def start(plan):
    model = OpenAILlm(model="scripted", base_url=plan["url"], api_key="none")
    specialists = [
        LlmAgent(
            name=specialist["name"],
            description=specialist["description"],
            instruction=specialist["instructions"] + HAND_BACK,
            tools=[make_tool(specialist["name"])],
            disallow_transfer_to_peers=True,
            model=model,
        )
        for specialist in plan["specialists"]
    ]
    triage = LlmAgent(name="triage", instruction=TRIAGE, sub_agents=specialists, model=model)
    sessions = SqliteSessionService(f"{plan['store']}/sessions.db")
    runner = Runner(app_name="benchmark", agent=triage, session_service=sessions, auto_create_session=True)

    async def say(conversation, text, stream):
        events = runner.run_async(
            user_id="user",
            session_id=conversation,
            new_message=Content(role="user", parts=[Part(text=text)]),
            run_config=RunConfig(streaming_mode=StreamingMode.SSE if stream else StreamingMode.NONE),
        )
        return [event async for event in events][-1].content.parts[0].text

    yield say
    await runner.close()
