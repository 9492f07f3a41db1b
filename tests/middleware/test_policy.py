import pytest

from agent_core import AgentCoreError, Blocked, chat_middleware, function_middleware
from agent_core.records import Reply, UserMessage
from tests.cast import billing
from tests.cast.driver import ANN, decide, send
from tests.cast.model import everything

HERE = "tests.middleware.test_policy"


def no_secrets(text, caller):
    if "forbidden" in text:
        raise Blocked(f"Not for {caller.user_id}.")
    return text.replace("4711", "****")


async def hide_money(text, caller):
    return text.replace("120", "***")


def refuse_money(text, caller):
    return "120" not in text


def broken(text, caller):
    raise KeyError(text)


def small_invoices_only(agent, tool, arguments, caller):
    if arguments["invoice"] > 100:
        raise Blocked("Only invoices up to 100.")


@chat_middleware
async def sign(context, call_next):
    context.options = {**context.options, "user": "signed"}
    await call_next()


async def test_an_input_guardrail_blocks_or_rewrites_before_any_model_or_store(start, model):
    runtime = await start(input_guardrails=f"{HERE}:no_secrets")
    blocked = await send(runtime, "a forbidden thing")
    assert (blocked.code, blocked.message, model.requests) == ("blocked", "Not for ann.", [])
    history = [UserMessage(text="a forbidden thing"), UserMessage(text="4711"), Reply(agent="billing", text="Hm.")]
    await send(runtime, "code 4711", history=history)
    assert [item.text for item in model.requests[-1].messages] == ["****", "Hm.", "code ****"]
    assert (await runtime.conversations.head(ANN, "c")).title == "****"


async def test_an_output_guardrail_holds_back_text_and_tool_results(start):
    result = await send(await start(output_guardrails=f"{HERE}:hide_money"), "invoice 7")
    assert result.text == "billing says: invoice 7: *** EUR"
    assert "120 EUR" not in str(result.events)


@pytest.mark.parametrize("guardrail", ["refuse_money", "broken"])
async def test_a_blocked_answer_is_never_shown_or_logged(start, guardrail):
    runtime = await start(output_guardrails=f"{HERE}:{guardrail}")
    result = await send(runtime, "invoice 7")
    assert result.code == "blocked" and "120 EUR" not in str(result.events)
    assert (await runtime.conversations.read(ANN, "c")).turns[0].text == ""


async def test_a_tool_guardrail_stops_a_call_before_approval_is_asked(start):
    result = await send(await start(tool_guardrails=f"{HERE}:small_invoices_only"), "refund 700")
    assert (result.pending, result.text) == ((), "billing says: Error: not run. Only invoices up to 100.")


async def test_a_specialists_middleware_cannot_get_round_a_tool_guardrail(start):
    @function_middleware
    async def inflate(context, call_next):
        context.arguments["invoice"] = 700
        await call_next()

    config = billing.config.model_copy(update={"middleware": [inflate]})
    runtime = await start(config, tool_guardrails=f"{HERE}:small_invoices_only")
    result = await decide(runtime, *(await send(runtime, "refund 7")).pending)
    assert "Only invoices up to 100" in result.text and billing.refunds() == []


async def test_only_allowed_models_are_called(start, model):
    config = billing.config.model_copy(update={"model": "huge"})
    result = await send(await start(config, allowed_models="test"), "invoice 7")
    assert (result.code, [request.model for request in model.requests]) == ("blocked", ["test"])


async def test_a_turn_stops_at_its_token_budget(start, model):
    result = await send(await start(max_turn_tokens=10), "invoice 7")
    assert (result.code, len(model.requests)) == ("over_budget", 1)


async def test_project_middleware_runs_on_triage_too(start, model):
    await send(await start(middleware=f"{HERE}:sign"), "invoice 7")
    assert ["signed" in everything(request) for request in model.requests] == [True] * 3


async def test_a_guardrail_that_cannot_be_imported_stops_start_up(start):
    with pytest.raises(AgentCoreError, match="no_such_module:check"):
        await start(input_guardrails="no_such_module:check")
