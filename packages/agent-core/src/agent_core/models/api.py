"""What the framework's clients call in place of the SDK's `create` methods.

Those methods walk every message to rename fields that need no renaming, which is half the cost of a long turn.
Requests still go through the SDK's `post`, with its retries, errors and stream decoder.
"""

import asyncio
import random
from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from typing import Any, cast

import httpx2
from openai import APIError, AsyncStream
from pydantic_core import to_json

from .connection import Connection
from .failures import ServiceFailure, failure, may_pass
from .streams import Json, Piece, joined

LONGEST_WAIT_SECONDS = 60


class Api(ABC):
    path: str

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.base_url = connection.base_url

    async def post(self, options: Json) -> Any:
        """Return the HTTP response, or a stream of its events."""
        body = dict(options)
        body.update(body.pop("extra_body", None) or {})
        request = {"headers": body.pop("extra_headers", None) or Json()}
        return await self.connection.post(
            self.path,
            content=to_json(body),
            options=request,
            cast_to=object if body["stream"] else httpx2.Response,
            stream=body["stream"],
            stream_cls=AsyncStream[object],
        )

    @asynccontextmanager
    async def events(self, stream: AsyncStream[Json], options: Json) -> AsyncGenerator[AsyncIterator[Any]]:
        """Read the stream that posting `options` gave."""
        async with (
            stream,
            aclosing(self._with_retries(stream, options)) as sifted,
            aclosing(joined(sifted, self.piece_of)) as events,
        ):
            yield (self.typed(event) async for event in events)

    async def _with_retries(self, stream: AsyncStream[Json], options: Json) -> AsyncGenerator[Json]:
        """Azure reports a rate limit inside a stream of status 200, where the SDK's retries do not see it."""
        started, tries = False, 0
        while True:
            try:
                read = cast(AsyncGenerator[Json], aiter(stream))
                async with stream, aclosing(read), aclosing(self.sift(read)) as events:
                    async for event in events:
                        started = True
                        yield event
                return
            except (APIError, ServiceFailure) as error:
                wait = _wait(stream.response.headers, tries)
                spent = tries >= self.connection.sdk.max_retries or wait > LONGEST_WAIT_SECONDS
                if started or spent or not may_pass(error.code):
                    raise
            await asyncio.sleep(wait)
            stream, tries = await self.post(options), tries + 1

    @abstractmethod
    def sift(self, events: AsyncIterable[Json]) -> AsyncGenerator[Json]:
        """Leave out events that add nothing, and raise unless the answer is finished, so that no tool runs on half."""

    @abstractmethod
    def piece_of(self, event: Json) -> Piece | None: ...

    @abstractmethod
    def typed(self, event: Json) -> Any: ...


def _wait(headers: Mapping[str, str], tries: int) -> float:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1)):
        with suppress(KeyError, ValueError):
            if (seconds := float(headers[name]) * unit) > 0:
                return seconds
    return min(2**tries, 8) * random.uniform(0.75, 1)


def checked(body: object, needed: str) -> Json:
    """Return a reply that has the field `needed`. Gateways report some failures with status 200."""
    reply = cast(Json, body) if isinstance(body, dict) else {}
    if error := reply.get("error"):
        raise ServiceFailure(cast(Json, error) if isinstance(error, Mapping) else {"message": error})
    if reply.get(needed) is None:
        raise failure("model_error", f"its reply has no {needed!r}, so check the endpoint's URL")
    return reply
