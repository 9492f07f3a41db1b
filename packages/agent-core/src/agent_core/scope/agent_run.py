"""One agent's part in a turn: from the message reaching it until it answers, pauses or hands off."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Any

from agent_framework import Message
from pydantic import BaseModel

from ..config import AgentConfig
from ..records import Approval, Reasoning
from .turn_scope import TurnScope


@dataclass(kw_only=True)
class AgentRun:
    scope: TurnScope
    config: AgentConfig
    messages: list[Message]
    """The history that the framework handles. It adds to it after each model call."""
    earlier: list[Message]
    """History that goes before `messages` only as the request leaves, which saves copying it for each call."""
    holds_text: bool
    """Middleware may still change the answer, so none of it is shown or logged until the run ends."""
    resumed: dict[str, Approval]
    """The paused calls to make again, by call id. The tool middleware takes each out as it comes."""
    ask: Callable[[type[BaseModel], str, str, str], Awaitable[str]]
    """Takes a tool's question to the model: the shape of the answer, instructions, text and tier."""
    gated: set[str] = field(default_factory=set[str])
    """Names of the tools that need approval."""
    arguments: dict[str, dict[str, Any]] = field(default_factory=dict[str, dict[str, Any]])
    """By call id, as the model wrote them."""
    unreadable: dict[str, str] = field(default_factory=dict[str, str])
    """By call id, what is wrong with arguments that could not be read."""
    results: dict[str, Any] = field(default_factory=dict[str, Any])
    """By call id, what the model is to be told."""
    reasoning: tuple[Reasoning, ...] = ()
    """What led to the latest calls."""
    needs_rich: bool = False
    """The `auto` tier has moved to the rich model."""
    paused: bool = False
    """A call waits for a decision."""
    yielded: bool = False
    """The run paused or handed off, and so owes no answer."""
