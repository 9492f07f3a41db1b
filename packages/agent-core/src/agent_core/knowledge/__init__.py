"""Search over a specialist's folder of documents."""

import asyncio
import re
import sqlite3
from collections.abc import Awaitable, Callable
from contextlib import closing
from pathlib import Path

from ..settings import Settings


def search_tool(name: str, folder: Path, settings: Settings) -> Callable[[str], Awaitable[str]]:
    """Make the `file_search` tool of the specialist `name`. Nothing is read until it is called."""

    async def file_search(query: str) -> str:
        """Search the documents for passages that answer a question. Each passage is headed by its source."""
        return await asyncio.to_thread(_search, folder, query)

    return file_search


def _search(folder: Path, query: str) -> str:
    with closing(sqlite3.connect(":memory:")) as db:
        db.execute("CREATE VIRTUAL TABLE words USING fts5(source, text, tokenize='porter unicode61')")
        for path in folder.rglob("*.md"):
            for section in re.split(r"(?m)^#+ ", path.read_text(encoding="utf-8-sig")):
                heading, _, text = section.partition("\n")
                if text.strip():
                    source = f"{path.relative_to(folder).as_posix()} > {heading}"
                    db.execute("INSERT INTO words VALUES (?, ?)", (source, text.strip()))
        match = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
        rows = db.execute("SELECT source, text FROM words(?) ORDER BY rank LIMIT 3", (match,)).fetchall()
    return "\n\n".join(f"[{source}]\n{text}" for source, text in rows) or "Nothing in the documents matches."
