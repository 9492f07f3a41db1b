import json
import logging

import pytest
from click.testing import CliRunner

from agent_core import AgentRegistry
from agent_core.cli import main
from agent_core.cli.project import OUR_LOGGERS


@pytest.fixture
def installed(monkeypatch):
    """The configs that the command discovers. A test changes the list."""
    configs = []
    monkeypatch.setattr(AgentRegistry, "discover", lambda only=None, offline=False: AgentRegistry(configs))
    return configs


@pytest.fixture
def run(monkeypatch):
    for name in ("", *OUR_LOGGERS):
        monkeypatch.setattr(logging.getLogger(name), "handlers", [])

    def run(*arguments, code=0):
        result = CliRunner().invoke(main, ["eval", *map(str, arguments)], catch_exceptions=False)
        assert result.exit_code == code, result.output
        return json.loads(result.stdout) if "--json" in arguments else result.output

    return run


@pytest.fixture
def cases(tmp_path):
    def cases(*records):
        (tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, records)))
        return "cases.jsonl"

    return cases
