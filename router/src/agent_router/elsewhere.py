"""The `delegate_to` setting: specialists that are installed here, and also run as services of their own."""

from pydantic import ValidationError

from agent_core.config import AgentConfig
from agent_core.errors import ConfigError, did_you_mean
from agent_core.factory import Team
from agent_core.services import RemoteAgent
from agent_core.settings import describe_invalid
from agent_core.specialist import Specialist

_HOLD_HERE_TOO = ("name", "description", "output", "timeout_seconds", "max_input_length", "max_conversation_turns")


def specialists_elsewhere(team: Team) -> dict[str, Specialist]:
    """Make a remote stand-in for each specialist that the setting names."""
    found: dict[str, Specialist] = {}
    registry = team.registry
    for name, where in team.settings.delegate_to.items():
        if name not in registry:
            if team.settings.agents is not None or any(problem.name == name for problem in registry.problems):
                continue
            raise ConfigError(
                f"delegate_to names {name!r}, which is no specialist.{did_you_mean(name, registry.names)}"
            )
        try:
            remote = RemoteAgent.model_validate({"url": where} if isinstance(where, str) else where)
        except ValidationError as error:
            raise ConfigError(f"delegate_to.{name}: {describe_invalid(error, RemoteAgent.model_fields)}") from None
        kept = {field: getattr(registry[name].config, field) for field in _HOLD_HERE_TOO}
        found[name] = Specialist.load(AgentConfig(remote=remote, **kept))
    return found
