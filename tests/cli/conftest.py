import json
import logging
import os

import pytest
from click.testing import CliRunner

from agent_core.cli import main
from agent_core.cli.project import OUR_LOGGERS
from tests.cast.packages import cast_environment


@pytest.fixture
def environment(model, tmp_path, monkeypatch):
    """Install the cast and point at the loopback model, for this process and those that it starts."""
    for name, value in cast_environment(tmp_path, model).items():
        if os.environ.get(name) != value:
            monkeypatch.setenv(name, value)
    monkeypatch.syspath_prepend(tmp_path / "site")


@pytest.fixture
def cli(environment):
    def cli(*arguments, input=None, exits=0):
        result = CliRunner().invoke(main, arguments, input=input, catch_exceptions=False, prog_name="agent-core")
        assert result.exit_code == exits, result.output
        return result

    root = logging.getLogger()
    before = list(root.handlers)
    yield cli
    for handler in set(root.handlers) - set(before):
        root.removeHandler(handler)
    for name in OUR_LOGGERS:
        logging.getLogger(name).setLevel(logging.NOTSET)


@pytest.fixture
def cli_json(cli):
    """Run a command with --json, and return each line of its output."""
    return lambda *arguments, **how: [json.loads(line) for line in cli(*arguments, "--json", **how).stdout.splitlines()]
