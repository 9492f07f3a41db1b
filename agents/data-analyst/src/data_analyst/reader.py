"""Runs one read-only query: a JSON request on standard input, a JSON answer on standard output.

This is a process of its own because SQLite's memory limit holds for a whole process, and because only ending the
process stops a query that is inside one slow function. It imports the standard library alone, to start quickly.
"""

import json
import sqlite3
import sys
import time
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TypedDict

MAX_MEGABYTES = 512
MAX_COLUMNS = 100

READING_ACTIONS = {sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_RECURSIVE}
READING_PRAGMAS = {"table_info", "table_xinfo", "table_list", "index_list", "index_info", "foreign_key_list"}
UNSAFE_FUNCTIONS = {"load_extension", "fts3_tokenizer"}


class Limits(TypedDict):
    rows: int
    cell: int
    characters: int
    seconds: float


class Result(TypedDict):
    columns: list[str]
    rows: list[list[str]]
    cuts: list[str]


class Refused(Exception):
    """The query gave no result. The message says why."""


def read(file: str | None, sql: str, limits: Limits) -> Result:
    """Query a SQLite file, or the sample if there is none."""
    if file is None:
        connection = sqlite3.connect(":memory:")
        connection.executescript(Path(__file__).with_name("sample.sql").read_text(encoding="utf-8"))
        return _query(connection, sql, limits)
    path = Path(file)
    before = path.stat().st_mtime_ns
    with path.open("rb") as stream:
        header = stream.read(20)
    if not header.startswith(b"SQLite format 3\0"):
        raise Refused(f"{path.name} is not a SQLite database. Check AGENTCORE_ANALYST_DATABASE.")
    # Even a read-only open leaves -wal and -shm files beside an idle WAL database, and fails in a read-only folder.
    # `immutable` does neither, but takes no lock, so a write in the meantime has to be noticed here.
    idle_wal = header[19:] == b"\2" and not Path(f"{path}-wal").exists()
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable={idle_wal:d}", uri=True)
    result = _query(connection, sql, limits)
    if idle_wal and path.stat().st_mtime_ns != before:
        raise Refused("The database changed while it was being read. Run the query again.")
    return result


def _query(connection: sqlite3.Connection, sql: str, limits: Limits) -> Result:
    with closing(connection):
        connection.isolation_level = None
        connection.text_factory = partial(str, encoding="utf-8", errors="replace")
        # Sorting in memory puts it under the memory limit. Listing the tables opens the virtual ones, which prepare
        # writes that they never run here, but that the authorizer would refuse.
        connection.executescript("PRAGMA query_only = ON; PRAGMA temp_store = MEMORY; PRAGMA table_list")
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        connection.set_authorizer(_authorize)
        # The parent ends this process on time. This is for when the parent has died.
        deadline = time.monotonic() + limits["seconds"]
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 100_000)
        return _fetch(connection.execute(sql), limits)


def _authorize(action: int, first: str | None, second: str | None, *_: str | None) -> int:
    if action == sqlite3.SQLITE_UPDATE and first == "sqlite_master":
        return sqlite3.SQLITE_IGNORE  # Asked when a table-valued function, such as json_each, is first used.
    if action == sqlite3.SQLITE_FUNCTION:
        allowed = second not in UNSAFE_FUNCTIONS
    elif action == sqlite3.SQLITE_PRAGMA:
        # Full-text search reads these two itself.
        allowed = str(first).lower() in READING_PRAGMAS or (first in ("data_version", "page_size") and second is None)
    else:
        allowed = action in READING_ACTIONS
    return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY


def _fetch(cursor: sqlite3.Cursor, limits: Limits) -> Result:
    if not cursor.description:
        raise Refused("That is not a query. Send one SELECT statement.")
    names = [column[0] for column in cursor.description]
    cuts = [f"only the first {MAX_COLUMNS} of {len(names)} columns are shown"] if len(names) > MAX_COLUMNS else []
    # Wide results get narrower cells, so that the header and a row always fit.
    width = min(limits["cell"], limits["characters"] // (2 * len(names[:MAX_COLUMNS])) - 3)

    def clip(value: object) -> str:
        text = _show(value)
        if len(text) > width and (note := f"values that end in … are longer than {width} characters") not in cuts:
            cuts.append(note)
        return text if len(text) <= width else text[: width - 1] + "…"

    columns = [clip(name) for name in names[:MAX_COLUMNS]]
    rows: list[list[str]] = []
    size = sum(len(name) + 3 for name in columns)
    for values in cursor:
        row = [clip(value) for value in values[:MAX_COLUMNS]]
        size += sum(len(cell) + 3 for cell in row)
        if len(rows) == limits["rows"] or size > limits["characters"]:
            cuts.append(f"there are more rows than these {len(rows)}")
            break
        rows.append(row)
    return Result(columns=columns, rows=rows, cuts=cuts)


def _show(value: object) -> str:
    if isinstance(value, bytes):
        return f"<{len(value):,} bytes>"
    if isinstance(value, float):
        return f"{value:.15g}"
    return "NULL" if value is None else str(value)


def _explain(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"The query needs more than {MAX_MEGABYTES} MB of memory. Filter or aggregate to make it smaller."
    if isinstance(error, OSError):
        return f"The database cannot be opened: {error.strerror}. Check AGENTCORE_ANALYST_DATABASE."
    if isinstance(error, Refused):
        return str(error)
    if getattr(error, "sqlite_errorcode", None) in (sqlite3.SQLITE_AUTH, sqlite3.SQLITE_READONLY):
        return "The database is read-only. Send one SELECT statement."
    return f"The query failed: {str(error)[:500]}"


def main() -> None:
    with closing(sqlite3.connect(":memory:")) as connection:
        connection.execute(f"PRAGMA hard_heap_limit = {MAX_MEGABYTES * 2**20}")
    try:
        print(json.dumps(read(**json.load(sys.stdin))))
    except (Refused, sqlite3.Error, OSError, MemoryError, ValueError) as error:
        print(json.dumps({"error": _explain(error)}))


if __name__ == "__main__":
    main()
