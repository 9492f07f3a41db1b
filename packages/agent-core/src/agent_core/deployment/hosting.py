"""Gives a specialist a hosted agent of its own in `azure.yaml`. Lines are added, so comments stay."""

import json
import re
import textwrap
from pathlib import Path
from typing import Any

import yaml

from ..declarations import Declaration
from ..errors import ConfigError, did_you_mean
from ..registry import AgentRegistry
from .document import Value
from .plan import HOSTED, ROUTER

HOSTED_AGENTS = "AGENTCORE_HOSTED_AGENTS"
_ENDPOINT = "${{FOUNDRY_PROJECT_ENDPOINT}}/agents/{}/endpoint/protocols/openai/responses?api-version=v1"


def host_specialist(project: Path, name: str, registry: AgentRegistry) -> bool:
    """Add what is missing, and say whether anything was."""
    declarations = {each.config.name: each for each in registry.declarations}
    if name not in declarations:
        why = " ".join(str(problem) for problem in registry.problems if problem.name == name)
        raise ConfigError(why or f"There is no specialist named {name!r}.{did_you_mean(name, declarations)}")
    declared, agent = declarations[name], name.replace("_", "-").strip("-")
    file = project / "azure.yaml"
    services = Value.read(file)["services"]
    router, own = services[ROUTER], services[agent]
    variables = router["env"]
    if router["host"].text != HOSTED or not list(variables.items()) or variables.node.flow_style:
        raise ConfigError(f"{file} needs the hosted agent `{ROUTER}`, with one variable a line under its `env`.")
    if not agent or (own and (own["host"].text, own["env"]["AGENTCORE_AGENTS"].text) != (HOSTED, declared.point.name)):
        raise ConfigError(f"The name {agent!r} is not free for a service in {file}. Rename the specialist.")

    before = file.read_bytes().decode()
    lines = re.split(r"\r?\n", before)
    # From the bottom up, so that the lines' numbers hold.
    if not own:
        body = _service(yaml.safe_load(before)["services"][ROUTER], agent, declared, registry)
        block = yaml.safe_dump({agent: body}, sort_keys=False, allow_unicode=True, width=1000).rstrip()
        lines[router.last_line : router.last_line] = ["", *textwrap.indent(block, _indent(lines, router)).split("\n")]
    listed = variables[HOSTED_AGENTS]
    pairs = [pair.strip() for pair in listed.text.split(",") if pair.strip()]
    if name not in (pair.partition("=")[0].strip() for pair in pairs):
        pairs.append(f"{name}={_ENDPOINT.format(own['name'].text or agent)}")
        setting = f"{HOSTED_AGENTS}: {json.dumps(','.join(pairs))}"
        if listed:
            rest = lines[listed.last_line - 1][listed.node.end_mark.column :] if listed.node.end_mark.column else ""
            lines[(listed.line or 1) - 1 : listed.last_line] = [_indent(lines, listed) + setting + rest]
        else:
            lines.insert(variables.last_line, _indent(lines, next(variables.items())[1]) + setting)
    if lines == re.split(r"\r?\n", before):
        return False
    file.write_bytes(("\r\n" if "\r\n" in before else "\n").join(lines).encode())
    return True


def _service(router: dict[str, Any], agent: str, declared: Declaration, registry: AgentRegistry) -> dict[str, Any]:
    """It is built and sized as the router is, and gets no other specialist's variables."""
    needed = declared.config.variables
    others = {name for each in registry.declarations for name in each.config.variables} - set(needed)
    env = {name: value for name, value in router["env"].items() if name not in (HOSTED_AGENTS, *others)}
    env |= {"AGENTCORE_AGENTS": declared.point.name, "AGENTCORE_STORE_DATABASE": f"agent-core-{agent}"}
    env |= {name: f"${{{name}}}" for name in needed if name not in env}
    shared = ("host", "condition", "kind", "name", "project", "language", "docker", "protocols", "container")
    return {key: value for key, value in router.items() if key in shared} | {"name": agent, "env": env}


def _indent(lines: list[str], value: Value) -> str:
    line = lines[(value.line or 1) - 1]
    return line[: len(line) - len(line.lstrip())]
