"""What the doors share: the runtime, and the limits on turns."""

import asyncio
import time
from collections import Counter
from collections.abc import AsyncGenerator, Coroutine
from contextlib import aclosing
from dataclasses import replace
from typing import Any, TypeVar

from starlette.requests import HTTPConnection

from ..errors import AgentCoreError, ConfigError, did_you_mean
from ..events import Done, Error, Event
from ..modes import lone_specialist, mode_names
from ..remote.link import Unavailable
from ..runtime.checks import check_turn
from ..runtime.turns import Runtime
from ..settings import Settings
from ..turn import Turn
from .refusals import Refusal

T = TypeVar("T")


class Service:
    """Runs turns for doors and for a project's own routes, which get it from `Service.of(request)`."""

    def __init__(self, runtime: Runtime, settings: Settings | None = None) -> None:
        self.runtime = runtime
        self.settings = settings or runtime.settings
        self.alone = lone_specialist(self.settings, runtime.registry.names)
        """The specialist that gets every turn, where the settings name only one."""
        self._in_flight = Counter[str]()
        self._total = 0
        self._stop_by: float | None = None
        self._tasks: set[asyncio.Task[Any]] = set()

    @staticmethod
    def of(request: HTTPConnection) -> "Service":
        return request.scope["agent_core.service"]

    @property
    def draining(self) -> bool:
        return self._stop_by is not None

    def url(self, request: HTTPConnection) -> str:
        """Say where callers reach this server, with no slash at the end."""
        return self.settings.public_url or str(request.base_url).rstrip("/")

    def check(self, turn: Turn) -> None:
        """Raise the `Refusal` that running this turn would begin with. It reads nothing, and reserves nothing."""
        registry, settings = self.runtime.registry, self.settings
        if self.draining:
            raise Refusal("unavailable", "The server is stopping. Send this again.", retry_after=1)
        if turn.agent is not None and turn.agent not in registry:
            hint = did_you_mean(turn.agent[:100], registry.names)
            raise Refusal("not_found", f"There is no specialist named {turn.agent[:100]!r}.{hint}")
        if turn.mode not in (None, settings.mode) and turn.mode not in (modes := mode_names()):
            raise Refusal("bad_request", f"The mode must be one of: {', '.join(modes)}.")
        try:
            check_turn(turn, self.runtime.team.max_input_length)
        except AgentCoreError as error:
            raise Refusal.of(error) from None
        if self._in_flight[turn.caller.principal] >= settings.max_caller_turns:
            raise _crowded(f"You have {settings.max_caller_turns} turns running (max_caller_turns).")
        if self._total >= settings.max_server_turns:
            raise _crowded(f"The server has {settings.max_server_turns} turns running (max_server_turns).")

    async def run(self, turn: Turn) -> AsyncGenerator[Event]:
        """As `Runtime.run`: nothing is raised, and a turn that is refused is one `Error`. Wrap it in `aclosing`."""
        try:
            self.check(turn)
        except Refusal as refusal:
            yield Error(conversation=turn.conversation, code=refusal.code, message=refusal.message)
            return
        user = turn.caller.principal
        self._in_flight[user] += 1
        self._total += 1
        try:
            async with aclosing(self.runtime.run(replace(turn, agent=self.alone) if self.alone else turn)) as events:
                async for event in events:
                    yield event
        finally:
            self._total -= 1
            self._in_flight[user] -= 1
            if not self._in_flight[user]:
                del self._in_flight[user]

    async def answer(self, turn: Turn) -> Done:
        """Run a turn to its end, without streaming. A failure raises `Refusal`."""
        self.check(turn)
        async with aclosing(self.run(replace(turn, stream=False))) as events:
            last = [event async for event in events if isinstance(event, Done | Error)][-1]
        if isinstance(last, Error):
            raise Refusal.of(last)
        return last

    async def card(self, specialist: str) -> dict[str, Any]:
        """Return the A2A card behind a remote specialist, as a dict. One that fails its checks raises `Refusal`."""
        from google.protobuf.json_format import MessageToDict

        found = self.runtime.registry[specialist]
        if not (found.config.remote and found.remote_agents):
            raise ConfigError(f"Specialist {specialist!r} has no card, since it is no remote A2A agent.")
        agent = found.remote_agents[0]
        try:
            async with self.runtime.team.links.agent(agent).use() as peer:
                return MessageToDict(peer.card)
        except Unavailable as error:
            raise Refusal("unavailable", f"The {agent.label} is unavailable: {error}") from None

    def spawn(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start work that outlives its request. The server waits for it when told to stop."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def drain(self) -> None:
        """Take no more turns, give those that run and spawned work `drain_seconds` to end, then cancel the work."""
        self._stop_by = self._stop_by or time.monotonic() + self.settings.drain_seconds
        while (self._total or self._tasks) and time.monotonic() < self._stop_by:
            await asyncio.sleep(0.02)
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)


def _crowded(why: str) -> Refusal:
    return Refusal("too_many_requests", f"{why} Send this again when one has ended.", retry_after=1)
