"""What a command does first: read the project's settings, set up logging and find the specialists."""

import logging
import sys
from collections.abc import Coroutine
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import click

from .output import inert

if TYPE_CHECKING:
    from ..registry import AgentRegistry
    from ..settings import Settings

T = TypeVar("T")

OUR_LOGGERS = ("agent_core", "agent_router")


class _Stderr(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, since the chat's spinner stands in for it while it turns.
        print(inert(f"{record.levelname.lower()}: {self.format(record)}"), file=sys.stderr, flush=True)


@cache
def _specialist_packages() -> set[str]:
    from ..plugins import installed

    return {point.module.partition(".")[0] for point in installed("agent_core.agents")}


def _is_wanted(record: logging.LogRecord) -> bool:
    """Pass our records and the specialists' own. Libraries quote messages even in their warnings."""
    package = record.name.partition(".")[0]
    return package in OUR_LOGGERS or package in _specialist_packages()


_HANDLER = _Stderr()
_HANDLER.addFilter(_is_wanted)


def load_settings(**flags: Any) -> "Settings":
    """Read the settings, with these flags on top, and send our logs to standard error at their level."""
    from ..settings import Settings

    settings = Settings.load(**flags)
    # On the root, it also keeps Python's last resort and any library's `basicConfig` from printing.
    logging.getLogger().addHandler(_HANDLER)
    for name in OUR_LOGGERS:
        logging.getLogger(name).setLevel(settings.log_level.upper())
    return settings


def load_registry(settings: "Settings") -> "AgentRegistry":
    """Find the specialists, and warn of each that was set aside."""
    from ..registry import AgentRegistry

    registry = AgentRegistry.discover(settings.agents)
    for problem in registry.problems:
        click.echo(inert(f"warning: {problem}"), err=True)
    return registry


def run(work: Coroutine[Any, Any, T]) -> T:
    """`asyncio.run`, for modules that must not pay for importing it."""
    import asyncio

    return asyncio.run(work)
