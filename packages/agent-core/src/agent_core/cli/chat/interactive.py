"""The chat that a person types into."""

import re
from collections.abc import Sequence
from contextlib import suppress

from ...errors import did_you_mean
from ...records import TurnRecord
from ..views import wording
from ..views.text import TextView
from .keyboard import Keyboard
from .session import Chat

HELP = {
    "/new": "Start another conversation",
    "/approvals": "Ask again about what is pending",
    "/help": "Show this list",
    "/exit": "Leave (or Ctrl-D)",
    "Ctrl-C": "Cancel the turn or the line",
    "Alt-Enter": "Add a line to the message",
    "Up, Down": "Recall earlier messages",
}
DECISIONS = {"y": True, "yes": True, "approve": True, "n": False, "no": False, "reject": False}
_RECAP_TURNS = 2
_MOST_NAMES = 12


class InteractiveChat:
    def __init__(self, chat: Chat, view: TextView) -> None:
        self._chat = chat
        self._view = view
        self._keyboard = Keyboard(view.out)
        self._put_off: set[str] = set()
        view.shows_approvals = False

    def welcome(self, model: str, specialists: Sequence[str]) -> None:
        more = len(specialists) - _MOST_NAMES
        names = ", ".join(specialists[:_MOST_NAMES]) + (f" and {more:,} more" if more > 0 else "")
        self._view.heading("agent-core", "/help lists the commands")
        self._view.line(model, "dim", mark="Model: ")
        self._view.line(names or "none installed", "dim", mark="Specialists: ")
        self._view.line()

    def welcome_to(self, url: str) -> None:
        self._view.heading("agent-core", "/help lists the commands")
        self._view.line(url, "dim", mark="Deployment: ")
        self._view.line()

    def recap(self, turns: Sequence[TurnRecord]) -> None:
        size, last = wording.count(len(turns), "turn"), wording.when(turns[-1].at)
        self._view.line(f"Resuming {self._chat.conversation} ({size}, the last at {last})\n", "dim")
        for turn in turns[-_RECAP_TURNS:]:
            self._view.replay(turn.entries[turn.start :])

    async def run(self) -> None:
        with suppress(EOFError):
            while True:
                await self._obey(await self._approval_or_message())
        self._say_how_to_resume()

    async def _approval_or_message(self) -> str:
        """Ask about the next approval, or else for a message. Return what was typed, unless it was a decision."""
        asked = next((asked for asked in self._chat.pending if asked.id not in self._put_off), None)
        if asked is None:
            try:
                return await self._keyboard.message()
            except KeyboardInterrupt:
                self._view.line("Ctrl-D or /exit leaves.", "dim")
                return ""
        self._view.approval(asked)
        self._view.line("Enter leaves it pending. Anything else is sent as a message, and cancels it.", "dim")
        try:
            answer = await self._keyboard.answer(f"Approve {wording.exact(asked.tool)}? (yes/no) ")
        except KeyboardInterrupt:
            answer = ""
        if (decision := DECISIONS.get(answer.lower().rstrip(".!"))) is not None:
            await self._keyboard.during(self._chat.decide(asked.id, decision))
            return ""
        if not answer:
            self._put_off.add(asked.id)
            self._view.line("Left pending. /approvals asks again; a new message cancels it.\n", "dim")
        return answer

    async def _obey(self, text: str) -> None:
        match text.lower():
            case "":
                pass
            case "/exit" | "/quit":
                raise EOFError
            case "/help":
                for name, meaning in HELP.items():
                    self._view.line(meaning, mark=f"{name:12}")
                self._view.line()
            case "/new":
                self._say_how_to_resume()
                self._chat.start_over()
                self._view.line("New conversation.\n", "dim")
            case "/approvals":
                self._put_off.clear()
                if not self._chat.pending:
                    self._view.line("Nothing is pending in this conversation.\n", "dim")
            case _ if re.fullmatch(r"/\w*", text):
                self._view.line(f"There is no command {text}.{did_you_mean(text, HELP) or ' Try /help.'}\n", "yellow")
            case _:
                await self._keyboard.during(self._chat.say(text))

    def _say_how_to_resume(self) -> None:
        for asked in self._chat.pending:
            words = self._chat.command("--approve") if self._chat.remote else ("approvals", "approve")
            self._view.command(f"To approve {asked.tool}:", *words, asked.id)
        if self._chat.stored:
            pinned = ("--agent", self._chat.agent) if self._chat.agent else ()
            self._view.command("To resume:", *self._chat.command(*pinned))
