"""Runs a project's real processes against a scripted model."""

import os
import subprocess
import sys
from collections.abc import Generator
from contextlib import contextmanager
from pathlib import Path
from shutil import copy

from ..cli.processes.plan import FILE
from ..cli.processes.running import ALL_UP
from ..settings import PROJECT_FILE
from .isolation import project_variables
from .server import ModelServer


def environment(model: ModelServer, **variables: str) -> dict[str, str]:
    """Return this process's variables, with the scripted model in place of the developer's settings."""
    kept = {name: os.environ[name] for name in os.environ.keys() - project_variables()}
    return {**kept, "OPENAI_BASE_URL": f"{model.url}/v1", "AGENTCORE_MODEL": "scripted", **variables}


@contextmanager
def up(project: Path, folder: Path, model: ModelServer, **variables: str) -> Generator[dict[str, str]]:
    """Run `agent-core up` on free ports, and give each process's URL by its name.

    It runs in `folder`, on copies of the project's two files, so the project's `.env` and store are left alone.
    """
    for name in (PROJECT_FILE, FILE):
        copy(project / name, folder)
    command = [sys.executable, "-m", "agent_core", "up", "--free-ports"]
    variables = environment(model, **variables)
    with subprocess.Popen(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True) as process:
        try:
            urls: dict[str, str] = {}
            for line in process.stdout or ():
                if line.strip() == ALL_UP:
                    break
                name, url = line.split(": ")
                urls[name] = url.strip()
            else:
                raise AssertionError("The processes did not start. Standard error says why.")
            yield urls
        finally:
            process.terminate()
