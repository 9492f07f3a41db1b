"""Each kind of endpoint, through the real framework and SDK."""

import asyncio
import time

import pytest
from agent_framework import Agent, Content, Message
from agent_framework.exceptions import ChatClientException
from agent_framework_openai import OpenAIChatClient, OpenAIChatCompletionClient
from azure.core.credentials import AccessToken
from pydantic import BaseModel

from agent_core.models import connection
from agent_core.models.clients import create_client
from agent_core.models.failures import explain
from agent_core.settings import Settings
from agent_core.testing.script import Answer, Call, Cut, Fail
from agent_core.testing.server import ModelServer

PICTURE = "data:image/png;base64,iVBORw0KGgo="
streamed_or_not = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])
either_api = pytest.mark.parametrize("kind", ["openai", "azure-key"])


class ScopeAsToken:
    async def get_token(self, scope, **options):
        return AccessToken(scope, int(time.time()) + 3600)


@pytest.fixture(params=["quiet", "busy"])
def either_transport(request, monkeypatch):
    if request.param == "busy":
        monkeypatch.setattr(connection, "BUSY_REQUESTS", 0)


@pytest.fixture
def server():
    with ModelServer(lambda request: "Hello there, reader.") as server:
        yield server
    assert server.refusals == []


@pytest.fixture
async def client(kind, server, either_transport):
    provider, _, secret = kind.partition("-")
    where = {
        "openai": {"openai_base_url": f"{server.url}/v1", "openai_api_key": "secret"},
        "azure": {"azure_openai_endpoint": server.url, "azure_openai_api_key": "secret"},
        "foundry": {"foundry_project_endpoint": f"{server.url}/api/projects/p", "azure_openai_api_key": "secret"},
    }
    settings = Settings(model="main", **where[provider])
    client = create_client(settings, credential=ScopeAsToken() if secret == "entra" else None)
    yield client
    await client.close()


def seats(room: str) -> str:
    """Count a room's seats."""
    return f"{room} has 12"


def look_up(request):
    if request.messages[-1].role == "tool":
        return " and ".join(item.text for item in request.messages if item.role == "tool")
    return Answer(calls=[Call("seats", {"room": "loft"}), Call("seats", {"room": "café ☕"})], reasoning=True)


def agent_on(client, **options):
    return Agent(client, instructions="Be brief.", tools=[seats], default_options={"store": False, **options})


async def ask(client, stream, message="Hi", **options):
    run = agent_on(client, **options).run(message, stream=stream)
    return await (run.get_final_response() if stream else run)


async def failure_of(client, stream):
    with pytest.raises(ChatClientException) as caught:
        await ask(client, stream)
    return explain(caught.value)


