"""Reads `agent-core.toml`, `.env` and azd's environment. No message quotes a value, which may be a secret."""

import json
import re
import tomllib
from collections.abc import Iterator
from dataclasses import dataclass, field
from io import StringIO
from pathlib import Path
from typing import Any, cast

from dotenv import dotenv_values
from dotenv.parser import Binding, parse_stream

from ..faults import BACKSLASH, Fault, Faults, advice_on, is_mangled_path, read_text

_OUR_TABLE = re.compile(r"tool|agent[-_]?core", re.IGNORECASE)
_CURLY_QUOTES = ("\u201c", "\u201e", "\u2018")


@dataclass(frozen=True)
class Entry:
    """A value, and where it was given."""

    name: str
    value: Any = field(repr=False)
    file: Path | None = None
    line: int | None = None

    def fault(self, message: str) -> Fault:
        return Fault(message, self.file, self.line)


def read_toml(path: Path) -> list[Entry]:
    """List the keys at the top, and those under `[agent-core]` or `[tool.agent-core]`."""
    if not path.is_file():
        return []
    lines = read_text(path).split("\n")
    try:
        table = tomllib.loads("\n".join(lines))
    except tomllib.TOMLDecodeError as error:
        reason, _, place = str(error).partition(" (at ")
        line = int(found[1]) if (found := re.match(r"line (\d+)", place)) else len(lines)
        advice = 'Write each setting once, as name = "value", with straight quotes around text.'
        advice = advice_on(lines[line - 1], advice)
        raise Faults([Fault(f"This is not valid TOML: {reason}. {advice}", path, line)]) from None
    return [Entry(key, value, path, _line_of(key, lines)) for key, value in _flattened(table)]


def _flattened(table: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in table.items():
        if isinstance(value, dict) and _OUR_TABLE.fullmatch(key):
            yield from _flattened(cast(dict[str, Any], value))
        else:
            yield key, value


def _line_of(key: str, lines: list[str]) -> int | None:
    start = re.compile(rf"""[\s\["']*{re.escape(key)}["'\s]*[=.\]]""")
    return next((number for number, line in enumerate(lines, 1) if start.match(line)), None)


def read_dotenv(path: Path) -> dict[str, Entry]:
    """Map each variable that has a value to its entry, by its name in capitals."""
    # Some people name their virtual environment .env.
    if not path.exists() or path.is_dir():
        return {}
    text = read_text(path)
    faults: list[Fault] = []
    lines: dict[str | None, int] = {}
    for binding in parse_stream(StringIO(text)):
        source, first = binding.original
        lines[binding.key] = first + source[: -len(source.lstrip()) or None].count("\n")
        if problem := _problem_with(binding):
            faults.append(Fault(problem, path, lines[binding.key]))
    if faults:
        raise Faults(faults)
    values = dotenv_values(stream=StringIO(text))
    return {key.upper(): Entry(key.upper(), value, path, lines[key]) for key, value in values.items() if value}


def read_azd_environment(project: Path, name: str | None) -> dict[str, str] | None:
    """Read the environment of this name, or else azd's default one. Return None if there is no default either."""
    config = project / ".azure/config.json"
    if not name and config.is_file():
        try:
            name = json.loads(read_text(config)).get("defaultEnvironment")
        except (ValueError, AttributeError):
            raise Faults([Fault("This file cannot be read. Run `azd env select NAME`.", config)]) from None
    return {key: entry.value for key, entry in read_dotenv(config.parent / name / ".env").items()} if name else None


def _problem_with(binding: Binding) -> str | None:
    """Left alone, dotenv skips what it cannot parse, and takes `NAME:value` or `$env:NAME` for a name."""
    name = r"[A-Z_][A-Z0-9_]*" if binding.value is None else r"[\w.-]+"
    if binding.error or (binding.key and not re.fullmatch(name, binding.key)):
        return "This line cannot be read. Write NAME=value, close any quote, and start a comment with #."
    if (binding.value or "").startswith(_CURLY_QUOTES):
        return "This value is in curly quotes. Use straight ones, or none."
    return BACKSLASH if is_mangled_path(binding.value) else None
