"""A tool that asks the model for judgements of its own."""

import asyncio
import json

import pytest
from pydantic import BaseModel, Field

from agent_core import AgentConfig, Model, chat_middleware
from agent_core.testing.script import Answer, Call, Fail
from tests.cast.driver import send


class Score(BaseModel):
    score: int = Field(le=10)


async def rank(items: list[str], model: Model) -> str:
    """Score each item."""
    return " ".join(str(judged.score) for judged in await model.ask_each(Score, "Score it.", items))


CRITIC = AgentConfig(name="critic", description="Ranks things.", tools=[rank])
running = []
most_running = []


@chat_middleware
async def watch(context, call_next):
    running.append(context)
    most_running.append(len(running))
    await asyncio.sleep(0)
    await call_next()
    running.pop()


@pytest.fixture(autouse=True)
def critic(model):
    def respond(request):
        last = request.messages[-1]
        if request.instructions == "Score it.":
            item = request.messages[0].text
            return Fail(401) if item == "fail" else Answer(json.dumps({"score": int(item)}), delay=0.05)
        return last.text if last.role == "tool" else Answer(calls=[Call("rank", {"items": last.text.split()})])

    model.respond = respond


async def test_judgements_keep_their_order_count_in_the_turn_and_see_no_history(start, model):
    runtime = await start(CRITIC, model_fast="small")
    await send(runtime, "1", agent="critic")
    result = await send(runtime, "7 3 9", agent="critic")
    assert (result.text, result.usage.model_calls) == ("7 3 9", 5)
    assert {(len(r.messages), r.model) for r in model.requests if not r.tools} == {(1, "small")}
    assert list(model.requests[0].body["tools"][0]["function"]["parameters"]["properties"]) == ["items"]


async def test_three_run_at_once_inside_the_projects_middleware(start, monkeypatch):
    monkeypatch.setattr("agent_core.settings.Settings.resolve", lambda *_: watch)
    runtime = await start(CRITIC, middleware=["rules:watch"])
    await send(runtime, "1 2 3 4 5 6 7", agent="critic")
    assert (len(most_running), max(most_running)) == (9, 3)


@pytest.mark.parametrize(
    ("text", "settings", "reason"),
    [
        ("11", {}, "does not fit Score"),
        ("1 fail", {}, "401"),
        ("1", {"model_fast": "small", "allowed_models": ["test"]}, "allowed_models"),
    ],
)
async def test_a_failed_or_forbidden_judgement_is_the_tools_error(start, model, text, settings, reason):
    result = await send(await start(CRITIC, **settings), text, agent="critic")
    assert result.text.startswith("Error:") and reason in result.text
    assert {request.model for request in model.requests} == {"test"}


async def test_the_turns_budget_stops_judgements(start, model):
    result = await send(await start(CRITIC, max_turn_tokens=1), "1 2", agent="critic")
    assert (result.events[-1].code, len(model.requests)) == ("over_budget", 1)
