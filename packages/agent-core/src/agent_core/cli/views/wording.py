"""Puts events and records into words."""

import json
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from ...events import Route
from ..output import escaped

_WHY = {
    "match": "matched your message",
    "stay": "continues",
    "triage": "chosen by triage",
    "handoff": "handed over",
}
_RESULT_LINES = 6
_SHORT = 400


def why(route: Route) -> str:
    return "no specialist chosen" if route.agent == "triage" else _WHY[route.by]


def exact(text: str) -> str:
    """Spell out every character that cannot be seen, line breaks too."""
    return "".join(character if character.isprintable() else escaped(character) for character in text)


def literal(value: Any) -> str:
    return exact(json.dumps(value, ensure_ascii=False))


def readable(value: Any) -> str:
    """Give an argument's whole value, on as many lines as it needs."""
    is_prose = isinstance(value, str) and value and value == value.strip()
    text = value if is_prose else json.dumps(value, ensure_ascii=False, indent=2)
    return "\n".join(map(exact, text.split("\n")))


def call(tool: str, arguments: Mapping[str, Any]) -> str:
    listed = ", ".join(f"{exact(name)}={literal(value)}" for name, value in arguments.items())
    return f"{exact(tool)}({shorten(listed)})"


def shorten(text: str) -> str:
    text = text.strip()
    kept = "\n".join(text[:_SHORT].split("\n")[:_RESULT_LINES])
    return text if len(text) - len(kept) < 30 else f"{kept.rstrip()}… ({len(text) - len(kept):,} more characters)"


def when(moment: float) -> str:
    return f"{datetime.fromtimestamp(moment, UTC).astimezone():%Y-%m-%d %H:%M}"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
