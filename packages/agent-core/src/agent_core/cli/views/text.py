"""Events as a plain transcript, for a pipe or a file. The terminal's view builds on it."""

import textwrap
from collections.abc import Generator, Iterable
from contextlib import contextmanager

import click

from ...events import ApprovalAsked, Done, Error, Event, Route, Text, ToolCalled, ToolReturned
from ...records import Approval, Entry, Handoff, Reply, ToolUse, UserMessage
from ..options import command_line
from ..output import inert
from . import wording
from .base import View


class TextView(View):
    def __init__(self, user: str) -> None:
        super().__init__()
        self.user = user
        self.shows_approvals = True
        """Off where the chat asks about each one itself."""
        self._calls: list[str] = []
        self._replying = False

    @contextmanager
    def turn(self) -> Generator[None]:
        try:
            yield
        finally:
            self._calls.clear()
            self._end_reply()

    def show(self, event: Event) -> None:
        if not isinstance(event, Text):
            self._end_reply()
        match event:
            case Route():
                self.heading(event.agent, wording.why(event))
            case Text():
                if delta := event.delta if self._replying else event.delta.lstrip("\n"):
                    self._replying = True
                    self.write_reply(delta)
            case ToolCalled():
                self._calls.append(event.tool)
                self.line(wording.call(event.tool, event.arguments), "cyan", mark="  → ")
            case ToolReturned():
                whose = "" if self._calls[-1:] == [event.tool] else f"{event.tool}: "
                self._calls.append("")
                self.line(whose + (wording.shorten(event.result) or "(nothing)"), "dim", mark="  ← ")
            case ApprovalAsked():
                if self.shows_approvals:
                    self.approval(event)
                    self.how_to_decide(event.id)
            case Done():
                self.line()
            case Error():
                self.error(event)

    def replay(self, entries: Iterable[Entry]) -> None:
        """Show a stored turn."""
        speaker = None
        for entry in entries:
            if isinstance(entry, UserMessage):
                speaker = None
                self.line(entry.text, "bold", mark="> ")
            elif entry.agent != speaker:
                speaker = entry.agent
                self.heading(speaker)
            match entry:
                case Reply():
                    self.show(Text(agent=entry.agent, delta=entry.text))
                    self._end_reply()
                case ToolUse():
                    self.show(ToolCalled(agent=entry.agent, tool=entry.tool, arguments=entry.arguments))
                    self.show(ToolReturned(agent=entry.agent, tool=entry.tool, result=entry.shown))
                case Handoff():
                    self.line(f"passed to {entry.to}", "dim", mark="  → ")
                    continue
                case UserMessage():
                    pass
            for file in entry.attachments:
                self.line(f"attached: {file.name or file.media_type}", "dim", mark="  ")
        self.line()

    def how_to_decide(self, id: str) -> None:
        for verb in ("approve", "reject"):
            self.command(f"To {verb}:", "approvals", verb, id)

    def command(self, purpose: str, *words: str) -> None:
        """Offer a command, with no line break of ours in it, so that it can be copied."""
        click.echo(inert(f"{purpose} {command_line(*words, user=self.user)}"), self.out)

    def line(self, text: str = "", style: str = "", mark: str = "") -> None:
        """Print text after a mark, with its further lines indented to match."""
        first, newline, rest = inert(text).partition("\n")
        click.echo(mark + first + newline + textwrap.indent(rest, " " * len(mark)), self.out)

    def heading(self, name: str, note: str = "") -> None:
        self.line(f"{name} ({note})" if note else name)

    def approval(self, asked: ApprovalAsked | Approval) -> None:
        self.line(wording.exact(f"Approval {asked.id}: {asked.agent} asks to run {asked.tool}"))
        for name, value in asked.arguments.items():
            self.line(f"  {wording.exact(name)}: {wording.literal(value)}")

    def error(self, error: Error) -> None:
        click.echo(inert(f"Error: {error.message}"), err=True)

    def write_reply(self, delta: str) -> None:
        click.echo(inert(delta.replace("\r", "")), self.out, nl=False)

    def finish_reply(self) -> None:
        self.line()

    def _end_reply(self) -> None:
        if self._replying:
            self._replying = False
            self.finish_reply()
