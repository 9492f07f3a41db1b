"""What a command does first: read the project's settings and set up logging."""

import logging
import sys
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from .output import inert

if TYPE_CHECKING:
    from ..settings import Settings

T = TypeVar("T")

OUR_LOGGERS = ("agent_core", "agent_router")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since the chat's spinner stands in for it while it turns.
        print(inert(f"{record.levelname.lower()}: {self.format(record)}"), file=sys.stderr, flush=True)


_OURS = _Stderr()
_OTHERS = logging.NullHandler()


def load_settings(**flags: Any) -> "Settings":
    """Read the settings, with these flags on top, and send our logs to standard error at their level."""
    from ..settings import Settings

    settings = Settings.load(**flags)
    # Libraries quote messages even in their warnings. Once the root has a handler, neither Python's last resort
    # nor a library's `basicConfig` prints them.
    logging.getLogger().addHandler(_OTHERS)
    for name in OUR_LOGGERS:
        logging.getLogger(name).addHandler(_OURS)
        logging.getLogger(name).setLevel(settings.log_level.upper())
    return settings


def run(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, for modules that must not pay for importing it."""
    import asyncio

    return asyncio.run(work)
