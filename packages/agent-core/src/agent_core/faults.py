"""Mistakes in a file that a person wrote, each with its place."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from .errors import ConfigError

BACKSLASH = "Between double quotes a backslash starts an escape. Put a Windows path in single quotes."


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
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeError:
        text = "\0"
    except OSError as error:
        raise Faults([Fault(f"This file cannot be opened: {error.strerror}.", path)]) from None
    if "\0" in text:
        advice = "Save it as UTF-8. (Windows PowerShell's `>` writes UTF-16; use `Set-Content -Encoding utf8`.)"
        raise Faults([Fault(f"This file is not UTF-8 text. {advice}", path)])
    return text


def advice_on(line: str, otherwise: str) -> str:
    """Name the likely reason that a line cannot be parsed, where a parser's own message would not."""
    signs = {
        r"^```": "Remove the ``` lines, which came with a copy from Markdown.",
        r"\xa0": "The line holds a no-break space, as copied from a web page. Type its spaces again.",
        r'"[^"]*\\': BACKSLASH,
    }
    return next((advice for sign, advice in signs.items() if re.search(sign, line)), otherwise)


def is_mangled_path(value: object, *, surely_a_path: bool = False) -> bool:
    """Whether double quotes have turned a Windows path's backslash and the letter after it into a control character."""
    if not (isinstance(value, str) and re.search(r"[\a-\r]", value)):
        return False
    return surely_a_path or bool(re.match(r"([A-Za-z]:|\.\.?)[\\\a\b\t\v\f\r]|[A-Z]:\n", value))
