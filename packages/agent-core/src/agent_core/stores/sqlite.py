"""The store in one SQLite file, which any number of processes may share."""

import asyncio
import secrets
import sqlite3
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

from ..errors import StoreError
from ..records import FORMAT_VERSION
from ..telemetry import span
from .base import ANY, Conflict, Document, Key, check_sizes

T = TypeVar("T")

_APPLICATION_ID = int.from_bytes(b"AgCo")
_BUSY_SECONDS = 10
_COLUMNS = "id, kind, body, seq, tag, etag"
_SCHEMA = (
    """CREATE TABLE documents (
        scope BLOB NOT NULL, part BLOB NOT NULL, id TEXT NOT NULL, kind TEXT NOT NULL,
        seq INTEGER NOT NULL, tag TEXT NOT NULL, etag TEXT NOT NULL, body TEXT NOT NULL,
        PRIMARY KEY (scope, part, id)
    )""",
    "CREATE INDEX by_kind ON documents (kind, scope, part, seq)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._connection: sqlite3.Connection | None = None
        # One thread owns the connection, so calls run in order and a wait for the disk never blocks the loop.
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="sqlite")

    async def get(self, key: Key, id: str) -> Document | None:
        rows = await self._select("scope = ? AND part = ? AND id = ?", [*_blobs(key), id])
        return rows[0][1] if rows else None

    async def scan(self, key: Key, kind: str, *, after: int = -1, also: Sequence[str] = ()) -> list[Document]:
        partition = _blobs(key)
        rows = await self._select("scope = ? AND part = ? AND kind = ? AND seq > ?", [*partition, kind, after])
        if also:
            marks = ", ".join("?" * len(also))
            rows += await self._select(f"scope = ? AND part = ? AND id IN ({marks})", [*partition, *also])
        return sorted({document.id: document for _, document in rows}.values(), key=lambda document: document.seq)

    async def commit(self, key: Key, writes: Sequence[Document], deletes: Sequence[str] = ()) -> list[str]:
        check_sizes(writes)
        partition = _blobs(key)

        def transaction(db: sqlite3.Connection) -> list[str]:
            with db:
                db.execute("BEGIN IMMEDIATE")
                etags = [_write(db, partition, document) for document in writes]
                for id in deletes:
                    db.execute("DELETE FROM documents WHERE scope = ? AND part = ? AND id = ?", [*partition, id])
            return etags

        return await self._run(transaction)

    async def find(
        self,
        kind: str,
        *,
        scope: str | None,
        id: str | None = None,
        tag: str | None = None,
        before: int | None = None,
        limit: int | None = None,
    ) -> list[tuple[Key, Document]]:
        blob = None if scope is None else bytes.fromhex(scope)
        tests = {"kind = ?": kind, "scope = ?": blob, "id = ?": id, "tag = ?": tag, "seq < ?": before}
        given = {test: value for test, value in tests.items() if value is not None}
        clause = " AND ".join(given) + " ORDER BY seq DESC LIMIT ?"
        return await self._select(clause, [*given.values(), -1 if limit is None else limit])

    async def partitions(self, kind: str) -> list[Key]:
        query = "SELECT DISTINCT scope, part FROM documents WHERE kind = ? ORDER BY scope, part"
        rows = await self._run(lambda db: db.execute(query, [kind]).fetchall())
        return [Key(scope.hex(), part.hex()) for scope, part in rows]

    async def erase(self, scope: str, part: str | None = None) -> None:
        def delete(db: sqlite3.Connection) -> None:
            if part is None:
                db.execute("DELETE FROM documents WHERE scope = ?", [bytes.fromhex(scope)])
            else:
                db.execute("DELETE FROM documents WHERE scope = ? AND part = ?", _blobs(Key(scope, part)))
            # Otherwise the erased text stays readable in the write-ahead log.
            db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

        await self._run(delete)

    async def close(self) -> None:
        if self._connection:
            await asyncio.get_running_loop().run_in_executor(self._thread, self._connection.close)
            self._connection = None
        self._thread.shutdown()

    async def _select(self, clause: str, values: Sequence[object]) -> list[tuple[Key, Document]]:
        query = f"SELECT scope, part, {_COLUMNS} FROM documents WHERE {clause}"
        rows: list[Any] = await self._run(lambda db: db.execute(query, values).fetchall())
        return [
            (Key(scope.hex(), part.hex()), Document(id=id, kind=kind, body=body, seq=seq, tag=tag, etag=etag))
            for scope, part, id, kind, body, seq, tag, etag in rows
        ]

    async def _run(self, work: Callable[[sqlite3.Connection], T]) -> T:
        def on_thread() -> T:
            try:
                self._connection = self._connection or _connect(self._path)
                return work(self._connection)
            except (sqlite3.Error, OSError) as error:
                raise StoreError(f"The store {self._path.name} cannot be used: {error}.") from error

        with span("store"):
            return await asyncio.get_running_loop().run_in_executor(self._thread, on_thread)


def _blobs(key: Key) -> list[bytes]:
    return [bytes.fromhex(key.scope), bytes.fromhex(key.part)]


def _write(db: sqlite3.Connection, partition: list[bytes], document: Document) -> str:
    etag = secrets.token_urlsafe(6)
    values = [document.id, document.kind, document.body, document.seq, document.tag, etag]
    if document.etag in (None, ANY):
        verb = "IGNORE" if document.etag is None else "REPLACE"
        query = f"INSERT OR {verb} INTO documents (scope, part, {_COLUMNS}) VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
        cursor = db.execute(query, [*partition, *values])
    else:
        query = f"UPDATE documents SET ({_COLUMNS}) = (?, ?, ?, ?, ?, ?) WHERE (scope, part, id, etag) = (?, ?, ?, ?)"
        cursor = db.execute(query, [*values, *partition, document.id, document.etag])
    if not cursor.rowcount:
        raise Conflict(f"Someone else changed {document.kind} {document.id!r} first.")
    return etag


def _connect(path: Path) -> sqlite3.Connection:
    if not path.exists():
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        path.touch(mode=0o600)
    db = sqlite3.connect(path, timeout=_BUSY_SECONDS, isolation_level=None)
    try:
        _prepare(db, path)
        _use_wal(db)
        db.execute("PRAGMA synchronous = FULL")
        db.execute("PRAGMA secure_delete = ON")
    except BaseException:
        db.close()
        raise
    return db


def _prepare(db: sqlite3.Connection, path: Path) -> None:
    with db:
        db.execute("BEGIN IMMEDIATE")
        if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
            for statement in _SCHEMA:
                db.execute(statement)
    if db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
        raise StoreError(f"{path.name} is another program's database. Set AGENTCORE_STORE to a path of its own.")
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
        raise StoreError(f"{path.name} has format {version}, and this release reads {FORMAT_VERSION}. Upgrade it.")


def _use_wal(db: sqlite3.Connection) -> None:
    # SQLite does not wait for locks when it changes the journal mode, and two processes may both be the first.
    deadline = time.monotonic() + _BUSY_SECONDS
    while True:
        try:
            db.execute("PRAGMA journal_mode = WAL")
            return
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                raise
            time.sleep(0.01)
