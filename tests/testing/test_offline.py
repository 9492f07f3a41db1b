"""Routing is tested and gated with none of the variables that MCP servers and remote agents need."""

import json
import os
import subprocess
import sys

import pytest

from agent_core import AgentConfig
from tests.cast.packages import install

SKY = """
from agent_core import AgentConfig

examples = ["will it rain tomorrow?", "is it going to snow?"]
config = AgentConfig(name="sky", description="Forecasts the weather.", examples=examples, remote="${SKY_URL}")
"""


@pytest.fixture
def site(tmp_path, monkeypatch):
    install(tmp_path / "site", "sky", module="remote_sky", files={"remote_sky.py": SKY})
    monkeypatch.syspath_prepend(tmp_path / "site")
    yield tmp_path / "site"
    sys.modules.pop("remote_sky", None)


def free_spaces() -> int:
    """Count the free parking spaces."""
    return 12


def test_the_scripted_model_plays_a_remote_specialist(assistant, site):
    chat = assistant("sky", "expenses", offline=True)
    chat.model.says("Sunny.")
    chat.say("will it rain tomorrow?").expect(agent="sky", text="Sunny.")


def test_a_specialist_keeps_its_own_tools(assistant):
    config = AgentConfig(name="parking", description="Finds spaces.", tools=[free_spaces, "mcp:garage:${GARAGE_URL}"])
    assistant(config, offline=True).call("free_spaces").expect(result="12")


def test_a_missing_variable_names_what_a_test_can_do(assistant, site):
    with pytest.raises(pytest.fail.Exception, match=r"(?s)needs SKY_URL.*offline=True"):
        assistant("sky")


def test_the_routing_gate_needs_no_variable(empty_project, site):
    command = [sys.executable, "-m", "agent_core", "eval", "--matcher-only", "--json"]
    variables = {**os.environ, "PYTHONPATH": str(site), "AGENTCORE_AGENTS": "sky"}
    report = json.loads(subprocess.check_output(command, env=variables))
    assert [result["agent"] for result in report["runs"][0]["results"]] == ["sky", "sky"]
