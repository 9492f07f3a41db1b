"""What a turn reports as it runs. Each turn ends with exactly one `Done` or `Error`.

`msgspec.json.encode(event)` gives the public JSON form, with the event's kind in `type`.
"""

from typing import Any, Literal, Self

from msgspec import Struct

from .records import Approval, Usage

RoutedBy = Literal["match", "stay", "triage", "handoff"]


class Route(Struct, frozen=True, kw_only=True, tag="route"):
    """Who is answering, and why.

    `match`: the matcher, or the caller, named them. `stay`: they answered last. `triage`: triage chose them, or answers
    itself. `handoff`: another specialist passed the message on.
    """

    agent: str
    by: RoutedBy


class Text(Struct, frozen=True, kw_only=True, tag="text"):
    agent: str
    delta: str


class ToolCalled(Struct, frozen=True, kw_only=True, tag="tool_call"):
    agent: str
    tool: str
    arguments: dict[str, Any]


class ToolReturned(Struct, frozen=True, kw_only=True, tag="tool_result"):
    agent: str
    tool: str
    result: str


class ApprovalAsked(Struct, frozen=True, kw_only=True, tag="approval"):
    """Sent once the request is stored, just before `Done`."""

    id: str
    agent: str
    tool: str
    arguments: dict[str, Any]

    @classmethod
    def of(cls, approval: Approval) -> Self:
        return cls(id=approval.id, agent=approval.agent, tool=approval.tool, arguments=approval.arguments)


class Done(Struct, frozen=True, kw_only=True, tag="done"):
    conversation: str
    agent: str
    text: str
    pending: tuple[str, ...]
    usage: Usage
    value: Any
    model: str | None
    turn: int
    """The turn's number in the conversation's log."""


class Error(Struct, frozen=True, kw_only=True, tag="error"):
    conversation: str | None
    code: str
    message: str


Event = Route | Text | ToolCalled | ToolReturned | ApprovalAsked | Done | Error
