"""Workflows in the framework's declarative YAML."""

import copy
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import redirect_stdout
from importlib import import_module
from pathlib import Path
from typing import Any, cast

import yaml

from ..config import AgentConfig
from ..errors import ConfigError, did_you_mean
from .plan import Built, Member, Perform, Plan, unknown_agent

_AGENT = "InvokeAzureAgent"
_KINDS = (
    *(_AGENT, "SendActivity", "If", "ConditionGroup", "Foreach", "BreakLoop", "ContinueLoop", "GotoAction"),
    *("SetVariable", "SetValue", "SetTextVariable", "SetMultipleVariables", "ResetVariable", "ClearAllVariables"),
    *("ParseValue", "EditTable", "EditTableV2", "CreateConversation"),
    *("EndWorkflow", "EndDialog", "EndConversation", "CancelDialog", "CancelAllDialogs"),
)
"""The others call out past policy and approvals, or wait for input. The framework skips a misspelt one in silence."""
_UNSHOWN = " (unshown)"


def read_plan(path: Path, agents: Sequence[AgentConfig]) -> Plan:
    try:
        definition: Any = yaml.safe_load(path.read_bytes())
    except (OSError, yaml.YAMLError) as error:
        raise ConfigError(f"{path} cannot be read as YAML: {' '.join(str(error).split())}") from error
    actions = list(_actions(definition))
    if not actions:
        raise ConfigError(f"{path} has no `actions`.")
    if definition.get("agents"):
        raise ConfigError(f"{path} defines agents. Declare them in the specialist's `agents`, so that policy holds.")
    for action in actions:
        if (kind := action.get("kind")) not in _KINDS:
            hint = did_you_mean(str(kind), _KINDS) or " To call a tool or ask the user, use one of `agents`."
            raise ConfigError(f"{path} has an action of kind {kind!r}, which a specialist cannot use.{hint}")
        if kind == _AGENT:
            _take_over(action, [config.name for config in agents], path)
    steps = [action["id"] for action in actions if action["kind"] != _AGENT and "id" in action]
    factory = _import_factory(path, with_expressions=_has_expressions(definition))

    def build(perform: Perform) -> Built:
        members = {config.name: Member(config, perform, is_output=True) for config in agents}
        members |= {config.name + _UNSHOWN: Member(config, perform) for config in agents}
        # Without a file of its own, the factory would copy the nearest .env into the environment.
        made = factory(agents=members, env_file=os.devnull)
        return Built(made.create_workflow_from_definition(copy.deepcopy(definition)), steps)

    return build


def _actions(node: Any) -> Iterator[dict[str, Any]]:
    if not isinstance(node, dict):
        return
    for key, value in cast(dict[str, Any], node).items():
        if key == "trigger":
            yield from _actions(value)
        elif key in ("actions", "then", "else", "elseActions", "conditions") and isinstance(value, list):
            for item in cast(list[Any], value):
                if key != "conditions":
                    yield item if isinstance(item, dict) else {"kind": item}
                yield from _actions(item)


def _take_over(action: dict[str, Any], agents: list[str], path: Path) -> None:
    """Have the member show its own answer, as it is written. The framework would send it only once it is whole."""
    match action:
        case {"input": {"externalLoop": _}}:
            raise ConfigError(f"{path} has an `externalLoop`. Remove it: each message runs the workflow anew.")
        case {"agent": {"name": name}} | {"agent": name} | {"agentName": name}:
            if name not in agents:
                raise ConfigError(unknown_agent(name, agents))
        case _:
            raise ConfigError(f"{path} has an {_AGENT} with no `agent`.")
    output: Any = action.get("output") or {}
    if not (isinstance(output, dict) and isinstance(shown := cast(Any, output).get("autoSend", True), bool)):
        raise ConfigError(f"{path}: the `output` of {name!r} is a mapping, whose `autoSend` is true or false.")
    action["agent"] = name if shown else name + _UNSHOWN
    action["output"] = {**output, "autoSend": False}


def _has_expressions(node: Any) -> bool:
    if isinstance(node, dict):
        return "condition" in node or any(map(_has_expressions, cast(dict[str, Any], node).values()))
    if isinstance(node, list):
        return any(map(_has_expressions, cast(list[Any], node)))
    return isinstance(node, str) and node.startswith("=")


def _import_factory(path: Path, *, with_expressions: bool) -> Any:
    os.environ.setdefault("DOTNET_CLI_TELEMETRY_OPTOUT", "1")
    # Power Fx prints as it loads.
    with open(os.devnull, "w", encoding="utf-8") as nowhere, redirect_stdout(nowhere):  # noqa: PTH123
        try:
            factory = import_module("agent_framework_declarative").WorkflowFactory
        except ImportError:
            raise ConfigError(f'{path.name} needs an extra. Run `uv add "agent-core[yaml-workflows]"`.') from None
        if with_expressions and "powerfx" not in sys.modules:
            raise ConfigError(
                f"the expressions in {path.name} need Power Fx, which did not load. Install the .NET runtime "
                "(8 or later), put `dotnet` on PATH or set DOTNET_ROOT, and use Python 3.13 or earlier."
            )
    return factory
