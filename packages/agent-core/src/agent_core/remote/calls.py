"""What tools that run elsewhere have in common: their names, and what becomes of a call during an outage."""

import re
from collections.abc import Container, Generator
from contextlib import contextmanager
from typing import Any

from agent_framework import MiddlewareFailure

from ..config import is_routing_tool
from ..errors import ToolError, TurnError
from ..middleware.tiers import ASK_FOR_RICH
from ..scope import current_run
from ..stores.base import digest
from ..tools.injection import current_call
from .link import Interrupted, Unavailable

JOIN = "__"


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
def outages_told(label: str) -> Generator[Any]:
    """Tell the model whether a call that failed may have run."""
    try:
        yield
    except Unavailable as error:
        raise ToolError(f"not run. The {label} is unavailable: {error} Tell the user.") from None
    except Interrupted as error:
        run, call = current_run.get(None), current_call.get(None)
        if run and call and call.idempotency_key in run.scope.desk.waiting:
            # Ends the turn, which journals the approval's outcome as unknown and tells the user so.
            raise MiddlewareFailure from error
        raise ToolError(
            f"outcome unknown. The call went to the {label}, but {error} It may have taken effect, "
            "so tell the user, and do not repeat it unasked."
        ) from None
