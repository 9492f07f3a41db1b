"""A folder's passages, with their keywords and vectors, kept in step with its files."""

import hashlib
import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from itertools import groupby
from pathlib import Path
from sqlite3 import Connection

from ..settings import Settings
from .database import Database, Rebuilt
from .folder import describe_os_error, list_folder
from .passages import Passage
from .readers import Document, has_digest, read
from .words import searchable

FORMAT = 4
"""Raise this when the tables, the readers or the cutting change. It is part of the file's name."""
_SCHEMA = """
PRAGMA synchronous = OFF;
PRAGMA secure_delete = ON;
CREATE TABLE IF NOT EXISTS files (
    name TEXT PRIMARY KEY, stamp TEXT NOT NULL, digest TEXT NOT NULL, problem TEXT
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS passages (
    id INTEGER PRIMARY KEY AUTOINCREMENT, file TEXT NOT NULL, source TEXT NOT NULL, text TEXT NOT NULL,
    encoder TEXT NOT NULL DEFAULT '', vector BLOB
);
CREATE INDEX IF NOT EXISTS passages_by_file ON passages (file);
CREATE INDEX IF NOT EXISTS passages_by_encoder ON passages (encoder);
CREATE VIRTUAL TABLE IF NOT EXISTS words USING fts5(source, text, tokenize = 'porter unicode61 remove_diacritics 2');
"""
_COMMIT_SECONDS = 0.2

Change = tuple[str, str, Document | None]
"""A file's name, its stamp, and what it now holds, if it is still there."""


class Index:
    def __init__(self, folder: Path, settings: Settings) -> None:
        self.folder = folder.resolve()
        key = hashlib.sha256(os.fsencode(self.folder)).hexdigest()[:16]
        cache = settings.project / settings.cache
        self.database = Database(cache / "knowledge" / f"{key}-{FORMAT}.db", _SCHEMA)
        self.problems: dict[str, str] = {}
        """The files that could not be read, in whole or in part, at the last refresh, and why."""
        self.size = 0
        """How many files there were."""

    def refresh(self, track: Callable[[list[str]], Iterable[str]] = iter) -> int:
        """Read the files that are new or changed, forget those that are gone, and count both."""
        while True:
            try:
                return self._refresh(track)
            except Rebuilt:
                continue

    def documents(self) -> dict[str, list[Passage]]:
        query = "SELECT file, source, text FROM passages ORDER BY file, id"
        while True:
            try:
                rows = self.database.run(lambda db: db.execute(query).fetchall())
                return {name: [Passage(*row[1:]) for row in own] for name, own in groupby(rows, lambda row: row[0])}
            except Rebuilt:
                self.refresh()

    def _refresh(self, track: Callable[[list[str]], Iterable[str]]) -> int:
        known: dict[str, str] = self.database.run(lambda db: dict(db.execute("SELECT name, stamp FROM files")))
        listing = list_folder(self.folder)
        self.size = len(listing.stamps)
        changes: list[Change] = [(name, "", None) for name in known.keys() - listing.stamps.keys()]
        changed = sorted(name for name, stamp in listing.stamps.items() if known.get(name) != stamp)
        changed = self._with_new_bytes(changed, listing.stamps) if changed else changed
        count = len(changes) + len(changed)
        committed = time.monotonic()
        for name in track(changed):
            try:
                changes.append((name, listing.stamps[name], read(self.folder, name)))
            except OSError as error:
                listing.problems[name] = describe_os_error(error)
                changes += [(name, "", None)] if name in known else []
            if time.monotonic() > committed + _COMMIT_SECONDS:
                self.database.run(partial(_apply, changes), write=True)
                changes, committed = [], time.monotonic()
        if changes:
            self.database.run(partial(_apply, changes), write=True)
        query = "SELECT name, problem FROM files WHERE problem NOT NULL"
        self.problems = self.database.run(lambda db: dict(db.execute(query))) | listing.problems
        return count

    def _with_new_bytes(self, names: list[str], stamps: dict[str, str]) -> list[str]:
        """Leave out, and stamp anew, the files that were only copied, as a container's are when it starts."""
        digests: dict[str, str] = self.database.run(lambda db: dict(db.execute("SELECT name, digest FROM files")))
        same: dict[str, list[str]] = {}
        for name in filter(digests.get, names):
            with suppress(OSError):
                if has_digest(self.folder / name, digests[name]):
                    same[name] = [stamps[name], name, digests[name]]
        if same:
            query = "UPDATE files SET stamp = ? WHERE name = ? AND digest = ?"
            self.database.run(lambda db: db.executemany(query, same.values()), write=True)
        return [name for name in names if name not in same]


def _apply(changes: list[Change], db: Connection) -> None:
    for name, stamp, document in changes:
        # An edit leaves most of a file as it was, and those passages keep their vectors.
        old = db.execute("SELECT source, text, encoder, vector FROM passages WHERE file = ?", [name])
        vectors = {Passage(*row[:2]): row[2:] for row in old}
        db.execute("DELETE FROM words WHERE rowid IN (SELECT id FROM passages WHERE file = ?)", [name])
        db.execute("DELETE FROM passages WHERE file = ?", [name])
        db.execute("DELETE FROM files WHERE name = ?", [name])
        if document is None:
            continue
        db.execute("INSERT INTO files VALUES (?, ?, ?, ?)", [name, stamp, document.digest, document.problem])
        for passage in document.passages:
            row = [name, passage.source, passage.text, *vectors.get(passage, ("", None))]
            added = db.execute("INSERT INTO passages VALUES (NULL, ?, ?, ?, ?, ?)", row)
            words = [added.lastrowid, searchable(passage.source), searchable(passage.text)]
            db.execute("INSERT INTO words (rowid, source, text) VALUES (?, ?, ?)", words)
