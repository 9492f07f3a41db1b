import os
import subprocess
from pathlib import Path

from click.testing import CliRunner

from agent_core.cli import main

ROOT = Path(__file__).parents[2]


def cli(*arguments, code=0):
    """Run a command in this process."""
    result = CliRunner().invoke(main, [str(each) for each in arguments], catch_exceptions=False)
    assert result.exit_code == code, result.output
    return result.output


def environment(variables):
    """A user's variables: nothing ties them to this repository's environment."""
    ours = ("VIRTUAL_ENV", "UV_PROJECT", "UV_FROZEN", "UV_LOCKED", "UV_NO_SYNC", "PYTEST_", "PYTHONPATH")
    return {name: value for name, value in os.environ.items() if not name.startswith(ours)} | variables


def run(*command, cwd, code=0, **variables):
    env = environment(variables)
    done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, encoding="utf-8")
    assert done.returncode == code, f"{command}\n{done.stdout}\n{done.stderr}"
    return done.stdout


def snapshot(folder):
    return {path.relative_to(folder): path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder
