"""What has been said and done in this turn so far."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field
from typing import Any

from agent_framework import AgentSession

from ..events import Event, Route, RoutedBy, Text
from ..records import Attachment, Entry, Reply, Usage, UserMessage
from ..settings import Settings
from ..stores.base import Store
from ..telemetry import routes
from ..turn import Turn
from .desk import ApprovalDesk
from .transcript import Transcript


def storable(text: str) -> str:
    """Replace lone surrogates, which JSON lets in and UTF-8 cannot hold."""
    return text.encode(errors="replace").decode()


@dataclass(kw_only=True)
class TurnScope:
    turn: Turn
    conversation: str
    settings: Settings
    store: Store
    transcript: Transcript
    """The earlier turns."""
    desk: ApprovalDesk
    emit: Callable[[Event], None]
    message_count: int
    """The user's messages in this conversation, this turn's included."""
    previous: str | None
    """The specialist who answered last, if it is still installed."""
    retry: bool = False
    """This turn was sent before and failed after `previous` had run a tool."""

    entries: list[Entry] = field(default_factory=list[Entry])
    start: int = 0
    """How many of the entries came from `Turn.history`."""
    usage: Usage = field(default_factory=Usage)
    agent: str = ""
    """Who is answering."""
    model: str | None = None
    value: Any = None
    routing: dict[str, Any] = field(default_factory=dict[str, Any])
    """For the mode's own use in this turn."""
    sessions: dict[str, AgentSession] = field(default_factory=dict[str, AgentSession])
    """By specialist, where its middleware and context providers keep their state in this turn."""
    tool_calls: int = 0
    tools_ran: bool = False
    _unannounced: Route | None = None
    _spoke: bool = False
    _mid_reply: bool = False

    def take_history(self, specialists: Container[str]) -> None:
        """Begin a new conversation with what the turn says came before."""
        self.entries += self.turn.history
        self.start = len(self.entries)
        self.message_count += sum(isinstance(entry, UserMessage) for entry in self.entries)
        last = next((entry.agent for entry in reversed(self.entries) if isinstance(entry, Reply)), "")
        self.previous = last if last in specialists else None

    def route(self, agent: str, by: RoutedBy, *, only_if_it_speaks: bool = False) -> None:
        """Say who has the message now."""
        self._unannounced = Route(agent=agent, by=by)
        if not only_if_it_speaks:
            self._announce()

    def stream(self, agent: str, delta: str) -> None:
        """Show part of a reply. The deltas of a turn add up to its text."""
        if not self._mid_reply:
            if not (delta := delta.lstrip()):
                return
            self._announce()
            delta = "\n\n" + delta if self._spoke else delta
            self._spoke = self._mid_reply = True
        if delta:
            self.emit(Text(agent=agent, delta=storable(delta)))

    def reply(self, agent: str, text: str, attachments: Sequence[Attachment] = ()) -> None:
        """Log a whole reply, and show it unless it has been streamed."""
        if not self._mid_reply:
            self.stream(agent, text)
        self._mid_reply = False
        if text.strip() or attachments:
            self.entries.append(Reply(agent=agent, text=storable(text.lstrip()), attachments=tuple(attachments)))

    def _announce(self) -> None:
        if self._unannounced:
            self.agent = self._unannounced.agent
            self.emit(self._unannounced)
            routes.add(1, {"agent": self.agent, "by": self._unannounced.by})
            self._unannounced = None
