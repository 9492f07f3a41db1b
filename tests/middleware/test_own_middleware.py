import datetime
import sys
import threading

import pytest
from agent_framework import AgentResponse, ContextProvider, Message
from pydantic import BaseModel

from agent_core import (
    AgentConfig,
    AgentCoreError,
    Caller,
    Memory,
    ToolError,
    agent_middleware,
    chat_middleware,
    create_agent_from_config,
    function_middleware,
    tool,
)
from agent_core.events import ToolReturned
from agent_core.testing.script import Answer, Call
from tests.cast import billing, helpdesk
from tests.cast.driver import ANN, send
from tests.cast.model import everything


def billing_with(**fields):
    return billing.config.model_copy(update=fields)


async def call(start, model, function, arguments=None, *, caller=ANN, name="solo", **settings):
    """Have the model call one tool, and return what it was told."""
    asked = Answer(calls=[Call(getattr(function, "name", None) or function.__name__, arguments or {})])
    model.respond = lambda request: "ok" if request.messages[-1].role == "tool" else asked
    runtime = await start(AgentConfig(name=name, description="Solo.", tools=[function]), **settings)
    assert (await send(runtime, "go", agent=name, caller=caller)).text == "ok"
    return model.requests[-1].messages[-1].text


@agent_middleware
async def censor_answer(context, call_next):
    await call_next()
    context.result = AgentResponse(messages=[Message("assistant", [context.result.text.replace("120", "***")])])


@chat_middleware
async def censor_reply(context, call_next):
    await call_next()
    for content in context.result.messages[-1].contents:
        content.text = content.text and content.text.replace("120", "***")


@pytest.mark.parametrize("middleware", [censor_answer, censor_reply])
async def test_text_that_middleware_removes_is_neither_streamed_nor_logged(start, middleware):
    runtime = await start(billing_with(middleware=[middleware]))
    assert (await send(runtime, "invoice 7")).text == "billing says: invoice 7: *** EUR"
    assert (await runtime.conversations.read(ANN, "c")).turns[0].text == "billing says: invoice 7: *** EUR"


async def test_middleware_that_only_observes_sees_everything_and_keeps_the_stream(start, model):
    seen = []

    @chat_middleware
    async def watch(context, call_next):
        await call_next()
        seen.append((len(context.messages), context.result.text))

    @function_middleware
    async def double(context, call_next):
        context.arguments["invoice"] *= 2
        await call_next()

    watch.observes_only = True
    await send(await start(billing_with(middleware=[watch, double])), "invoice 7", agent="billing")
    assert seen == [(1, ""), (3, "billing says: invoice 14: 120 EUR")]
    assert model.requests[-1].stream


async def test_context_functions_and_providers_add_instructions_for_this_caller(start, model):
    async def profile(caller: Caller, memory: Memory) -> str:
        return f"{caller.user_id} has asked {await memory.update('n', lambda n: n + 1, 0)} times."

    class Weather(ContextProvider):
        async def before_run(self, *, context, **_):
            context.extend_instructions(self.source_id, "It rains.")

    runtime = await start(billing_with(context=[profile, Weather("weather")]))
    for caller, count in [(ANN, 1), (Caller("bob"), 1), (ANN, 2)]:
        await send(runtime, "invoice 7", caller=caller)
        assert model.requests[-1].instructions.endswith(f"{caller.user_id} has asked {count} times.\nIt rains.")


async def test_a_specialist_can_see_only_its_own_turns(start, model):
    runtime = await start(billing_with(history="own"), helpdesk.config)
    for text in ("invoice 7", "my vpn", "invoice 8"):
        await send(runtime, text)
    assert [item.text for item in model.requests[-1].messages if item.role == "user"] == ["invoice 7", "invoice 8"]
    assert "helpdesk here" not in everything(model.requests[-1])


async def test_only_a_tool_errors_text_reaches_the_model(start, model):
    def polite():
        raise ToolError("No such room.")

    def leaky():
        raise OSError("password=hunter2")

    def quitter():
        sys.exit(1)

    assert await call(start, model, polite) == "Error: No such room."
    assert await call(start, model, leaky) == await call(start, model, quitter) == "Error: the tool failed."


async def test_a_tool_gets_the_types_that_it_asks_for(start, model):
    class Stay(BaseModel):
        day: datetime.date

    @tool
    def book(stay: Stay, caller: Caller | None = None, *, memory: Memory):
        return f"{stay.day.year} {caller.user_id} {type(memory).__name__}"

    arguments = {"stay": {"day": "2030-01-02"}, "caller": {"user_id": "bob"}}
    assert await call(start, model, book, arguments) == "2030 ann Memory"
    assert list(model.requests[0].body["tools"][0]["function"]["parameters"]["properties"]) == ["stay"]


async def test_memory_belongs_to_one_caller_and_one_specialist(start, model):
    async def count(memory: Memory):
        return await memory.update("n", lambda n: n + 1, 0)

    calls = [{}, {}, {"caller": Caller("bob")}, {"name": "other"}]
    assert [await call(start, model, count, **who) for who in calls] == ["1", "2", "1", "1"]


async def test_a_long_result_is_stored_whole_and_shown_in_part(start, model):
    def report():
        return "x" * 500

    shown = await call(start, model, report, max_tool_result_length=100)
    assert shown == "x" * 100 + "\n[Only the first 100 of 500 characters are shown.]"
    runtime = await start(AgentConfig(name="solo", description="Solo."), max_tool_result_length=100)
    assert (await runtime.conversations.read(ANN, "c")).turns[0].entries[1].result == "x" * 500
    model.respond = lambda request: "ok"
    await send(runtime, "and?", agent="solo")
    assert shown in [item.text for item in model.requests[-1].messages]


async def test_a_result_past_the_limit_or_not_valid_text_harms_nothing(start, model):
    def huge():
        return "x" * 10_000_001

    def odd():
        return "half \ud83d a pair\0"

    assert "the limit is 10,000,000" in await call(start, model, huge)
    assert await call(start, model, odd) == "half ? a pair\0"


async def test_a_sync_tool_that_hangs_does_not_hang_the_turn(start):
    release = threading.Event()

    def lookup(invoice: int):
        release.wait(30)

    result = await send(await start(billing_with(tools=[lookup], timeout_seconds=1)), "invoice 7")
    release.set()
    assert (result.code, result.of(ToolReturned)) == ("timeout", [])


@pytest.mark.parametrize("stream", [True, False])
async def test_a_plain_agent_has_the_tools_the_guard_and_the_log(runtime, caplog, stream):
    caplog.set_level("INFO", "agent_core")
    config = billing_with(max_input_length=20, max_conversation_turns=2)
    agent = create_agent_from_config(config, runtime.team.client, runtime.settings)
    session = agent.create_session()

    async def run(text):
        response = agent.run(text, session=session, stream=stream)
        return await (response.get_final_response() if stream else response)

    assert (await run("invoice 7")).text == "billing says: invoice 7: 120 EUR"
    assert [record.getMessage().split()[0] for record in caplog.records] == ["tool", "run"]
    with pytest.raises(AgentCoreError, match="max_input_length"):
        await run("x" * 21)
    assert (await run("refund 7")).user_input_requests and billing.refunds() == []
    with pytest.raises(AgentCoreError, match="max_conversation_turns"):
        await run("more")


def test_a_plain_agent_is_refused_where_the_project_names_approvers(runtime):
    settings = runtime.settings.model_copy(update={"approvers": {"billing.lookup": ("bob",)}})
    with pytest.raises(AgentCoreError, match="only a Runtime can ask"):
        create_agent_from_config(billing.config, runtime.team.client, settings)
