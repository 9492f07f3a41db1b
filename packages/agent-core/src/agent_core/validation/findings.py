"""What a check reports."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, kw_only=True)
class Finding:
    check: str
    """A short, stable name for the kind of problem."""
    message: str
    """What is wrong, and then its fix."""
    severity: Literal["error", "warning"] = "error"
    specialist: str | None = None
    file: Path | None = None
    line: int | None = None


def with_next_step(message: str, step: str) -> str:
    """Add a general fix to a message of one sentence, which has none of its own."""
    return message if ". " in message else f"{message} {step}"
