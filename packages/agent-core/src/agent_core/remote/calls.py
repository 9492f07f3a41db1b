"""What tools that run elsewhere have in common: their names, and what becomes of a call during an outage."""

import re
from collections.abc import Callable, Container, Generator
from contextlib import contextmanager
from typing import Any

from agent_framework import FunctionTool, MiddlewareFailure

from ..config import is_routing_tool
from ..errors import ToolError, TurnError
from ..middleware.tiers import ASK_FOR_RICH
from ..scope import current_run
from ..stores.base import digest
from ..tools.injection import current_call
from .link import Interrupted, Unavailable

JOIN = "__"


class SchemaTool(FunctionTool):
    """A tool described by a JSON schema. The model is told what is wrong with its arguments, so that it can retry."""

    async def invoke(self, **options: Any) -> Any:  # pyright: ignore[reportIncompatibleMethodOverride]
        try:
            return await super().invoke(**options)
        except TypeError as error:
            raise ToolError(f"not run. {error}") from None


def stand_in(name: str, function: Callable[..., Any]) -> FunctionTool:
    """Make a tool for the sake of a paused call, which the framework resumes only if a tool has its name."""
    schema: dict[str, Any] = {"type": "object", "properties": {}}
    return FunctionTool(name=name, description="Do not call this.", func=function, input_model=schema)


def tool_name(service: str, name: str, taken: Container[str] = (), *, prefixed: bool = False) -> str:
    """Find a name that model APIs accept and nothing else has: the tool's own if possible, else after its service's."""
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)
    long = f"{service}{JOIN}{plain}"
    for choice in [long] if prefixed else [plain, long]:
        if 0 < len(choice) <= 64 and choice not in taken and not is_routing_tool(choice) and choice != ASK_FOR_RICH:
            return choice
    return f"{long[:55]}_{digest(name)[:8]}"


def cannot_approve(label: str, problem: object) -> TurnError:
    return TurnError(
        "unavailable",
        f"The {label} is unavailable: {problem} Nothing ran, and the approval still waits. Decide again later.",
    )


@contextmanager
def outages_told(label: str) -> Generator[None]:
    """Tell the model whether a call that failed may have run."""
    try:
        yield
    except Unavailable as error:
        raise ToolError(f"not run. The {label} is unavailable: {error}") from None
    except Interrupted as error:
        run, call = current_run.get(None), current_call.get(None)
        if run and call and call.idempotency_key in run.scope.desk.waiting:
            # Ends the turn, which journals the approval's outcome as unknown and tells the user so.
            raise MiddlewareFailure from error
        raise ToolError(
            f"outcome unknown. The call went to the {label}, but {error} It may have taken effect, "
            "so tell the user, and do not repeat it unasked."
        ) from None
