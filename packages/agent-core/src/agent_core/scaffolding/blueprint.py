"""What an author asks for in a new specialist."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import ConfigError
from . import bundle
from .names import module_of, package_of
from .rendering import render

_URL = r"(?:https?://|\$\{)\S+"
_SERVER = re.compile(rf"(?:mcp:)?(?P<name>[A-Za-z0-9_-]+)[:=](?P<url>{_URL})")


@dataclass(frozen=True, kw_only=True)
class Blueprint:
    name: str
    description: str
    examples: Sequence[str] = ()
    yaml: bool = False
    """Declare it in `agent.yaml` instead of Python."""
    mcp: Sequence[str] = ()
    """MCP servers, each as `NAME:URL`."""
    knowledge: bool = False
    remote: str | None = None
    """The address of an A2A agent that answers for it."""
    template: str | None = None
    """A copier template's folder or git URL, in place of ours."""

    def answers(self) -> dict[str, object]:
        """Check what was asked for, and return it as a template's variables."""
        return {
            "name": self.name,
            "module": module_of(self.name),
            "package": package_of(self.name),
            "description": _text(self.description, "The description"),
            "examples": list(dict.fromkeys(_text(example, "An example") for example in self.examples)),
            "yaml": self.yaml,
            "mcp": [_mcp_tool(server) for server in self.mcp],
            "knowledge": self.knowledge,
            "remote": self._remote_url(),
        }

    def _remote_url(self) -> str:
        if self.remote is None:
            return ""
        if self.mcp or self.knowledge:
            raise ConfigError("A remote specialist has no tools here, so --remote takes no --mcp or --knowledge.")
        if not re.fullmatch(_URL, self.remote.strip()):
            raise ConfigError("--remote takes a URL, such as https://weather.example.com or '${WEATHER_URL}'.")
        return self.remote.strip()

    def write(self, folder: Path, *, ask: bool = False) -> None:
        template = self.template or bundle.home() / "templates/agent"
        render(template, folder, self.answers(), ask=ask)
        if not (folder / "pyproject.toml").is_file():
            raise ConfigError(f"The template {template} makes no pyproject.toml, so its result cannot be installed.")


def _text(given: str, what: str) -> str:
    if not given.strip():
        raise ConfigError(f"{what} is empty. Give it some words, or leave the option out.")
    if re.search(r"[\ud800-\udfff]", given):
        raise ConfigError(f"{what} is not valid text. Check that the terminal uses UTF-8.")
    return given.strip()


def _mcp_tool(server: str) -> str:
    found = _SERVER.fullmatch(server.strip())
    if not found:
        raise ConfigError("--mcp takes NAME:URL, such as maps:https://maps.example.com/mcp or 'maps:${MAPS_URL}'.")
    return f"mcp:{found['name']}:{found['url']}"
