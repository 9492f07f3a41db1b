"""The triage agent, and the handoff tools that it and the specialists are offered."""

from collections.abc import Callable
from typing import Any

from agent_framework import FunctionTool

from agent_core.config import FIND_AGENTS, HANDOFF_PREFIX, TRIAGE, AgentConfig
from agent_core.factory import Team
from agent_core.specialist import Specialist

_INSTRUCTIONS = (
    "You pass each message to the specialist who can handle it: call that handoff tool, and write nothing. "
    "If the message has parts for several specialists, call each one's tool. Never pass it back to one who has "
    "just declined it. For a greeting, or if no one fits, reply briefly in the user's language with what can be asked."
)
_SEARCH = f" There are more specialists than your tools show: if none fits, search with {FIND_AGENTS}, in English."

HAND_BACK = f"If the user asks for something outside your job, call {HANDOFF_PREFIX}{TRIAGE}."


def triage_specialist(team: Team, search: Callable[[str], Any] | None) -> Specialist:
    """Triage accepts whatever some specialist would. `search` is given in a catalogue too large to list."""
    config = AgentConfig(
        name=TRIAGE,
        description="Finds the right specialist.",
        instructions=_INSTRUCTIONS + (_SEARCH if search else ""),
        model="fast",
        max_input_length=team.max_input_length,
        max_conversation_turns=max((s.config.max_conversation_turns for s in team.registry), default=1_000),
    )
    schema = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
    find = FunctionTool(name=FIND_AGENTS, description="Find specialists for a task.", func=search, input_model=schema)
    return Specialist(config=config, tools=(find,) if search else ())


def handoff_tool(team: Team, target: str) -> FunctionTool:
    """Describe a handoff to the model. The framework's own tool of this name takes no note."""
    if target == TRIAGE:
        # The next specialist cannot see this one's tool results.
        note = {"type": "string", "description": "What is left to do, with the facts that you found."}
        description, schema = "Pass the message on.", {"properties": {"note": note}, "required": ["note"]}
    else:
        description = team.registry[target].config.description
        schema = {"properties": {"note": {"type": "string", "description": "Their part, if there are several."}}}
    return FunctionTool(name=HANDOFF_PREFIX + target, description=description, input_model={"type": "object", **schema})
