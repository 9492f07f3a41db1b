"""What the framework's clients call in place of the SDK's `create` methods.

Those methods walk every message to rename fields that need no renaming, which is half the cost of a long turn.
Requests still go through the SDK's `post`, with its retries, errors and stream decoder.
"""

from abc import ABC, abstractmethod
from collections.abc import AsyncGenerator, AsyncIterable, AsyncIterator, Mapping
from contextlib import aclosing, asynccontextmanager
from typing import Any, cast

import httpx2
from openai import AsyncStream
from pydantic_core import to_json

from .connection import Connection
from .failures import ServiceFailure, failure
from .streams import Json, Piece, joined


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
    async def events(self, stream: AsyncStream[Json]) -> AsyncGenerator[AsyncIterator[Any]]:
        async with stream, aclosing(joined(self.sift(stream), self.piece_of)) as events:
            yield (self.typed(event) async for event in events)

    @abstractmethod
    def sift(self, events: AsyncIterable[Json]) -> AsyncIterator[Json]:
        """Leave out events that add nothing, and raise unless the answer is finished, so that no tool runs on half."""

    @abstractmethod
    def piece_of(self, event: Json) -> Piece | None: ...

    @abstractmethod
    def typed(self, event: Json) -> Any: ...


def checked(body: object, needed: str) -> Json:
    """Return a reply that has the field `needed`. Gateways report some failures with status 200."""
    reply = cast(Json, body) if isinstance(body, dict) else {}
    if error := reply.get("error"):
        raise ServiceFailure(cast(Json, error) if isinstance(error, Mapping) else {"message": error})
    if reply.get(needed) is None:
        raise failure("model_error", f"its reply has no {needed!r}, so check the endpoint's URL")
    return reply
