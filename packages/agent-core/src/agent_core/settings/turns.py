"""Who can answer a turn, and its limits."""

from typing import Annotated

from pydantic import Field

from .fields import CommaList, Group, Lowered


class TurnSettings(Group):
    agents: CommaList | None = None
    """Entry-point names to load. Default: all."""
    mode: Annotated[str, Lowered] = "handoff"
    """How specialists share a turn."""
    max_handoffs: int = Field(default=4, ge=0)
    """Handoffs in one turn, after which the user is asked to clarify."""
    max_tool_calls: int = Field(default=25, gt=0)
    """Tool calls in one turn."""
    max_tool_result_length: int = Field(default=20_000, gt=0)
    """Characters of a tool's result that the model sees. The log keeps all of it."""
    turn_timeout_seconds: float = Field(default=300, gt=0)
    """The longest that one turn may take."""
