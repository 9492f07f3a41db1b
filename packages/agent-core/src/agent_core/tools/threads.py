"""Threads for `asyncio.to_thread`, which authors' async tools use for calls that may never return."""

import asyncio
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar
from weakref import WeakSet

T = TypeVar("T")

GRACE_SECONDS = 3


def outlive_hung_threads() -> None:
    """For a program's entry point. A few hung calls would fill asyncio's own pool, and one would prevent an exit."""
    asyncio.get_running_loop().set_default_executor(_Daemons())


class _Daemons(ThreadPoolExecutor):
    def __init__(self) -> None:
        super().__init__()
        self._started = WeakSet[threading.Thread]()

    def submit(self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future = Future[T]()

        def work() -> None:
            if future.set_running_or_notify_cancel():
                try:
                    future.set_result(fn(*args, **kwargs))
                except BaseException as error:
                    future.set_exception(error)

        thread = threading.Thread(target=work, daemon=True)
        thread.start()
        self._started.add(thread)
        return future

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        deadline = time.monotonic() + GRACE_SECONDS * wait
        for thread in list(self._started):
            thread.join(max(0, deadline - time.monotonic()))
