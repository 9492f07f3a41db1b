"""The converter and the real engine, on the smallest of the default model's family."""

import asyncio
import os
import threading
import urllib.error
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Literal

import pytest
from agent_framework import Message
from pydantic import BaseModel

from agent_core import Settings
from agent_core.errors import ConfigError, TurnError
from agent_core.models import embedded
from agent_core.models.embedded import convert, create_embedded_client
from agent_core.models.embedded.client import EmbeddedChatClient
from agent_core.models.embedded.engine import LlamaEngine, Prompt
from agent_core.models.embedded.weights import obtain

SMALL = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(scope="module")
def gguf(tmp_path_factory):
    cache = tmp_path_factory.mktemp("cache")
    try:
        return obtain(SMALL, cache, cache)
    except Exception as error:
        if os.environ.get("CI") or type(error).__module__.split(".")[0] not in ("huggingface_hub", "httpx2"):
            raise
        pytest.skip(f"{SMALL} could not be downloaded: {error}")


@pytest.fixture(scope="module")
def engine(gguf):
    engine = LlamaEngine(Settings(embedded_model=str(gguf), embedded_threads=1))
    asyncio.run(engine.load())
    yield engine
    asyncio.run(engine.close())


async def say(engine, text, start="", max_tokens=3):
    prompt = Prompt(lines=[("system", "Answer."), ("user", text)], start=start, max_tokens=max_tokens)
    return "".join([piece.text async for piece in engine.generate(prompt)])


async def test_the_converted_model_answers_concurrent_requests_each_with_its_own(engine):
    france, japan = await asyncio.gather(
        *(say(engine, f"What is the capital of {land}?", f"The capital of {land} is") for land in ("France", "Japan"))
    )
    assert "Paris" in france
    assert "Tokyo" in japan


async def test_endings_that_begin_alike_are_told_apart(engine):
    endings = [" New Delhi", " New York", " Zebra"]
    (delhi, york, zebra), _ = await engine.weigh("The Statue of Liberty stands in", endings)
    assert york > max(delhi, zebra)


async def test_a_response_format_is_enforced_and_usage_is_counted(engine):
    class Verdict(BaseModel):
        mood: Literal["glad", "sad"]

    client = EmbeddedChatClient(engine, Settings())
    response = await client.get_response([Message("user", ["Write a poem."])], options={"response_format": Verdict})
    assert isinstance(response.value, Verdict)
    assert response.finish_reason == "stop"
    assert response.usage_details["input_token_count"] > response.usage_details["output_token_count"] > 0


async def test_a_cancelled_request_frees_the_model(engine):
    endless = Prompt(lines=[("user", "Go.")], schema={"type": "string", "minLength": 1_900}, max_tokens=3_900)
    began = asyncio.Event()

    async def read():
        async for _ in engine.generate(endless):
            began.set()

    reader = asyncio.create_task(read())
    await began.wait()
    reader.cancel()
    assert await say(engine, "Hello")
    assert reader.cancelled()


async def test_a_prompt_past_the_context_is_a_clear_error(engine):
    with pytest.raises(TurnError, match="too long for the embedded model"):
        await say(engine, "word " * 5_000)


async def test_the_port_is_on_loopback_and_needs_the_key(engine):
    url = (await engine.load())["url"]
    assert url.startswith("http://127.0.0.1:")
    with pytest.raises(urllib.error.HTTPError) as refusal:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{url}/completion", b'{"prompt": "a"}')
    with refusal.value as response:
        assert response.code == 401


async def test_loading_prints_nothing_and_a_closed_engine_starts_again(gguf, capfd):
    engine = LlamaEngine(Settings(embedded_model=str(gguf), embedded_threads=1))
    first = await engine.load()
    await engine.close()
    assert await engine.load() != first
    await engine.close()
    assert capfd.readouterr() == ("", "")


def test_an_interrupted_conversion_is_done_again_and_only_once(tmp_path, monkeypatch):
    (tmp_path / "model").mkdir()
    runs = []

    def write(folder, target, progress):
        runs.append(target)
        target.write_text("half" if len(runs) == 1 else "whole")
        if len(runs) == 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(convert, "convert", write)
    monkeypatch.setattr(convert, "can_convert", lambda folder: True)
    with pytest.raises(KeyboardInterrupt):
        obtain("model", tmp_path, tmp_path)
    with ThreadPoolExecutor() as pool:
        (file,) = set(pool.map(lambda _: obtain("model", tmp_path, tmp_path), range(4)))
    assert (file.read_text(), len(runs)) == ("whole", 2)


class RefusingHub(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.mark.parametrize(("name", "cause"), [(None, "403"), ("gone.gguf", "no file"), ("bad.gguf", "llama.cpp")])
async def test_a_model_that_cannot_be_had_says_how_to_set_another(tmp_path, monkeypatch, name, cause):
    (tmp_path / "bad.gguf").write_text("not a model")
    with HTTPServer(("127.0.0.1", 0), RefusingHub) as hub:
        threading.Thread(target=hub.serve_forever, args=[0.01]).start()
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{hub.server_port}")
        monkeypatch.setenv("HF_HOME", str(tmp_path / "hub"))
        try:
            with pytest.raises(ConfigError, match=rf"{cause}.*OPENAI_BASE_URL.*AGENTCORE_EMBEDDED_MODEL"):
                await create_embedded_client(Settings(embedded_model=name, cache=tmp_path)).load()
        finally:
            hub.shutdown()


def test_a_missing_extra_gives_the_install_command(monkeypatch):
    monkeypatch.setattr(embedded, "find_spec", lambda name: None)
    with pytest.raises(ConfigError, match=r'uv add "agent-core\[embedded\]"'):
        create_embedded_client(Settings())
