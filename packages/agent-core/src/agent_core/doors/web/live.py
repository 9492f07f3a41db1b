"""Adds rendered Markdown to a turn's events, at a cost in proportion to the reply's length."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import aclosing

from msgspec import Struct
from msgspec.structs import replace

from ...events import Event, Text, ToolReturned
from .markdown import render_start
from .views import shortened

_LEAST_GROWTH = 24
_LONGEST_ON_THE_LOOP = 2_000


class Html(Struct, frozen=True, kw_only=True, tag="html"):
    """The reply's text so far. Any event but `text` and `html` ends a reply."""

    settled: str
    """Blocks that will not change. They follow those sent before."""
    open: str
    """The rest. It replaces the last `open`, and the `text` events since."""


class _Draft:
    """The part of a reply whose blocks have not ended. It is rendered again each time that it grows by an eighth."""

    def __init__(self) -> None:
        self._rendered = ""
        self._fresh: list[str] = []
        self.grown = 0

    def add(self, delta: str) -> bool:
        self._fresh.append(delta)
        self.grown += len(delta)
        return self.grown >= max(_LEAST_GROWTH, len(self._rendered) // 8)

    async def render(self) -> Html:
        text = self._rendered + "".join(self._fresh)
        long = len(text) > _LONGEST_ON_THE_LOOP
        settled, open, self._rendered = await asyncio.to_thread(render_start, text) if long else render_start(text)
        self._fresh, self.grown = [], 0
        return Html(settled=settled, open=open)


async def with_html(events: AsyncGenerator[Event]) -> AsyncGenerator[Event | Html]:
    draft = _Draft()
    async with aclosing(events):
        async for event in events:
            if isinstance(event, Text):
                yield event
                if draft.add(event.delta):
                    yield await draft.render()
                continue
            if draft.grown:
                yield await draft.render()
            draft = _Draft()
            yield replace(event, result=shortened(event.result)) if isinstance(event, ToolReturned) else event