@streamed_or_not
@pytest.mark.parametrize(
    ("kind", "path", "bearer"),
    [
        ("openai", "/v1/chat/completions", "secret"),
        ("azure-key", "/openai/v1/responses", "secret"),
        ("azure-entra", "/openai/v1/responses", "https://cognitiveservices.azure.com/.default"),
        ("foundry-key", "/openai/v1/responses", "secret"),
        ("foundry-entra", "/api/projects/p/openai/v1/responses", "https://ai.azure.com/.default"),
    ],
)
async def test_a_turn_with_an_image_reasoning_and_tools(client, server, kind, stream, path, bearer):
    server.respond = look_up
    message = Message("user", ["Which is bigger?", Content.from_uri(PICTURE, media_type="image/png")])

    response = await ask(client, stream, message, model="other")

    assert response.text == "loft has 12 and café ☕ has 12"
    assert response.usage_details["input_token_count"] == sum(request.size // 4 + 1 for request in server.requests)
    first, second = server.requests
    assert (first.path, first.model, first.instructions, first.stream) == (path, "other", "Be brief.", stream)
    assert first.headers["authorization"] == f"Bearer {bearer}"
    assert first.headers.get("api-key") == ("secret" if kind.endswith("key") else None)
    assert [image for item in first.messages for image in item.images] == [PICTURE]
    assert kind == "openai" or second.body["input"][1]["type"] == "reasoning"


class Room(BaseModel):
    name: str
    seats: int | None = None


@either_api
@streamed_or_not
async def test_requests_and_typed_answers_equal_those_of_the_stock_client(client, server, kind, stream):
    server.respond = lambda request: '{"name": "loft", "seats": 12}'
    stock = (OpenAIChatCompletionClient if kind == "openai" else OpenAIChatClient)(
        "main", base_url=f"{server.url}/v1", api_key="secret"
    )
    options = {"response_format": Room, "max_tokens": 99, "temperature": 0, "extra_body": {"user": "ann"}}

    async with stock:
        values = [(await ask(each, stream, **options)).value for each in (client, stock)]

    assert values == [Room(name="loft", seats=12)] * 2
    assert server.requests[0].body == server.requests[1].body


@either_api
@streamed_or_not
@pytest.mark.parametrize("finish", ["length", "content_filter"])
async def test_an_early_stop_is_reported(client, server, stream, finish):
    server.respond = lambda request: Answer("So far", finish=finish)
    response = await ask(client, stream)
    assert (response.text, response.finish_reason) == ("So far", finish)


@either_api
@streamed_or_not
@pytest.mark.parametrize(
    ("reply", "code"),
    [
        (Fail(429), "rate_limited"),
        (Fail(401, message="Incorrect key: secret"), "model_auth"),
        (Fail(404, "DeploymentNotFound"), "model_not_found"),
        (Fail(400, "content_filter"), "content_filtered"),
        (Fail(400, "context_length_exceeded"), "context_too_long"),
        (Fail(400, message="The secret exceeds the available context size"), "context_too_long"),
        (Fail(400, "the secret is bad"), "model_error"),
        (Fail(500), "model_error"),
        (Fail(200, "server_error"), "model_error"),
        (Fail(200, "rate_limit_exceeded"), "rate_limited"),
        (Cut("Half an ans"), "model_unreachable"),
    ],
    ids=str,
)
async def test_a_failure_is_explained_without_the_services_words(client, server, stream, reply, code):
    server.respond = lambda request: reply
    error = await failure_of(client, stream)
    assert error.code == code
    assert "secret" not in str(error)


def test_other_errors_are_not_taken_for_a_models():
    assert explain(TimeoutError()) is None


@either_api
async def test_a_stream_that_ends_early_gives_its_text_and_then_fails(client, server):
    server.respond = lambda request: Cut("Half an answer", clean=True)
    text = ""
    with pytest.raises(ChatClientException) as caught:
        async for update in agent_on(client).run("Hi", stream=True):
            text += update.text
    assert (text, explain(caught.value).code) == ("Half an answer", "model_unreachable")


@either_api
async def test_two_refusals_are_retried(client, server):
    replies = iter([Fail(429), Fail(503), "At last."])
    server.respond = lambda request: next(replies)
    assert (await ask(client, True)).text == "At last."


async def test_silence_and_a_closed_port_are_told_apart(either_transport):
    with ModelServer(lambda request: Answer(delay=60)) as server:
        settings = Settings(openai_base_url=server.url, model="m", model_retries=0)
        async with create_client(settings.model_copy(update={"model_timeout_seconds": 0.2})) as client:
            assert (await failure_of(client, False)).code == "model_timeout"
    async with create_client(settings) as client:
        assert (await failure_of(client, False)).code == "model_unreachable"


@pytest.mark.parametrize("kind", ["foundry-entra"])
@streamed_or_not
async def test_a_model_that_refuses_encrypted_reasoning_is_asked_for_it_once(client, server, stream):
    refusal = Fail(400, message="Encrypted content is not supported with this model.")
    server.respond = lambda request: refusal if request.model == "plain" and "include" in request.body else "Yes."

    texts = [(await ask(client, stream, model=model)).text for model in ("plain", "plain", "main")]

    assert texts == ["Yes."] * 3
    assert ["include" in request.body for request in server.requests] == [True, False, False, True]


@either_api
async def test_concurrent_streams_each_get_their_own_text_once(client, server):
    server.respond = lambda request: request.messages[-1].text * 20

    async def deltas(message):
        return [update.text async for update in agent_on(client).run(message, stream=True) if update.text]

    messages = [f"caller {number}. " for number in range(20)]
    for message, received in zip(messages, await asyncio.gather(*map(deltas, messages)), strict=True):
        assert "".join(received) == message * 20
        assert received[0] == message[: server.chunk_size]


@either_api
async def test_a_cancelled_stream_leaves_nothing_running(client, server):
    server.respond, server.pace = lambda request: "word " * 10_000, 0.002
    before, started = asyncio.all_tasks(), asyncio.Event()

    async def listen():
        async for _ in agent_on(client).run("Hi", stream=True):
            started.set()

    listening = asyncio.create_task(listen())
    await started.wait()
    listening.cancel()
    await asyncio.wait([listening])

    assert asyncio.all_tasks() == before
