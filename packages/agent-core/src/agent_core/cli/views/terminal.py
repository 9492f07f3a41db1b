"""Events in a terminal: colour, Markdown as it arrives, and a spinner."""

import asyncio
from collections.abc import Generator
from contextlib import contextmanager

from rich.console import Console, Group
from rich.live import Live
from rich.panel import Panel
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from ...events import ApprovalAsked, Error
from ...records import Approval
from ..output import inert
from . import wording
from .markdown import MarkdownStream
from .text import TextView

_FRAME_SECONDS = 0.1


class TerminalView(TextView):
    def __init__(self, user: str) -> None:
        super().__init__(user)
        self.console = Console(file=self.out, markup=False, emoji=False, highlight=False)
        self._reply = MarkdownStream(self.console)
        self._spinner = Spinner("dots", Text("Ctrl-C cancels", "dim"), style="cyan")
        self._live = Live(console=self.console, auto_refresh=False, transient=True, redirect_stdout=False)
        self._next_frame: asyncio.TimerHandle | None = None

    @contextmanager
    def turn(self) -> Generator[None]:
        self._live.start()
        try:
            with super().turn():
                self._draw()
                yield
        finally:
            self._stop()

    def _draw(self) -> None:
        """Draw from the event loop, since a thread's frame could land in the middle of a print."""
        self._print(self._reply.take())
        height = max(1, min(self.console.height - 3, 40))
        self._live.update(Group(*self._reply.preview(height), self._spinner), refresh=True)
        self._next_frame = asyncio.get_running_loop().call_later(_FRAME_SECONDS, self._draw)

    def _stop(self) -> None:
        if self._next_frame:
            self._next_frame.cancel()
        self._live.update(self._spinner)
        self._live.stop()

    def _print(self, lines: list[Text]) -> None:
        if lines:
            self._live.update(self._spinner, refresh=self._live.is_started)
            self.console.print(Text("\n").join(lines), soft_wrap=True)

    def write_reply(self, delta: str) -> None:
        self._reply.add(delta)

    def finish_reply(self) -> None:
        self._print(self._reply.take(everything=True))
        self._reply = MarkdownStream(self.console)

    def line(self, text: str = "", style: str = "", mark: str = "") -> None:
        wrapped = Text(inert(text)).wrap(self.console, max(1, self.console.width - len(mark)), overflow="fold")
        marked = (Text(" " * len(mark) if number else mark) + line for number, line in enumerate(wrapped))
        self.console.print(Text("\n").join(marked), style=style)

    def heading(self, name: str, note: str = "") -> None:
        self.console.print(Text.assemble((inert(name), "bold magenta"), (inert(f" ({note})") if note else "", "dim")))

    def command(self, purpose: str, *words: str) -> None:
        self._stop()
        super().command(purpose, *words)

    def approval(self, asked: ApprovalAsked | Approval) -> None:
        arguments = Table.grid(padding=(0, 2))
        arguments.add_column(style="bold", overflow="fold", max_width=self.console.width // 3)
        arguments.add_column(overflow="fold")
        for name, value in asked.arguments.items():
            arguments.add_row(Text(wording.exact(name)), Text(wording.readable(value)))
        request = Text.assemble(f"{wording.exact(asked.agent)} asks to run ", (wording.exact(asked.tool), "bold"))
        title = Text(wording.exact(f"Approval {asked.id}"))
        self.console.print(Panel.fit(Group(request, arguments), title=title, title_align="left", border_style="yellow"))

    def error(self, error: Error) -> None:
        self._stop()
        if error.code == "cancelled":
            self.line(error.message, "yellow")
        else:
            Console(stderr=True).print(Text.assemble(("Error: ", "bold red"), inert(error.message)))
        self.line()
