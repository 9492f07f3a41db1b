"""A workflow's steps in the log, and the log as one of its agents sees it.

All that a workflow does is logged under its specialist's name. A step's entry comes just before its tool calls.
"""

from collections.abc import Sequence
from typing import Any

from agent_framework import Message
from msgspec.structs import replace

from ..config import AgentConfig
from ..records import Entry, ToolUse
from ..scope.transcript import Transcript

STEP = "step:"
"""No tool's name holds a colon."""


def seen_by_step(entries: Sequence[Entry], specialist: str, step: str) -> tuple[list[Entry], bool]:
    """Leave out the steps, and other steps' tool calls. Also say whether this step ran."""
    kept: list[Entry] = []
    current, ran = None, False
    for entry in entries:
        if not (isinstance(entry, ToolUse) and entry.agent == specialist):
            kept.append(entry)
        elif entry.tool.startswith(STEP):
            current = entry.tool.removeprefix(STEP)
            ran |= current == step
        elif current in (step, None):
            kept.append(entry)
    return kept, ran


class StepTranscript(Transcript):
    def __init__(self, whole: Transcript, config: AgentConfig) -> None:
        vars(self).update(vars(whole))
        self._whole = whole
        self._config = config

    def view(self, agent: str, this_turn: Sequence[Entry], **options: Any) -> list[Message]:
        config, own = self._config, self._config.history == "own"
        if not (own or config.tools or config.context or config.file_search_enabled):
            # With no calls of its own to see, it can use the messages that are already converted.
            return self._whole.view("", this_turn, **options)
        notes = self._whole.summary.private.get(f"{agent}.{config.name}", "")
        self.summary = replace(self.summary, private={agent: notes})
        parts = [(record, *seen_by_step(record.entries, agent, config.name)) for record in self._whole.records]
        self.records = [replace(record, entries=tuple(kept) if ran or not own else ()) for record, kept, ran in parts]
        return super().view(agent, this_turn, **options | {"private": True})
