"""Opens as much of the product as a command needs, and no more."""

import sys
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext, redirect_stdout
from typing import TYPE_CHECKING

from ..process import settle
from ..runtime.conversations import Conversations
from ..settings import Settings
from ..stores import open_store
from ..tools.threads import outlive_hung_threads

if TYPE_CHECKING:
    from ..runtime.turns import Runtime


@asynccontextmanager
async def open_conversations(settings: Settings) -> AsyncGenerator[Conversations]:
    """Open the store alone, without the framework or a model."""
    store = open_store(settings)
    try:
        yield Conversations(store, settings)
    finally:
        await store.close()


@asynccontextmanager
async def open_runtime(settings: Settings) -> AsyncGenerator["Runtime"]:
    """Start the runtime. Until it closes, whatever a specialist prints goes to standard error."""
    from rich.console import Console

    outlive_hung_threads()
    console = Console(stderr=True)
    async with AsyncExitStack() as stack:
        stack.enter_context(redirect_stdout(sys.stderr))
        with console.status("Starting") if sys.stderr.isatty() else nullcontext():
            from ..runtime.turns import Runtime
            from ..telemetry import configure

            stack.enter_context(configure(settings))
            runtime = await stack.enter_async_context(Runtime(settings))
        settle()
        yield runtime
