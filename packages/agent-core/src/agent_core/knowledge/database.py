"""The index's SQLite file. It is only a cache, so a damaged one is replaced and a read-only one moves to memory."""

import logging
import sqlite3
import threading
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

logger = logging.getLogger(__name__)
T = TypeVar("T")

_DAMAGED = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}


class Rebuilt(Exception):
    """The index was lost and an empty one has taken its place. Start the work again."""


class Database:
    """One connection that threads take turns on. Other processes may use the same file."""

    def __init__(self, path: Path, schema: str) -> None:
        self._path, self._schema = path, schema
        self._lock = threading.Lock()
        self._connection: sqlite3.Connection | None = None
        self._replaced = self._in_memory = False

    def run(self, work: Callable[[sqlite3.Connection], T], *, write: bool = False) -> T:
        """Do `work` in one transaction."""
        with self._lock:
            try:
                with self._open() as db:
                    db.execute("BEGIN IMMEDIATE" if write else "BEGIN")
                    return work(db)
            except (sqlite3.DatabaseError, OSError) as error:
                if self._in_memory:
                    raise
                self._recover(error)
                raise Rebuilt from error

    def _open(self) -> sqlite3.Connection:
        if self._connection is None:
            # The index holds the documents' text, so other users of the machine are kept out.
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._connection = self._connect(self._path)
            self._connection.executescript(self._schema)
        return self._connection

    def _connect(self, target: Path | str) -> sqlite3.Connection:
        db = sqlite3.connect(target, timeout=10, isolation_level=None, check_same_thread=False)
        weakref.finalize(self, db.close).atexit = False
        return db

    def _recover(self, error: Exception) -> None:
        old, self._connection = self._connection, None
        damaged = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_OK) & 0xFF in _DAMAGED
        deleted = getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_READONLY_DBMOVED
        if deleted or (damaged and not self._replaced):
            logger.warning("The index %s is damaged or gone (%s), so it is being built again.", self._path, error)
            self._replaced |= damaged
        else:
            # An index that was built into a read-only image is still worth having, and is no cause for alarm.
            baked = getattr(error, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_READONLY
            level = logging.INFO if baked else logging.WARNING
            logger.log(level, "The index cannot be kept in %s (%s), so it is held in memory.", self._path, error)
            self._in_memory = True
            self._connection = self._connect(":memory:")
            if old and baked:
                with suppress(sqlite3.Error):
                    old.backup(self._connection)
            self._connection.executescript(self._schema)
        if old:
            old.close()
        if damaged:
            with suppress(OSError):
                self._path.unlink()
