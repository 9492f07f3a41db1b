"""The seams that the router fills, and the entry points through which core finds it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Protocol

from .config import AgentConfig
from .errors import ConfigError, did_you_mean
from .plugins import installed
from .settings import Settings

if TYPE_CHECKING:
    from .factory import Team
    from .scope import TurnScope


@dataclass(frozen=True, kw_only=True)
class Match:
    agent: str | None
    """The specialist that the message is for, if the matcher is confident."""
    candidates: Sequence[str]
    """Every specialist, best first."""
    guess: str | None = None
    """A likely specialist, on a lower bar, for a model that cannot do triage. None for small talk and follow-ups."""
    follow_up: bool = False
    """The message reads like a reply to what was just said, such as "yes please"."""


class Matcher(Protocol):
    """Picks a specialist for a message without calling a chat model."""

    unsure_of: Sequence[str]
    """Specialists that it knows too little about. Triage is always offered these."""

    def match(self, text: str, current: str | None = None) -> Match:
        """Match one message. `current` is the specialist who answered last in its conversation."""
        ...

    def is_bare_reply(self, text: str) -> bool:
        """Say cheaply that a message names no subject, and so has no match in the middle of a conversation."""
        ...


class Mode(Protocol):
    """A way for specialists to share a turn. An entry point in `agent_core.modes` names a class that takes a `Team`."""

    async def run(self, scope: "TurnScope") -> None:
        """Have the turn answered. Agents made by the team record what they say and do in `scope`."""
        ...


@dataclass(frozen=True)
class _Alone:
    team: "Team"
    name: str

    async def run(self, scope: "TurnScope") -> None:
        scope.route(self.name, "stay" if scope.turn.decisions else "match")
        await self.team.run_alone(self.name)


def lone_specialist(settings: Settings, loaded: Sequence[str]) -> str | None:
    """Name the specialist that gets every turn, where the settings name only one."""
    return loaded[0] if settings.serves_one_specialist and len(loaded) == 1 else None


def load_mode(name: str, team: "Team") -> Mode:
    mode = _load("agent_core.modes", name, "mode")
    alone = lone_specialist(team.settings, team.registry.names)
    return _Alone(team, alone) if alone else mode(team)


def load_matcher(configs: Sequence[AgentConfig], settings: Settings) -> Matcher:
    return _load("agent_core.matchers", "examples", "matcher")(configs, settings)


def mode_names() -> list[str]:
    return sorted(installed("agent_core.modes").names)


def _load(group: str, name: str, noun: str) -> Any:
    found = installed(group)
    if not found:
        raise ConfigError(f"No {noun} is installed. Add agent-router to the project's dependencies.")
    if name not in found.names:
        known = ", ".join(sorted(found.names))
        raise ConfigError(f"There is no {noun} {name!r}; there is {known}.{did_you_mean(name, found.names)}")
    return found[name].load()
