"""Searching an uploaded folder with Foundry's file search tool.

A project does not serve the vector store's own search endpoint, so the tool runs in a short request of its own. The
specialist still calls one function, and middleware, limits, events and the log treat it as they do any other.
"""

import logging
import re
import time
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any

from azure.core.exceptions import AzureError
from openai import AsyncOpenAI, OpenAIError

from ..models.clients import create_client
from ..settings import Settings
from .passages import Passage, one_line
from .vector_store import VectorStore, path_of, sdk_of

logger = logging.getLogger(__name__)

LOOKUP_SECONDS = 300.0
_CHUNKS = 3
_INSTRUCTIONS = "Search the files once for the user's text. Then reply with the one word: done."


class HostedSearch:
    def __init__(self, name: str, folder: Path, settings: Settings, client: Any) -> None:
        self._name, self._folder, self._settings, self._client = name, folder, settings, client
        self._store = ""
        self._next_lookup = 0.0

    async def search(self, query: str) -> list[Passage] | None:
        """Return None where nothing was uploaded or the service fails, so that the folder itself is searched."""
        if not self._store and time.monotonic() < self._next_lookup:
            return None
        async with AsyncExitStack() as stack:
            if not (client := self._client):
                client = create_client(self._settings)
                stack.push_async_callback(client.close)
            try:
                return await self._ask(sdk_of(client), query) if await self._find(sdk_of(client)) else None
            except (OpenAIError, AzureError) as error:
                # A store that was deleted and uploaded again has a new id.
                self._next_lookup = 0.0 if self._store else time.monotonic() + LOOKUP_SECONDS
                self._store = ""
                failure = f"{type(error).__name__} {getattr(error, 'status_code', '')}".strip()
                logger.warning("Foundry's file search failed (%s), so %r searches its folder.", failure, self._name)
                return None

    async def _find(self, sdk: AsyncOpenAI) -> bool:
        if not self._store:
            store = VectorStore(sdk, self._name, self._folder)
            await store.find()
            self._store, self._next_lookup = store.id, time.monotonic() + LOOKUP_SECONDS
        return bool(self._store)

    async def _ask(self, sdk: AsyncOpenAI, query: str) -> list[Passage]:
        response = await sdk.responses.create(
            model=self._settings.deployment("fast") or "",
            instructions=_INSTRUCTIONS,
            input=query,
            tools=[{"type": "file_search", "vector_store_ids": [self._store], "max_num_results": _CHUNKS}],
            tool_choice="required",
            include=["file_search_call.results"],
            store=False,
        )
        calls = [item for item in response.output if item.type == "file_search_call" and item.status == "completed"]
        if not calls:
            raise OpenAIError("The model did not search.")
        results = [result for call in calls for result in call.results or []][:_CHUNKS]
        passages = (passage for each in results for passage in _passages(path_of(each.filename or ""), each.text or ""))
        return list(dict.fromkeys(passages))


def _passages(path: str, chunk: str) -> list[Passage]:
    """The service cuts the text anew, so a chunk holds our citations, and may start in the middle of a passage."""
    source = one_line(path)
    parts = [source, *re.split(rf"(?m)^\[(.*{re.escape(source)}(?: > .*)?)\]$", chunk)]
    return [Passage(source, text.strip()) for source, text in zip(parts[::2], parts[1::2], strict=True) if text.strip()]
