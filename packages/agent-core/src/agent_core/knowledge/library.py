"""Searching a folder while a background thread keeps its index up to date."""

import logging
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import ConfigError
from ..models.encoder import EncoderUnavailable, load_encoder
from ..settings import Settings
from .database import Rebuilt
from .folder import stamp
from .index import Index
from .passages import Passage
from .ranking import RESULTS, Hit, rank
from .vectors import Vectors, encoding

logger = logging.getLogger(__name__)

PATIENCE_SECONDS = 5.0
"""How long after indexing starts searches still wait for it."""
SMALL_FOLDER = 500
"""Up to this many files, each search looks for changes first. A larger folder is polled."""
POLL_SECONDS = 2.0
IDLE_SECONDS = 900.0
_FILES_A_POLL = 4_000
_ENCODER_RETRY_SECONDS = 600.0
_EMBED_SECONDS = 4.0
_QUERY_LENGTH = 2_000


@dataclass(frozen=True, kw_only=True)
class Found:
    passages: list[Passage]
    complete: bool = True
    """False while the folder is still being indexed."""
    unread: int = 0
    """How many files could not be read."""


class Library:
    """Its methods block, and any number of threads may call them."""

    def __init__(self, folder: Path, settings: Settings) -> None:
        self._settings = settings
        self._index = Index(folder, settings)
        self._vectors: Vectors | None = None
        self._lock = threading.Lock()
        self._settled = threading.Event()
        self._watching = False
        self._failure: Exception | None = None
        self._told: dict[str, str] = {}
        self._asked = self._patience = self._next_encoder = 0.0

    def search(self, query: str) -> Found:
        query = query[:_QUERY_LENGTH].encode(errors="ignore").decode()
        while True:
            complete = self._catch_up()
            ids, cosines = np.empty(0, np.int64), np.empty(0, np.float32)
            if vectors := self._vectors:
                ids, cosines = vectors.similarities(query)
            try:
                hits = self._index.database.run(partial(rank, query, ids, cosines))
            except Rebuilt:
                self._vectors = None
                self._unsettle()
                continue
            passages: dict[str, Passage] = {}
            for hit in hits:
                if len(passages) == RESULTS:
                    break
                if self._unchanged(hit):
                    passages.setdefault(hit.passage.text, hit.passage)
                else:
                    complete = False
            return Found(passages=list(passages.values()), complete=complete, unread=len(self._index.problems))

    def _unchanged(self, hit: Hit) -> bool:
        """The index of a large folder can be seconds behind, and what was just removed must not be served."""
        with suppress(OSError):
            return stamp((self._index.folder / hit.file).stat()) == hit.stamp
        return False

    def _catch_up(self) -> bool:
        with self._lock:
            self._asked = time.monotonic()
            if not self._watching:
                self._watching, self._failure = True, None
                self._unsettle()
                threading.Thread(target=self._watch, name="knowledge", daemon=True).start()
        settled = self._settled.wait(self._patience - time.monotonic())
        if self._failure:
            raise self._failure
        return settled

    def _unsettle(self) -> None:
        self._patience = time.monotonic() + PATIENCE_SECONDS
        self._settled.clear()

    def _watch(self) -> None:
        while True:
            try:
                self._update()
            except Rebuilt:
                self._vectors = None
                continue
            except Exception as error:
                self._failure = error
                logger.error("%s", error, exc_info=not isinstance(error, ConfigError))
            with self._lock:
                in_use = time.monotonic() < self._asked + IDLE_SECONDS
                self._watching = in_use and self._index.size > SMALL_FOLDER and not self._failure
                self._settled.set()
                if not self._watching:
                    return
            time.sleep(POLL_SECONDS * max(1, self._index.size / _FILES_A_POLL))

    def _update(self) -> None:
        while True:
            self._index.refresh(self._note_changes)
            for name, problem in sorted(self._index.problems.items() - self._told.items()):
                logger.warning("%r in %s was not read. %s", name, self._index.folder, problem)
            self._told = self._index.problems
            self._vectors = vectors = self._vectors or self._load_vectors()
            if not vectors or vectors.fill(_EMBED_SECONDS):
                return
            self._settled.clear()

    def _note_changes(self, names: list[str]) -> list[str]:
        if names:
            self._settled.clear()
        return names

    def _load_vectors(self) -> Vectors | None:
        if time.monotonic() < self._next_encoder:
            return None
        try:
            with encoding:
                return Vectors(self._index.database, load_encoder(self._settings))
        except EncoderUnavailable as error:
            self._next_encoder = time.monotonic() + _ENCODER_RETRY_SECONDS
            logger.warning("Documents are searched by keywords alone. %s", error)
            return None
