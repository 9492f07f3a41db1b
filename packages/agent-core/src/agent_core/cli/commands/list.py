from typing import TYPE_CHECKING, Any, cast

import click

from ..options import DEFAULT_USER, json_option
from ..output import print_json
from ..project import load_settings

if TYPE_CHECKING:
    from ...specialist import Specialist


@click.command("list")
@json_option
def command(as_json: bool) -> None:
    """List the installed specialists, and those set aside."""
    from ...registry import AgentRegistry
    from ..views import text_view

    registry = AgentRegistry.discover(load_settings().agents)
    specialists = [_describe(specialist) for specialist in registry]
    if as_json:
        return print_json({"specialists": specialists, "set_aside": registry.problems})
    view = text_view(DEFAULT_USER)
    if not specialists:
        view.line("No specialist can answer. Add one to the project's dependencies.")
    for specialist in specialists:
        tools = [tool["name"] + (" (needs approval)" if tool["approval"] else "") for tool in specialist["tools"]]
        tools += [f"{service['name']} ({service['kind']})" for service in specialist["services"]]
        view.heading(specialist["name"], specialist["package"] or "")
        view.line(specialist["description"], mark="  ")
        view.line(", ".join(tools) or "none", "dim", mark="  Tools: ")
        view.line()
    for problem in registry.problems:
        view.line(str(problem), "yellow")
        if problem.file:
            view.line(problem.file, "dim", mark="  ")


def _describe(specialist: "Specialist") -> dict[str, Any]:
    from ...specialist import FILE_SEARCH

    functions = specialist.function_tools
    gated = {name: tool.approval_mode == "always_require" for name, tool in functions.items()}
    for tool in specialist.tools:
        if isinstance(tool, dict):
            gated[cast(dict[str, Any], tool).get("type", "hosted")] = False
    if specialist.config.file_search_enabled:
        gated[FILE_SEARCH] = False
    return {
        "name": specialist.name,
        "package": specialist.package,
        "description": specialist.config.description,
        "tools": [{"name": name, "approval": approval} for name, approval in gated.items()],
        "services": [
            *({"name": server.name, "kind": "MCP server"} for server in specialist.mcp_servers),
            *({"name": agent.name, "kind": "remote agent"} for agent in specialist.remote_agents),
        ],
    }
