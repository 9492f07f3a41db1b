"""Mistakes in a file that a person wrote, each with its place."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import ConfigError


@dataclass(frozen=True)
class Fault:
    message: str
    file: Path | None = None
    line: int | None = None

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line) if part) + ": " * bool(self.file) + self.message


class Faults(ConfigError):
    """All that is wrong, so that it can be put right in one go."""

    def __init__(self, faults: Sequence[Fault]) -> None:
        super().__init__("\n".join(map(str, faults)))
        self.faults = faults


def read_text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        advice = "Save it as UTF-8. Windows PowerShell's `>` writes UTF-16; use `Set-Content -Encoding utf8`."
        raise Faults([Fault(f"This file is not UTF-8 text. {advice}", path)]) from None
    except OSError as error:
        raise Faults([Fault(f"This file cannot be opened: {error.strerror}.", path)]) from None
