"""Errors, split by who must act. Each message is safe to show and holds no secret."""

from collections.abc import Iterable, Iterator
from difflib import get_close_matches


class AgentCoreError(Exception):
    """An expected failure: print its message, not a traceback."""

    code = "error"


class ConfigError(AgentCoreError):
    """A setting or a specialist's declaration is wrong. Its owner must fix it."""

    code = "bad_config"


class StoreError(AgentCoreError):
    """The store could not be read or written."""

    code = "store_error"


class TurnError(AgentCoreError):
    """One turn could not be finished. The conversation stays usable."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code


class Blocked(AgentCoreError):
    """Raise this in a guardrail to stop what it is checking. The user is shown its text."""

    code = "blocked"


class ToolError(Exception):
    """Raise this in a tool to tell the model what went wrong. No other exception's text reaches it."""


def causes(error: BaseException | None) -> Iterator[BaseException]:
    """Yield the error, then what it was raised from, and so on."""
    while error:
        yield error
        error = error.__cause__


def did_you_mean(name: str, known: Iterable[str]) -> str:
    """Return a sentence, with a leading space, that offers the nearest known name; or nothing."""
    nearest = get_close_matches(name.lower(), list(known), n=1)
    return f" Did you mean {nearest[0]!r}?" if nearest else ""
