"""Reads a conversation's log, keeping the recent ones in memory so that a turn reads only what is new."""

from cachetools import LRUCache

from ..errors import StoreError
from ..records import Summary, TurnRecord
from ..scope.transcript import Transcript
from ..settings import Settings
from ..stores.base import Key, Store
from .documents import SUMMARY, TURN, request_document_id, summary_document_id
from .lease import Lease

_CACHE_BYTES = 32_000_000


class LogReader:
    def __init__(self, store: Store, settings: Settings) -> None:
        self._store = store
        self._settings = settings
        self._cache: LRUCache[Key, Transcript] = LRUCache(_CACHE_BYTES, getsizeof=lambda t: t.size + 1_000)

    async def read(self, lease: Lease, request_id: str | None) -> tuple[Transcript, TurnRecord | None]:
        """Return the summary and the turns after it, and the turn that already answered this request, if one did."""
        head = lease.head
        transcript = self._cache.get(lease.key)
        if transcript is None or transcript.epoch != head.epoch or transcript.turns > head.turns:
            transcript = Transcript(head.epoch, self._settings)
        also = [request_document_id(request_id)] if request_id and head.turns else []
        if transcript.summary.through < head.summary:
            also.append(summary_document_id(head.summary))
        answered = None
        if also or transcript.turns < head.turns:
            after = max(transcript.turns, head.summary)
            for document in await self._store.scan(lease.key, TURN, after=after, also=also):
                if document.kind == SUMMARY:
                    transcript.adopt(document.read(Summary))
                    continue
                record = document.read(TurnRecord)
                if record.number == transcript.turns + 1:
                    transcript.append(record)
                if document.id in also:
                    answered = record
        if transcript.turns != head.turns:
            raise StoreError(f"The store is damaged: turn {transcript.turns + 1} of this conversation is missing.")
        self.keep(lease.key, transcript)
        return transcript, answered

    def keep(self, key: Key, transcript: Transcript) -> None:
        self._cache.pop(key, None)
        if transcript.size < _CACHE_BYTES / 2:
            self._cache[key] = transcript
