"""Rules that no specialist can switch off."""

from fnmatch import fnmatchcase
from urllib.parse import urlsplit

from pydantic import Field

from .fields import CommaList, Group


class PolicySettings(Group):
    input_guardrails: CommaList = ()
    """Functions, as `module:name`, that check each user's message."""
    tool_guardrails: CommaList = ()
    """Functions that check each tool call."""
    output_guardrails: CommaList = ()
    """Functions that check each answer. Text is held back until it has passed."""
    middleware: CommaList = ()
    """Middleware, as `module:name`, for every agent, triage too."""
    allowed_models: CommaList | None = None
    """The deployments that may be called. Default: any."""
    allowed_remote_hosts: CommaList | None = None
    """The hosts of MCP servers and remote agents that may be contacted; `*` is a wildcard. Default: any."""
    max_turn_tokens: int | None = Field(default=None, gt=0)
    """Tokens, in and out, after which a turn makes no further model call."""

    def allows_host(self, url: str) -> bool:
        allowed, host = self.allowed_remote_hosts, urlsplit(url).hostname or ""
        return allowed is None or any(fnmatchcase(host, pattern.lower()) for pattern in allowed)
