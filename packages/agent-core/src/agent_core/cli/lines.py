"""Reads standard input a line at a time, as each arrives."""

import asyncio
import io
import re
import sys
import threading
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import Future

from ..errors import AgentCoreError


def read_lines() -> Iterator[str]:
    """Yield the lines that are not blank."""
    # Unbuffered: Python aborts at exit if another thread is still waiting inside standard input's own buffer.
    source = getattr(sys.stdin.buffer, "raw", sys.stdin.buffer)
    reader = io.TextIOWrapper(source, encoding="utf-8", errors="surrogateescape")
    for number, line in enumerate(reader, 1):
        if re.search(r"[\x00\udc80-\udcff]", line):
            raise AgentCoreError(f"Line {number} of the input is not UTF-8 text. Save it as UTF-8 and send it again.")
        if text := line.removeprefix("\ufeff").strip():
            yield text


async def arriving_lines() -> AsyncIterator[str]:
    """The same, while the event loop runs. An executor's thread would hold the process open after Ctrl-C."""
    lines = read_lines()

    def read(into: Future[str]) -> None:
        if into.set_running_or_notify_cancel():
            try:
                into.set_result(next(lines, ""))
            except Exception as error:
                into.set_exception(error)

    while True:
        coming: Future[str] = Future()
        threading.Thread(target=read, args=[coming], daemon=True).start()
        if not (line := await asyncio.wrap_future(coming)):
            return
        yield line
