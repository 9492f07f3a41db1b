"""The state of the turn in progress.

Agents, clients and workflows are shared between callers and hold nothing of a turn. Middleware and tools reach the
turn through these context variables, which each task inherits from the one that started it.
"""

from contextvars import ContextVar

from .agent_run import AgentRun
from .turn_scope import TurnScope

current_turn: ContextVar[TurnScope] = ContextVar("current_turn")
current_run: ContextVar[AgentRun] = ContextVar("current_run")

__all__ = ["AgentRun", "TurnScope", "current_run", "current_turn"]
