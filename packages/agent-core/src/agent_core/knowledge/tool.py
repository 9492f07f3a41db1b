"""What a `file_search` call does, and the words that it answers in."""

import asyncio
import threading
from pathlib import Path
from typing import Any

from cachetools import LRUCache, cached

from ..errors import ConfigError, ToolError
from ..models.endpoints import provider_of
from ..settings import Settings
from .library import Found, Library

NOTHING = "Nothing relevant was found in the documents."


class Search:
    """Making one imports numpy and touches the disk, so it is made off the event loop."""

    def __init__(self, name: str, folder: Path, settings: Settings, client: Any) -> None:
        self._library = _library(name, folder, settings)
        self._hosted = None
        if provider_of(settings) == "foundry":
            from .hosted import HostedSearch

            self._hosted = HostedSearch(name, folder, settings, client)

    async def answer(self, query: str) -> str:
        if not query.strip():
            raise ToolError("The query is empty. Give the words to search for.")
        if self._hosted and (passages := await self._hosted.search(query)) is not None:
            return _word(Found(passages=passages))
        try:
            return _word(await asyncio.to_thread(self._library.search, query))
        except ConfigError as error:
            raise ToolError("The folder of documents cannot be read. The assistant's log says why.") from error


def _key(name: str, folder: Path, settings: Settings) -> tuple[object, ...]:
    return name, folder.absolute(), settings.project, settings.cache, settings.encoder


@cached(LRUCache[object, Library](256), key=_key, lock=threading.Lock())
def _library(name: str, folder: Path, settings: Settings) -> Library:
    """A mode may make several agents of one specialist, and they share one index and one thread."""
    return Library(folder, settings)


def _word(found: Found) -> str:
    parts = [*map(str, found.passages)] or [NOTHING]
    if not found.complete:
        parts.append("(The documents are still being indexed, so a later search may find more.)")
    elif found.unread and not found.passages:
        parts.append(f"(Files that could not be read: {found.unread}. `agent-core knowledge status` names them.)")
    return "\n\n".join(parts)
