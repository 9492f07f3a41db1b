import subprocess
import sys

import pytest
from pydantic import ValidationError

from agent_core import AgentConfig, McpServer, RemoteAgent
from agent_core.errors import ConfigError
from agent_core.specialist import Specialist


def load(*tools, **fields):
    return Specialist.load(AgentConfig(name="rooms", description="Rooms.", tools=tools, **fields))


def test_variables_come_from_the_environment_then_dotenv_then_their_default(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("MAPS_HOST=stale\nMAPS_KEY=${hush\n")
    monkeypatch.setenv("MAPS_HOST", "maps.example")
    rooms = load("mcp:maps:https://${MAPS_HOST}:${PORT_OF_MAPS:-8443}/mcp?key=${MAPS_KEY}")
    assert rooms.mcp_servers[0].url == "https://maps.example:8443/mcp?key=${hush"
    assert rooms.variables == ["MAPS_HOST", "MAPS_KEY"]
    assert "hush" not in repr(rooms)


def test_a_missing_variable_is_named_with_its_specialist():
    with pytest.raises(ConfigError, match="Specialist 'rooms': MCP server 'maps' needs MAPS_URL"):
        load("mcp:maps:${MAPS_URL}")
    with pytest.raises(ConfigError, match="Specialist 'rooms': remote agent 'rooms' needs ROOMS_KEY"):
        load(remote=RemoteAgent(url="https://rooms.example", api_key="${ROOMS_KEY}"))


def test_yaml_declares_the_same(tmp_path):
    (path := tmp_path / "agent.yaml").write_text(
        """
        name: rooms
        description: Rooms.
        tools:
          - mcp:maps:https://maps.example/mcp
          - mcp: {name: files, command: files, args: [--port, 80], approval: true}
          - remote: {name: weather, url: "${WEATHER_URL}"}
        """
    )
    assert AgentConfig.from_yaml(path).services == [
        McpServer(name="maps", url="https://maps.example/mcp"),
        McpServer(name="files", command="files", args=["--port", "80"], approval=True),
        RemoteAgent(name="weather", url="${WEATHER_URL}"),
    ]
    path.write_text("{name: rooms, description: Rooms., remote: 'https://rooms.example'}")
    assert AgentConfig.from_yaml(path).services == [RemoteAgent(name="rooms", url="https://rooms.example")]
    path.write_text("{name: rooms, description: Rooms., tools: [{mcp: {name: a, url: b, aproval: true}}]}")
    with pytest.raises(ConfigError, match="aproval"):
        AgentConfig.from_yaml(path)


@pytest.mark.parametrize(
    ("declare", "cause"),
    [
        (lambda: load("mcp:https://maps.example"), "mcp:<name>:<url>"),
        (lambda: load("mcp:maps:localhost:8000"), "needs a URL"),
        (lambda: load("mcp:maps:$MAPS_URL"), r"written \$\{NAME\}"),
        (lambda: load("mcp:my maps:https://maps.example"), "a name is"),
        (lambda: load("mcp:maps:https://a.example", "mcp:maps:https://b.example"), "name of its own"),
        (lambda: load(RemoteAgent(url="https://a.example")), "name of its own"),
        (lambda: load(RemoteAgent(name="find_agents", url="https://a.example")), "the platform uses"),
        (lambda: load(McpServer(name="a", url="https://a.example", headers={"A": "1\r\nB: 2"})), "one line"),
        (lambda: McpServer(name="a", url="https://a.example", command="a"), "either a url or a command"),
        (lambda: McpServer(name="a", command="a", api_key="k"), "go with a url"),
        (lambda: load(remote="https://a.example", instructions="Be brief."), "`instructions` would do nothing"),
    ],
)
def test_a_wrong_declaration_says_what_is_wrong(declare, cause):
    with pytest.raises((ConfigError, ValidationError), match=cause):
        declare()


def test_neither_sdk_is_imported_until_it_is_needed():
    code = "import sys, agent_core.runtime.turns; sys.exit(bool({'mcp', 'a2a'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
