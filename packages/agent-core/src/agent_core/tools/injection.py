"""Calls an author's function, filling in the parameters that are typed `Caller`, `Memory`, `Model` or `ToolCall`."""

import inspect
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from functools import partial, wraps
from typing import Any, get_args, get_type_hints

from anyio import to_thread

from ..errors import ConfigError
from ..scope import AgentRun, current_run
from ..stores.memory import Memory
from ..turn import Caller, ToolCall
from .model import Model

current_call: ContextVar[ToolCall] = ContextVar("current_call")

_SUPPLIERS: dict[object, Callable[[AgentRun], object]] = {
    Caller: lambda run: run.scope.turn.caller,
    Memory: lambda run: Memory(run.scope.store, run.scope.turn.caller.user_id, run.config.name),
    Model: Model,
    ToolCall: lambda _: current_call.get(),
}


def is_injected(kind: object) -> bool:
    return any(kind is supplied for supplied in _SUPPLIERS)


def injected_parameters(function: Callable[..., Any]) -> dict[str, object]:
    """Map each parameter that we fill in to its type."""
    hints = get_type_hints(function) if inspect.isroutine(function) else {}
    # `Caller | None` counts too: left in the schema, it would let the model say who is calling.
    return {
        name: kind
        for name, hint in hints.items()
        for kind in _SUPPLIERS
        if name != "return" and (hint is kind or kind in get_args(hint))
    }


async def call_function(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Call an author's function without blocking the loop."""
    work = partial(function, *args, **kwargs)
    # A thread cannot be stopped, so one that hangs is left behind, and keeps no other tool waiting.
    result = work() if inspect.iscoroutinefunction(function) else await to_thread.run_sync(work, abandon_on_cancel=True)
    return await result if inspect.isawaitable(result) else result


def with_injection(function: Callable[..., Any]) -> Callable[..., Awaitable[Any]]:
    """Wrap a function, sync or async, as an async one that supplies its injected parameters."""
    injected = injected_parameters(function)

    @wraps(function)
    async def call(*args: Any, **kwargs: Any) -> Any:
        if injected:
            if (run := current_run.get(None)) is None:
                raise ConfigError(f"{call.__name__} takes {', '.join(injected)}, which only a Runtime can supply.")
            kwargs |= {name: _SUPPLIERS[kind](run) for name, kind in injected.items()}
        return await call_function(function, *args, **kwargs)

    return call
