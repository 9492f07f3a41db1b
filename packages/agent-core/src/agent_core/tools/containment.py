"""Keeps authors' code from ending the process, or passing for a cancelled turn."""

import asyncio
from collections.abc import Generator
from contextlib import contextmanager


class Aborted(Exception):
    """Code exited, or raised KeyboardInterrupt, or CancelledError when no one had cancelled it."""


@contextmanager
def contained() -> Generator[None]:
    """Make these ordinary failures. Either of the first two, on leaving any task, stops the event loop."""
    try:
        yield
    except (SystemExit, KeyboardInterrupt, asyncio.CancelledError, BaseExceptionGroup) as error:
        task = asyncio.current_task()
        if isinstance(error, Exception) or (isinstance(error, asyncio.CancelledError) and task and task.cancelling()):
            raise
        raise Aborted(repr(error)).with_traceback(error.__traceback__) from None
