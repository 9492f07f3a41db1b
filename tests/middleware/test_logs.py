import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core import AgentConfig
from agent_core.middleware.masking import mask
from agent_core.testing.script import Answer, Call, Fail
from tests.cast.driver import send


def sign_in(user: str, password: str, note: str) -> str:
    if user == "mallory":
        raise ValueError(f"bad password={password} for {note}")
    return f'{{"token": "tok-{password}", "greeting": "welcome"}}'


async def exercise(start, model, **settings):
    runtime = await start(AgentConfig(name="door", description="Signs in.", tools=[sign_in]), **settings)
    for user, ending in [("ann", "blue whale"), ("mallory", Fail(400, message="blue whale"))]:
        script = iter(
            [Answer(calls=[Call("sign_in", {"user": user, "password": "hunter2", "note": "red fox"})]), ending]
        )
        model.respond = lambda request, script=script: next(script)
        await send(runtime, "green frog", agent="door")


@pytest.mark.parametrize("stream", [True, False])
async def test_runs_handoffs_and_tools_are_logged(runtime, caplog, stream):
    caplog.set_level("INFO", "agent_core")
    await send(runtime, "invoice 7", stream=stream)
    assert [re.sub(r" ms=\d+", "", record.getMessage()) for record in caplog.records] == [
        "handoff from=triage to=billing conversation='c'",
        "run agent=triage ended conversation='c'",
        "tool agent=billing tool=lookup ended",
        "run agent=billing ended conversation='c'",
    ]


async def test_logs_hold_no_content_by_default(start, model, caplog):
    caplog.set_level("INFO")
    caplog.set_level("DEBUG", "agent_core")
    await exercise(start, model)
    assert "sign_in of door raised ValueError" in caplog.text
    assert not re.search("hunter2|red fox|green frog|blue whale|welcome", caplog.text)


async def test_content_is_logged_on_request_with_secrets_masked(start, model, caplog):
    caplog.set_level("INFO", "agent_core")
    await exercise(start, model, log_content=True)
    assert "red fox" in caplog.text and "welcome" in caplog.text
    assert "hunter2" not in caplog.text


@pytest.mark.parametrize(
    ("text", "secret"),
    [
        ("my password is hunter2", "hunter2"),
        ('{"api_key": "two words"}', "words"),
        ("Authorization: Bearer abc.def", "abc"),
        ("postgres://ann:s3cret@db/x", "s3cret"),
        ("card 4111 1111 1111 1111", "1111"),
        ("write to ann@example.com", "ann@"),
        ("use sk-proj-abcdefgh123", "abcdefgh"),
    ],
)
def test_secrets_in_text_are_masked(text, secret):
    assert secret not in mask(text)


@settings(derandomize=True, max_examples=50)
@given(st.lists(st.sampled_from(["list", "dict"]), max_size=5), st.sampled_from(["password", "API-Key", "user_pin"]))
def test_a_secret_field_is_masked_at_any_depth(layers, name):
    value = {name: {"any": "hunter2"}, "shipping": "kept"}
    for layer in layers:
        value = [value] if layer == "list" else {"inner": value}
    assert "hunter2" not in str(mask(value)) and "kept" in str(mask(value))
