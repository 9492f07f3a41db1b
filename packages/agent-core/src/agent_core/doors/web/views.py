"""What the API shows of the assistant, a conversation and an approval."""

from collections.abc import Sequence
from typing import Any

from msgspec import to_builtins
from msgspec.structs import replace

from ...errors import ConfigError, did_you_mean
from ...modes import mode_names
from ...records import Approval, Entry, Head, Reply, ToolUse
from ...runtime.checks import LARGEST_ATTACHMENTS, MOST_ATTACHMENTS
from ...runtime.conversations import Conversation
from ...turn import Caller
from ..callers import is_open
from ..service import Service
from .markdown import render

Json = dict[str, Any]

LONGEST_RESULT = 4_000
EXAMPLES = 3

_MODES = {
    "handoff": ("Automatic", "Each message goes to the specialist who fits it."),
    "skills": ("One assistant", "One assistant answers, drawing on each specialist's skills."),
    "delegate": ("Team", "Asks several specialists, and combines their answers."),
}


def assistant(service: Service) -> Json:
    settings, runtime = service.settings, service.runtime
    configs = [specialist.config for specialist in runtime.registry]
    return {
        "name": settings.assistant_name,
        "description": settings.assistant_description,
        "signed_in": not is_open(settings),
        "modes": [] if service.alone else modes(settings.mode, settings.web_modes),
        "specialists": [
            {"name": config.name, "description": config.description, "examples": config.examples[:EXAMPLES]}
            for config in configs
        ],
        "limits": {
            "text": runtime.team.max_input_length,
            "attachments": MOST_ATTACHMENTS,
            # Base64 makes four characters of three bytes, and the text needs room in the body too.
            "attachment_bytes": int(min(LARGEST_ATTACHMENTS, settings.max_body_bytes) * 0.734),
        },
    }


def modes(default: str, offered: Sequence[str]) -> list[Json]:
    """Describe the modes on offer, each given as `name` or `name:label`; with none given, all, the default first."""
    installed = mode_names()
    described: list[Json] = []
    for choice in offered or sorted(installed, key=lambda name: name != default):
        name, _, label = (part.strip() for part in choice.partition(":"))
        if name not in installed:
            raise ConfigError(f"web_modes names {name!r}, which is not a mode.{did_you_mean(name, installed)}")
        usual, description = _MODES.get(name, (name, ""))
        described.append({"name": name, "label": label or usual, "description": description})
    return described


def summary(head: Head) -> Json:
    return {"id": head.id, "title": head.title, "updated": head.updated, "agent": head.agent, "pending": head.pending}


def conversation(found: Conversation, caller: Caller) -> Json:
    turns = [
        {
            "number": turn.number,
            "at": turn.at,
            "entries": [_entry(entry) for entry in turn.entries],
            "pending": turn.pending,
            "value": turn.value,
            "error": turn.error,
        }
        for turn in found.turns
    ]
    return {**summary(found.head), "turns": turns, "approvals": [approval(each, caller) for each in found.approvals]}


def approval(asked: Approval, caller: Caller) -> Json:
    """Leave the result out: it is in the conversation, where guardrails have been over it."""
    return {**to_builtins(replace(asked, result=None)), "can_approve": asked.can_approve(caller.user_id)}


def shortened(result: str) -> str:
    more = len(result) - LONGEST_RESULT
    return f"{result[:LONGEST_RESULT]}\n[{more:,} more characters are not shown]" if more > 0 else result


def _entry(entry: Entry) -> Json:
    if isinstance(entry, ToolUse):
        entry = replace(entry, result=shortened(entry.shown), redacted=None, attachments=())
    shown: Json = to_builtins(entry)
    return {**shown, "html": render(entry.text)} if isinstance(entry, Reply) else shown
