"""Text in, text out: llama.cpp's server, in a child process on a keyed loopback port."""

import asyncio
import json
import os
import subprocess
import sys
from collections.abc import AsyncGenerator, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import Any, Literal, Protocol, cast

import aiohttp

from ...errors import ConfigError, TurnError
from ...settings import Settings
from . import OTHER_MODELS
from .weights import DEFAULT_MODEL

Line = tuple[Literal["system", "user", "assistant"], str]
_UNLIKELY = -12.0


@dataclass(frozen=True, kw_only=True)
class Prompt:
    lines: Sequence[Line]
    max_tokens: int
    start: str = ""
    """Words put in the model's mouth. Reading them is faster than generating them."""
    schema: dict[str, Any] | None = None
    stop: Sequence[str] = ()


@dataclass(frozen=True, kw_only=True)
class Piece:
    text: str = ""
    input_tokens: int = 0
    output_tokens: int = 0
    cut_off: bool = False


class Engine(Protocol):
    name: str

    async def load(self) -> object: ...

    def generate(self, prompt: Prompt) -> AsyncGenerator[Piece]: ...

    async def weigh(self, text: str, endings: Sequence[str]) -> tuple[list[float], Piece]: ...

    async def close(self) -> None: ...


class LlamaEngine:
    """The server takes one request at a time, queues the rest, and drops one whose connection closes."""

    def __init__(self, settings: Settings) -> None:
        self.name = settings.embedded_model or DEFAULT_MODEL
        self._arguments = [self.name, str(settings.project), str(settings.cache), str(settings.embedded_threads or 0)]
        self._process: subprocess.Popen[bytes] | None = None
        self._ready: asyncio.Future[bytes] | None = None

    async def load(self) -> dict[str, str]:
        """Start the model's process unless it is running, and wait until it serves."""
        if self._process is None or self._ready is None or self._process.poll() is not None:
            self._stop()
            # In a group of its own, Ctrl-C in the terminal does not reach it.
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", f"{__package__}.host", *self._arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # On a busy machine, threads that spin for long while they wait make it several times slower.
                env={"GOMP_SPINCOUNT": "5000", **os.environ},
                start_new_session=True,
                creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),
            )
            assert self._process.stdout
            self._ready = asyncio.get_running_loop().run_in_executor(None, self._process.stdout.readline)
        ready = self._ready
        outcome = json.loads(await asyncio.shield(ready) or '{"error": "its process ended"}')
        if "error" in outcome:
            if ready is self._ready:
                self._stop()
            raise ConfigError(
                f"The embedded model {self.name!r} could not be loaded: {outcome['error']}. {OTHER_MODELS}"
            )
        return outcome

    async def generate(self, prompt: Prompt) -> AsyncGenerator[Piece]:
        messages = [{"role": role, "content": _plain(text)} for role, text in prompt.lines]
        template = {"messages": messages, "chat_template_kwargs": {"enable_thinking": False}}
        async with self._post("/apply-template", template) as response:
            text = (await response.json())["prompt"] + prompt.start
        request: dict[str, Any] = {"prompt": text, "n_predict": prompt.max_tokens, "temperature": 0, "stream": True}
        if prompt.schema is not None:
            request["json_schema"] = _closed(prompt.schema)
        async with self._post("/completion", request | {"stop": list(prompt.stop)}) as response:
            read = 0
            async for line in response.content:
                if line.startswith(b"data: "):
                    chunk = json.loads(line[6:])
                    if "error" in chunk:
                        raise _failure(chunk)
                    yield Piece(
                        text=chunk["content"],
                        input_tokens=0 if read else chunk["tokens_evaluated"],
                        output_tokens=0 if chunk["stop"] else 1,
                        cut_off=chunk.get("stop_type") == "limit",
                    )
                    read += 1

    async def weigh(self, text: str, endings: Sequence[str]) -> tuple[list[float], Piece]:
        """Give the log probability that `text` goes on with each ending, as far as it takes to tell them apart."""
        request = {"prompt": _plain(text), "n_predict": 1, "temperature": 0, "n_probs": 40}
        async with self._post("/completion", request) as response:
            body = await response.json()
        top = [token for step in body.get("completion_probabilities", ()) for token in step["top_logprobs"]]
        likely = {token["token"]: token["logprob"] for token in top if token["token"]}
        firsts = [next((token for token in likely if ending.startswith(token)), "") for ending in endings]
        weights = [likely.get(token, _UNLIKELY) for token in firsts]
        read, written = body["tokens_evaluated"], 1
        for token in set(firsts):
            tied = [index for index, first in enumerate(firsts) if first == token]
            if len(tied) > 1 and likely.get(token, _UNLIKELY) > _UNLIKELY / 3:
                rest, cost = await self.weigh(text + token, [endings[index][len(token) :] for index in tied])
                read, written = read + cost.input_tokens, written + cost.output_tokens
                for index, weight in zip(tied, rest, strict=True):
                    weights[index] += weight
        return weights, Piece(input_tokens=read, output_tokens=written)

    async def close(self) -> None:
        self._stop()

    def _stop(self) -> None:
        process, self._process = self._process, None
        if process:
            with process:
                process.kill()

    @asynccontextmanager
    async def _post(self, path: str, body: dict[str, Any]) -> AsyncGenerator[aiohttp.ClientResponse]:
        server = await self.load()
        headers = {"Authorization": f"Bearer {server['key']}"}
        try:
            async with (
                aiohttp.ClientSession(server["url"], headers=headers, timeout=aiohttp.ClientTimeout()) as session,
                session.post(path, json=body) as response,
            ):
                if not response.ok:
                    raise _failure(await response.json())
                yield response
        except aiohttp.ClientError as error:
            raise TurnError(
                "model_error", "The embedded model stopped. Send the message again to restart it."
            ) from error


def _closed(schema: Any) -> Any:
    """Forbid fields that a schema does not list, or a small model goes on adding them until it is cut off."""
    if isinstance(schema, list):
        return [_closed(item) for item in cast(list[Any], schema)]
    if not isinstance(schema, dict):
        return schema
    inner = {key: _closed(value) for key, value in cast(dict[str, Any], schema).items()}
    return {"additionalProperties": False} | inner if inner.get("type") == "object" and "properties" in inner else inner


def _plain(text: str) -> str:
    """Keep text from being read as one of a chat template's control tokens."""
    return text.replace("<|", "< |").encode(errors="replace").decode()


def _failure(body: dict[str, Any]) -> TurnError:
    if body["error"].get("type") == "exceed_context_size_error":
        problem = "This specialist's instructions and tools, with this message, are too long for the embedded model."
        return TurnError("context_too_long", f"{problem} {OTHER_MODELS}")
    reason = str(body["error"].get("message")).partition("\n")[0][:200]
    return TurnError("model_error", f"The embedded model refused the request: {reason}")
