"""The passages' embeddings: made in the background, stored in the index, and compared in memory."""

import atexit
import re
import threading
import time
from functools import partial
from sqlite3 import Connection

import numpy as np
from numpy.typing import NDArray

from ..models.encoder import Encoder
from .database import Database

_BATCH = 16

encoding = threading.Lock()
"""Held by a background thread while it is inside the encoder, where being stopped at exit would abort the process."""
atexit.register(encoding.acquire, timeout=10)


class Vectors:
    def __init__(self, database: Database, encoder: Encoder) -> None:
        self._database, self._encoder = database, encoder
        self._loaded = np.empty(0, np.int64), np.empty((0, encoder.dimensions), np.float32)
        self._version: object = None

    def fill(self, seconds: float) -> bool:
        """Embed the passages that have no vector, for about this long, and say whether that was all of them."""
        stop = time.monotonic() + seconds
        while (rows := self._database.run(self._missing)) and time.monotonic() < stop:
            with encoding:
                vectors = self._encoder.encode([_as_prose(source, text) for _, source, text in rows])
            self._database.run(partial(self._store, [row[0] for row in rows], vectors), write=True)
        self._database.run(self._load)
        return not rows

    def similarities(self, query: str) -> tuple[NDArray[np.int64], NDArray[np.float32]]:
        """Return the passages' ids, in order, and the cosine of each with the query."""
        ids, matrix = self._loaded
        # Unlike `@`, this starts no pool of threads, which would spin for longer than the sum takes.
        return ids, np.einsum("ij,j->i", matrix, self._encoder.encode([query])[0])

    def _missing(self, db: Connection) -> list[tuple[int, str, str]]:
        # Two ranges use the table's index, as `!=` does not.
        query = "SELECT id, source, text FROM passages WHERE encoder < :own OR encoder > :own LIMIT :batch"
        return db.execute(query, {"own": self._encoder.fingerprint, "batch": _BATCH}).fetchall()

    def _store(self, ids: list[int], vectors: NDArray[np.float32], db: Connection) -> None:
        rows = [(self._encoder.fingerprint, vector.tobytes(), key) for key, vector in zip(ids, vectors, strict=True)]
        db.executemany("UPDATE passages SET encoder = ?, vector = ? WHERE id = ?", rows)

    def _load(self, db: Connection) -> None:
        version = db, db.total_changes, db.execute("PRAGMA data_version").fetchone()
        if version != self._version:
            query = "SELECT id, vector FROM passages WHERE encoder = ? ORDER BY id"
            rows = db.execute(query, [self._encoder.fingerprint]).fetchall()
            matrix = np.frombuffer(b"".join(row[1] for row in rows), np.float32).reshape(-1, self._encoder.dimensions)
            self._loaded, self._version = (np.array([row[0] for row in rows], np.int64), matrix), version


def _as_prose(source: str, text: str) -> str:
    """A file's name and its headings say what a passage is about, and the encoder reads them best as words."""
    return re.sub(r"\.\w+(?= > |$)|[/_-]", " ", source).replace(" > ", ". ") + f". {text}"
