import os
import subprocess
import sys

import pytest


@pytest.fixture
def run_pytest(tmp_path):
    """Run an author's tests in the temporary project, with no plugin but the kit and those named."""

    def run(*arguments, **variables):
        command = [sys.executable, "-m", "pytest", "-q", "-p", "agent_core.testing.plugin", *arguments]
        command.append(f"--basetemp={tmp_path / 'temp'}")
        environment = {**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", **variables}
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, encoding="utf-8").stdout

    return run
