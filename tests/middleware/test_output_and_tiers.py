import datetime

import pytest
from pydantic import BaseModel

from agent_core.events import Text
from agent_core.testing.script import Answer, Call
from tests.cast import billing
from tests.cast.driver import send

GOOD = '{"total": 120, "due": "2030-05-03"}'
both_apis = pytest.mark.parametrize("api", ["chat", "responses"])


class Invoice(BaseModel):
    total: int
    due: datetime.date


def script(model, *answers):
    answers = iter(answers)
    model.respond = lambda request: next(answers)


async def structured(start, api="chat"):
    return await start(billing.config.model_copy(update={"output": Invoice}), api=api)


@both_apis
@pytest.mark.parametrize("first", [[], ['{"total": 1'], ['{"total": "lots"}']])
async def test_a_structured_answer_is_validated_with_one_retry(start, model, api, first):
    script(model, Answer("Let me look.", calls=[Call("lookup", {"invoice": 7})]), *first, GOOD)
    result = await send(await structured(start, api), "go", agent="billing")
    assert (result.value, result.text) == ({"total": 120, "due": "2030-05-03"}, GOOD)
    assert "'due'" in str(model.requests[-1].body.get("response_format") or model.requests[-1].body["text"])
    assert ("does not fit Invoice" in model.requests[-1].messages[-1].text) == bool(first)


@both_apis
async def test_an_answer_that_is_broken_twice_is_a_typed_error(start, model, api):
    model.respond = lambda request: '{"total": 1'
    result = await send(await structured(start, api), "go", agent="billing")
    assert (result.code, result.of(Text), len(model.requests)) == ("invalid_output", [], 2)


async def test_a_structured_specialist_can_still_hand_off(start, model):
    script(model, Answer(calls=[Call("handoff_to_billing")]), Answer(calls=[Call("handoff_to_triage")]), "Sorry.")
    result = await send(await structured(start), "go")
    assert (result.text, result.value) == ("Sorry.", None)


async def auto(start, **settings):
    config = billing.config.model_copy(update={"model": "auto"})
    return await start(config, model_fast="small", model_rich="large", **settings)


@pytest.mark.parametrize(
    ("text", "threshold", "chosen"),
    [
        ("what is this charge?", 0.5, "small"),
        ("Compare these two charges and explain why they differ.", 0.5, "large"),
        ("what is this charge?", 0.05, "large"),
    ],
)
async def test_auto_chooses_by_complexity(start, model, text, threshold, chosen):
    result = await send(await auto(start, auto_threshold=threshold), text, agent="billing")
    assert (result.model, [request.model for request in model.requests]) == (chosen, [chosen])


@both_apis
async def test_auto_moves_to_rich_when_the_fast_model_asks(start, model, api):
    lookup = Answer(calls=[Call("lookup", {"invoice": 7})], reasoning=True)
    script(model, lookup, Answer(calls=[Call("use_stronger_model")], reasoning=True), lookup, "Done.")
    result = await send(await auto(start, api=api), "hm", agent="billing")
    assert (result.text, result.model) == ("Done.", "large")
    assert [request.model for request in model.requests] == ["small", "small", "large", "large"]
    assert not any(word in str(model.requests[2].body.get("input", "")) for word in ("stronger", "reasoning"))


async def test_a_reply_cut_at_its_length_limit_says_so(runtime, model):
    model.respond = lambda request: Answer("It is 12", finish="length")
    assert (await send(runtime, "go")).text == "It is 12\n\n[The reply stops here, at the limit on its length.]"
