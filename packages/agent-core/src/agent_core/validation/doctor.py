"""Tries the live parts of a project, all at once and each within a time limit."""

import asyncio
import secrets
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import partial
from typing import Literal

from anyio import to_thread

from ..errors import AgentCoreError, ConfigError, StoreError
from ..registry import AgentRegistry
from ..remote.links import Links
from ..services import McpServer, Service
from ..settings import Settings
from ..stores import open_store
from ..stores.base import Document, Key
from .findings import with_next_step

Status = Literal["ok", "failed", "skipped"]


@dataclass(frozen=True, kw_only=True)
class Diagnosis:
    part: str
    status: Status
    message: str
    """What was found and, for a failure, what to do."""
    seconds: float = 0


@dataclass(frozen=True)
class Probe:
    part: str
    attempt: Callable[[], Awaitable[str]]
    """Returns what it found, or raises an `AgentCoreError` that says what to do, or `Skipped`."""
    if_slow: str = "Check its address and the network."


class Skipped(Exception):
    """The part was not tried, for the reason in the text."""


async def diagnose(settings: Settings, registry: AgentRegistry, seconds: float) -> list[Diagnosis]:
    from .model_probes import model_probes

    async with AsyncExitStack() as stack:
        links = Links(settings)
        stack.push_async_callback(links.close)
        probes = [
            *model_probes(settings, registry, stack),
            Probe("store", partial(_try_store, settings, seconds), "Check AGENTCORE_STORE and the network."),
            Probe("encoder", partial(_try_encoder, settings), "It is downloaded once, from Hugging Face."),
            *_service_probes(registry, links, seconds),
        ]
        found = await asyncio.gather(*(run_probe(probe, seconds) for probe in probes))
    set_aside = {problem.name: problem.message for problem in reversed(registry.problems)}
    return found + [
        Diagnosis(part=f"specialist {name!r}", status="failed", message=f"{why} `agent-core validate` says more.")
        for name, why in sorted(set_aside.items())
    ]


async def run_probe(probe: Probe, seconds: float) -> Diagnosis:
    started = time.perf_counter()
    status: Status = "failed"
    try:
        async with asyncio.timeout(seconds):
            status, message = "ok", await probe.attempt()
    except Skipped as reason:
        status, message = "skipped", str(reason)
    except AgentCoreError as error:
        message = str(error)
    except TimeoutError:
        message = f"It did not answer within {seconds:g} s. {probe.if_slow} A longer --timeout may help."
    except Exception as error:  # Its text may hold a key or a URL with one.
        message = f"It failed with {type(error).__name__}. Check its settings."
    return Diagnosis(part=probe.part, status=status, message=message, seconds=round(time.perf_counter() - started, 2))


async def _try_store(settings: Settings, seconds: float) -> str:
    store = open_store(settings)
    key = Key.of(f"doctor-{secrets.token_hex(16)}", "doctor", "probe")
    try:
        try:
            await store.commit(key, [Document(id="probe", kind="probe", body="{}")])
            found = await store.get(key, "probe")
        finally:
            # A write that was given up on may have landed all the same.
            await asyncio.wait_for(store.erase(*key), seconds)
    except StoreError as error:
        raise StoreError(f"{error} AGENTCORE_STORE says where the store is.") from None
    finally:
        await store.close()
    if not found:
        raise StoreError("It did not return what was just written. Check that AGENTCORE_STORE names a store of ours.")
    return "Wrote, read and removed a document."


async def _try_encoder(settings: Settings) -> str:
    from ..models.encoder import load_encoder

    encoder = await to_thread.run_sync(load_encoder, settings, abandon_on_cancel=True)
    return f"Loaded, with {encoder.dimensions} dimensions."


def _service_probes(registry: AgentRegistry, links: Links, seconds: float) -> Iterator[Probe]:
    async def attempt(service: Service) -> str:
        # It knows more of why than our own limit does, so it is made to give up first.
        if problem := await links.probe(service, 0.9 * seconds):
            is_local = isinstance(service, McpServer) and service.command
            step = "Try its command in the project's folder." if is_local else "Check its URL and its own logs."
            raise ConfigError(with_next_step(problem, step))
        return "Answers."

    users: defaultdict[str, list[tuple[str, Service]]] = defaultdict(list)
    for specialist in registry:
        for service in specialist.services:
            users[service.model_dump_json()].append((specialist.name, service))
    for sharing in users.values():
        service = sharing[0][1]
        yield Probe(f"{service.label} of {', '.join(name for name, _ in sharing)}", partial(attempt, service))
