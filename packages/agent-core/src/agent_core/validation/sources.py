"""Finds the place in a specialist's files that a finding is about."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from ..declarations import Declaration
from .findings import Finding


def text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig", errors="replace")
    except OSError:
        return ""


def line_of(text: str, *words: str) -> int | None:
    """Find the first of the words that the text has, outside comments and imports."""
    lines = [
        (number, line)
        for number, line in enumerate(text.split("\n"), 1)
        if not line.lstrip().startswith(("#", '"""', "from ", "import "))
    ]
    for word in map(re.escape, words):
        # A key or an item comes before the same word in a sentence.
        for shape in (rf"""(^[\s-]*|["'(\[:,{{]\s*){word}\s*($|["':=,\]}}])""", rf"(?<!\w){word}(?!\w)"):
            pattern = re.compile(shape, re.IGNORECASE)
            if found := next((number for number, line in lines if pattern.search(line)), None):
                return found
    return None


@dataclass(frozen=True)
class Source:
    declared: Declaration

    @cached_property
    def code(self) -> dict[Path, str]:
        """The text of its Python files, the entry point's first."""
        module = self.declared.module
        others = sorted(self.declared.folder.rglob("*.py")) if module.__package__ and module.__file__ else []
        return {path: text_of(path) for path in (Path(module.__file__ or ""), *others)}

    @cached_property
    def config_file(self) -> Path:
        for path, text in self.code.items():
            if "from_yaml(" in text:
                return next((file for file in sorted(path.parent.glob("*.y*ml")) if file.name in text), path)
            if "AgentConfig(" in text:
                return path
        return next(iter(self.code))

    def finding(self, check: str, message: str, *near: str, severity: Literal["error", "warning"] = "error") -> Finding:
        """Report on its config, at the line that has one of the words in `near`."""
        file = self.config_file
        line = line_of(text_of(file), *near)
        name = self.declared.config.name
        return Finding(check=check, message=message, severity=severity, specialist=name, file=file, line=line)
