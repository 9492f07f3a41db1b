"""Search over a specialist's folder of documents."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..settings import Settings

if TYPE_CHECKING:
    from .tool import Search

__all__ = ["search_tool"]


def search_tool(name: str, folder: Path, settings: Settings, client: Any = None) -> Callable[[str], Awaitable[str]]:
    """Make the `file_search` tool of the specialist `name`. Nothing is loaded or read until it is called.

    On Foundry it sends its requests through `client`, from `create_client`, or else opens one for each search.
    """
    search: Search | None = None
    lock = threading.Lock()

    def load() -> "Search":
        from .tool import Search

        nonlocal search
        with lock:
            search = search or Search(name, folder, settings, client)
            return search

    async def file_search(query: str) -> str:
        """Search the documents. Returns the passages that best answer the query, each headed by its [source]."""
        return await (search or await asyncio.to_thread(load)).answer(query)

    return file_search
