"""Puts trials to the matcher alone, or to the whole assistant."""

import asyncio
import itertools
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from ..config import TRIAGE
from ..errors import TurnError
from ..models.clients import create_client
from ..models.encoder import load_encoder
from ..modes import Matcher, load_matcher
from ..records import Usage
from ..registry import AgentRegistry
from ..runtime.turns import Runtime
from ..settings import Settings
from ..settings.storage import StorageSettings
from ..stores import open_store
from ..stores.base import digest, to_json
from ..turn import Caller, Turn
from .cases import NO_TOOL, Case, Dialogue
from .outcome import Outcome, folded
from .results import Result
from .trials import Trial

Advance = Callable[[], None]

HOPELESS = 5
"""When the first so many cases all end in an error, the rest are not sent."""


def judge_matcher(
    trials: Sequence[Trial], registry: AgentRegistry, settings: Settings, advance: Advance
) -> Iterator[Result]:
    """Judge the cases that expect a specialist."""
    # Without its encoder the matcher would fall back on shared words, and the figures would mislead.
    load_encoder(settings)
    for trial in trials:
        matcher = load_matcher([specialist.config for specialist in trial.specialists(registry)], settings)
        for dialogue in trial.dialogues:
            yield from _match(dialogue, matcher)
            advance()


def _match(dialogue: Dialogue, matcher: Matcher) -> Iterator[Result]:
    current = None
    for case, context in _with_contexts(dialogue):
        started = time.perf_counter()
        match = matcher.match(case.message, current)
        starts = match.agent or current
        # Whether a message is for no one is triage's to say. The matcher's part is to let it get there.
        choice = None if case.specialist == TRIAGE else match.guess or current or match.candidates[0]
        agent = match.agent or choice or TRIAGE
        if case.specialist:
            yield Result(
                message=case.message,
                source=case.source,
                context=context,
                expected=case.specialist,
                agent=agent,
                direct=agent == starts,
                confidence="sure" if match.agent else "likely" if match.guess else "unsure",
                faults=() if agent == case.specialist else (f"went to {agent}",),
                seconds=round(time.perf_counter() - started, 5),
            )
        # One miss should not count again in each turn that follows it.
        current = case.specialist or agent
        current = None if current == TRIAGE else current


async def judge_mode(
    trials: Sequence[Trial], registry: AgentRegistry, settings: Settings, advance: Advance, *, concurrency: int
) -> list[Result]:
    """Run every dialogue in `settings.mode`, on a store that is thrown away. No approval is ever decided."""
    runtimes, turns, callers = asyncio.Semaphore(concurrency), asyncio.Semaphore(concurrency), itertools.count(1)
    finished: list[Result] = []

    async def converse(runtime: Runtime, dialogue: Dialogue) -> list[Result]:
        async with turns:
            if _is_hopeless(finished) and len(finished) >= HOPELESS:
                return []
            # A caller of its own keeps one case's memory from another's.
            results = await _converse(runtime, dialogue, Caller(f"eval-{next(callers)}"))
        finished.extend(results)
        advance()
        return results

    async def run(trial: Trial) -> list[Result]:
        async with runtimes, Runtime(settings, registry=trial.specialists(registry), client=client, store=store) as r:
            return [*itertools.chain(*await asyncio.gather(*(converse(r, each) for each in trial.dialogues)))]

    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(TemporaryDirectory()))
        settings = settings.model_copy(update=dict(StorageSettings(store=str(folder / "store.db"))))
        client, store = create_client(settings), open_store(settings)
        stack.push_async_callback(client.close)
        stack.push_async_callback(store.close)
        results = [*itertools.chain(*await asyncio.gather(*map(run, trials)))]
    if _is_hopeless(finished):
        raise TurnError("model_error", f"No case could be run. The first {finished[0].faults[0]}")
    return results


def _is_hopeless(finished: Sequence[Result]) -> bool:
    return all(result.error for result in finished[:HOPELESS])


async def _converse(runtime: Runtime, dialogue: Dialogue, caller: Caller) -> list[Result]:
    results: list[Result] = []
    mode = runtime.settings.mode
    for case, context in _with_contexts(dialogue):
        started = time.perf_counter()
        turn = Turn(caller=caller, conversation="eval", text=case.message, mode=mode, stream=False)
        outcome = Outcome([event async for event in runtime.run(turn)], mode)
        usage = outcome.done.usage if outcome.done else Usage()
        if case.is_judged or outcome.error:
            first = outcome.routes[0] if outcome.routes else None
            result = Result(
                message=case.message,
                source=case.source,
                context=context,
                expected=case.specialist,
                agent=outcome.agent,
                direct=bool(first and first.by in ("match", "stay") and first.agent == outcome.agent != TRIAGE),
                faults=tuple(filter(None, _faults(case, outcome))),
                error=outcome.error.code if outcome.error else None,
                model_calls=usage.model_calls,
                input_tokens=usage.input_tokens,
                output_tokens=usage.output_tokens,
                seconds=round(time.perf_counter() - started, 5),
            )
            results.append(result)
    return results


def _faults(case: Case, outcome: Outcome) -> Iterator[str | None]:
    if outcome.error:
        yield f"failed ({outcome.error.code}): {outcome.error.message}"
        return
    if case.specialist not in (None, outcome.agent):
        yield f"went to {outcome.agent}"
    if case.tool != NO_TOOL:
        yield outcome.tool_fault(case.tool, case.arguments)
    elif outcome.calls:
        yield f"expected no tool, but got {outcome.calls[0].tool}"
    if case.text and folded(case.text) not in folded(outcome.text):
        yield f"expected the reply to contain {case.text!r}, but got {outcome.text[:300]!r}"


def _with_contexts(dialogue: Dialogue) -> Iterator[tuple[Case, str]]:
    earlier = ""
    for case in dialogue:
        parts = [earlier, case.tool, case.arguments and sorted(map(str, case.arguments.items())), case.text]
        yield case, digest(to_json(parts))[:8] if any(parts) else ""
        earlier = digest(earlier + folded(case.message))
