"""Who can answer a turn, and its limits."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, SecretStr

from .fields import CommaList, Group, Lowered


def _pairs(value: object) -> object:
    if not isinstance(value, str):
        return value
    pairs = [pair.partition("=") for pair in value.split(",") if pair.strip()]
    urls = {name.strip().lower(): url.strip() for name, _, url in pairs}
    if len(urls) < len(pairs) or not all(url.lower().startswith(("https://", "http://")) for url in urls.values()):
        raise ValueError("must be name=URL for each specialist once, with commas. Deploy an agent before its router")
    return urls


class TurnSettings(Group):
    agents: CommaList | None = None
    """Entry-point names to load. Default: all."""
    hosted_agents: Annotated[dict[str, str], BeforeValidator(_pairs)] = Field(default_factory=dict[str, str])
    """`name=URL` pairs, with commas: specialists that a hosted agent of their own answers, at that endpoint."""
    remote_key: SecretStr | None = None
    """The API key that `chat --remote` and `doctor --remote` send."""
    mode: Annotated[str, Lowered] = "handoff"
    """How specialists share a turn."""
    delegate_to: dict[str, str | dict[str, Any]] = Field(default_factory=dict[str, str | dict[str, Any]])
    """Specialists that the `delegate` mode reaches over A2A: each name with a URL, or a remote agent's options."""
    max_handoffs: int = Field(default=4, ge=0)
    """Handoffs in one turn, after which the user is asked to clarify."""
    max_tool_calls: int = Field(default=25, gt=0)
    """Tool calls in one turn."""
    max_tool_result_length: int = Field(default=20_000, gt=0)
    """Characters of a tool's result that the model sees. The log keeps all of it."""
    turn_timeout_seconds: float = Field(default=300, gt=0)
    """The longest that one turn may take."""
