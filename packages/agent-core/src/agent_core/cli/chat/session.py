"""One caller's side of a conversation."""

import asyncio
import sys
from collections.abc import AsyncGenerator, Callable, Sequence
from contextlib import aclosing
from dataclasses import dataclass, field, replace

from ...events import ApprovalAsked, Done, Error, Event
from ...records import Attachment
from ...runtime.ids import new_conversation_id
from ...turn import Caller, Turn
from ..lines import arriving_lines
from ..views import View
from ..views.text import TextView

Source = Callable[[Turn], AsyncGenerator[Event]]
"""Anything shaped like `Runtime.run`."""


@dataclass(kw_only=True)
class Chat:
    run: Source
    view: View
    caller: Caller
    conversation: str = field(default_factory=new_conversation_id)
    agent: str | None = None
    stream: bool = True
    attachments: Sequence[Attachment] = ()
    """These go with the next message."""
    pending: list[ApprovalAsked] = field(default_factory=list[ApprovalAsked])
    stored: bool = False
    """Whether there is anything to resume."""
    remote: Sequence[str] = ()
    """The options that reach the same deployment again."""

    def command(self, *more: str) -> tuple[str, ...]:
        """Spell the command that goes on with this conversation."""
        return "chat", *self.remote, "--conversation", self.conversation, *more

    @property
    def terminal(self) -> TextView | None:
        """The view, if a person is there to type."""
        return self.view if isinstance(self.view, TextView) and self.view.out.isatty() and sys.stdin.isatty() else None

    def start_over(self) -> None:
        self.conversation, self.pending, self.stored = new_conversation_id(), [], False

    async def say(self, text: str) -> bool:
        """Send a message, show its turn, and say whether it succeeded."""
        attachments, self.attachments = self.attachments, ()
        return await self._play(Turn(caller=self.caller, text=text, attachments=attachments, agent=self.agent))

    async def decide(self, id: str, approve: bool) -> bool:
        self.pending = [asked for asked in self.pending if asked.id != id]
        return await self._play(Turn(caller=self.caller, decisions={id: approve}))

    async def say_each_line(self) -> bool:
        """Send each line of standard input, and say whether every turn succeeded."""
        succeeded = True
        async for line in arriving_lines():
            if line.lower() == "/exit":
                break
            if line.lower() == "/new":
                self.start_over()
            else:
                succeeded &= await self.say(line)
        return succeeded

    async def _play(self, turn: Turn) -> bool:
        turn = replace(turn, conversation=self.conversation, stream=self.stream)
        asked: list[ApprovalAsked] = []
        last = None
        with self.view.turn():
            try:
                async with aclosing(self.run(turn)) as events:
                    async for last in events:
                        self.view.show(last)
                        if isinstance(last, ApprovalAsked):
                            asked.append(last)
                        elif isinstance(last, Done):
                            self.conversation, self.pending, self.stored = last.conversation, asked, True
            except asyncio.CancelledError:
                if not isinstance(last, Done | Error):
                    warning = (
                        " The approved tool may already have taken effect." if any(turn.decisions.values()) else ""
                    )
                    self.view.show(
                        Error(conversation=self.conversation, code="cancelled", message=f"Cancelled.{warning}")
                    )
                raise
        return isinstance(last, Done)
