"""Which of the project's files reach the image, by the rules of `.dockerignore`."""

import os
import posixpath
import re
import shutil
from collections.abc import Iterator
from pathlib import Path

from ..faults import read_text

_WILDCARDS = {"**/": "(.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


class BuildContext:
    def __init__(self, project: Path) -> None:
        self.project = project
        self.file = project / ".dockerignore"
        lines = [line.strip() for line in read_text(self.file).splitlines()] if self.file.is_file() else []
        self._lets_in_below = any(re.match(r"!.*(/|\*\*)", line) for line in lines)
        self._rules = [_rule(line) for line in lines if line and not line.startswith("#")]

    def holds(self, path: Path) -> bool:
        """The last rule that matches the path, or a folder above it, decides."""
        if not path.is_relative_to(self.project):
            return False
        name = path.relative_to(self.project).as_posix()
        return next((keep for keep, pattern in reversed(self._rules) if pattern.fullmatch(name)), True)

    def copy_to(self, folder: Path) -> None:
        for file in list(self._files()):
            target = folder / file.relative_to(self.project)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, target)

    def _files(self) -> Iterator[Path]:
        for folder, inner, names in os.walk(self.project):
            if not self._lets_in_below:
                inner[:] = [name for name in inner if self.holds(Path(folder, name))]
            yield from filter(self.holds, (Path(folder, name) for name in names))


def _rule(line: str) -> tuple[bool, re.Pattern[str]]:
    glob = posixpath.normpath(line.removeprefix("!").strip()).lstrip("/")
    parts = re.findall(r"\*\*/|\*\*|\[[^]]+\]|.", glob)
    pattern = "".join(_WILDCARDS.get(part) or (part if len(part) > 1 else re.escape(part)) for part in parts)
    return line.startswith("!"), re.compile(f"{pattern}(/.*)?")
