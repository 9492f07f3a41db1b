"""Which database is in use, and how a query reaches it."""

import json
import subprocess
import sys
from functools import lru_cache
from pathlib import Path

from agent_core import Settings, ToolError, variable

from . import reader
from .reader import Limits, Result

LIMITS = Limits(rows=100, cell=500, characters=12_000, seconds=15)
MAX_SCHEMA_LENGTH = 12_000

_SCHEMA_LIMITS = Limits(rows=5_000, cell=MAX_SCHEMA_LENGTH + 1, characters=5_000_000, seconds=15)
_SCHEMA = r"""SELECT name, sql FROM sqlite_master
    WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY name"""


def chosen_file() -> Path | None:
    """Return the user's database, or None for the sample."""
    name = variable("AGENTCORE_ANALYST_DATABASE")
    if not name:
        return None
    path = (Settings.load().project / Path(name).expanduser()).resolve()
    if not path.is_file():
        raise ToolError(f"AGENTCORE_ANALYST_DATABASE names {name}, which is not a file. Correct it, or unset it.")
    return path


def query(path: Path | None, sql: str, limits: Limits) -> Result:
    request = json.dumps({"file": path and str(path), "sql": sql, "limits": limits}).encode()
    command = [sys.executable, "-I", "-S", reader.__file__]
    try:
        process = subprocess.run(command, input=request, capture_output=True, timeout=limits["seconds"], check=True)
    except subprocess.TimeoutExpired:
        raise ToolError(f"The query was stopped after {limits['seconds']} seconds. Make it do less work.") from None
    answer = json.loads(process.stdout)
    if "error" in answer:
        raise ToolError(answer["error"])
    return answer


def schema(path: Path | None) -> str:
    """Return the tables' definitions, which are read again only after the file has changed."""
    files = (path, Path(f"{path}-wal")) if path else ()
    return _read_schema(path, tuple((file.stat().st_mtime_ns, file.stat().st_size) for file in files if file.exists()))


@lru_cache(maxsize=4)
def _read_schema(path: Path | None, _version: object) -> str:
    tables = query(path, _SCHEMA, _SCHEMA_LIMITS)["rows"]
    definitions = "\n".join(sql for _, sql in tables)
    if len(definitions) <= MAX_SCHEMA_LENGTH:
        return definitions or "The database has no tables."
    names = ", ".join(name for name, _ in tables)
    if len(names) > MAX_SCHEMA_LENGTH:
        names = names[:MAX_SCHEMA_LENGTH] + "… (cut: search sqlite_master for the rest)"
    return f"The schema is too long to show. Run PRAGMA table_info('name') for a table's columns. Tables: {names}"
