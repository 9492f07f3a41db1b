"""When a conversation gets a new summary, which turns that covers, and how it is published.

A new summary is first adopted by the transcript in memory. Whichever write to the conversation comes next stores it.
"""

import asyncio
import contextlib
import contextvars
import logging
import time
from collections.abc import AsyncGenerator
from itertools import accumulate

from msgspec.structs import replace

from ..errors import StoreError
from ..factory import Team
from ..records import Head, Summary, Usage
from ..scope import TurnScope
from ..scope.transcript import Transcript
from ..settings import Settings
from ..stores.base import Document, Key, Store
from ..telemetry import span
from .answering import explained
from .documents import HEAD, head_document, read_head, summary_document
from .summaries import Summariser

log = logging.getLogger("agent_core.compaction")

_TURNS_BETWEEN_TRIES = 5


class Compactor:
    def __init__(self, team: Team, store: Store) -> None:
        self._team = team
        self._store = store
        self._settings = settings = team.settings
        # A model that cannot be trusted to route cannot be trusted to summarise.
        self._summarises = settings.compaction == "summary" and team.can_route
        self._in_background = self._summarises and settings.compaction_runs == "background"
        self._jobs: dict[Key, asyncio.Task[None]] = {}

    @contextlib.asynccontextmanager
    async def before_answer(self, scope: TurnScope) -> AsyncGenerator[None]:
        """Compact in the foreground. Its cost joins the turn's afterwards, so as not to use up the turn's budget."""
        spent = Usage()
        if not self._in_background and (count := turns_to_compact(scope.transcript, self._settings)):
            await self._compact(scope.transcript, count, spent)
        try:
            yield
        finally:
            scope.usage.model_calls += spent.model_calls
            scope.usage.input_tokens += spent.input_tokens
            scope.usage.output_tokens += spent.output_tokens

    def after_commit(self, key: Key, transcript: Transcript) -> None:
        if self._in_background and key not in self._jobs and turns_to_compact(transcript, self._settings):
            # An empty context, since the job is no part of the turn that started it.
            self._jobs[key] = asyncio.create_task(self._job(key, transcript), context=contextvars.Context())
            self._jobs[key].add_done_callback(lambda _: self._jobs.pop(key))

    async def finish(self) -> None:
        await asyncio.gather(*self._jobs.values(), return_exceptions=True)

    async def cancel(self) -> None:
        for job in self._jobs.values():
            job.cancel()
        await self.finish()

    async def _job(self, key: Key, transcript: Transcript) -> None:
        if count := turns_to_compact(transcript, self._settings):
            await self._compact(transcript, count, Usage())
        # If a turn has the conversation, or gets in first, its commit stores the summary.
        with contextlib.suppress(StoreError):
            found = await self._store.get(key, HEAD)
            if found and (head := read_head(found)).epoch == transcript.epoch and head.lease_until <= time.time():
                head, documents = publishing(head, transcript.summary)
                if documents:
                    await self._store.commit(key, [head_document(head, found.etag), *documents])

    async def _compact(self, transcript: Transcript, count: int, usage: Usage) -> None:
        records = transcript.records[:count]
        if not self._summarises:
            return transcript.adopt(replace(transcript.summary, through=records[-1].number, usage=None))
        trigger, target = _sizes(transcript, self._settings)
        summariser = Summariser(self._team, usage, reads=trigger * 2, words=max(50, target // 12))
        try:
            with span("compact"):
                async with asyncio.timeout(self._settings.compaction_timeout_seconds):
                    transcript.adopt(await summariser.summarise(transcript, count))
        except Exception as error:
            late = "It took longer than compaction_timeout_seconds."
            why = late if isinstance(error, TimeoutError) else explained(error, self._settings)
            log.warning("A summary was dropped, and the conversation goes on without it. %s", why)
            transcript.not_before = transcript.turns + _TURNS_BETWEEN_TRIES


def publishing(head: Head, summary: Summary) -> tuple[Head, list[Document]]:
    """Return the head, and what to write with it, that publish a summary. The pointer only moves forward."""
    if summary.through <= head.summary:
        return head, []
    return replace(head, summary=summary.through), [summary_document(summary)]


def turns_to_compact(transcript: Transcript, settings: Settings) -> int:
    """Say how many of the oldest turns a new summary should take in: none, unless one is due."""
    records, tokens, most_turns = transcript.records, transcript.tokens, settings.compaction_trigger_turns
    trigger, target = _sizes(transcript, settings)
    due = sum(tokens) > trigger or len(records) > most_turns
    if not due or settings.compaction == "off" or transcript.turns < transcript.not_before:
        return 0
    fit = sum(total <= target for total in accumulate(reversed(tokens)))
    count = len(records) - max(min(fit, most_turns // 4), settings.compaction_keep_turns)
    still_open = set(records[-1].pending)
    count = next((index for index in range(count) if still_open.intersection(records[index].pending)), max(count, 0))
    # A backlog is worked off in parts that each end in time.
    count = min(count, 1 + sum(total <= trigger * 2 for total in accumulate(tokens)))
    # Taking in a sliver at each turn would cost a call, and the provider's cache, every time.
    return count if sum(tokens[:count]) >= (trigger - target) / 2 or count >= most_turns / 2 else 0


def _sizes(transcript: Transcript, settings: Settings) -> tuple[int, int]:
    """Return the trigger and the target, both scaled down where the model's window has proved smaller."""
    usual = settings.compaction_trigger_tokens
    trigger = min(usual, transcript.limit * 3 // 4)
    return trigger, (settings.compaction_target_tokens or usual // 4) * trigger // usual
