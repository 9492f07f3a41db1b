"""Starts the processes together, and stops them all when any ends."""

import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Generator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import IO

import click

from ...errors import ConfigError
from ..output import inert
from . import keeper
from .plan import HOST, Process, url_variable

ALL_UP = "All are up. Ctrl+C stops them."
START_SECONDS = 300
"""A first start downloads the matcher's encoder."""

Child = subprocess.Popen[bytes]


def run_all(plan: Mapping[str, Process], project: Path, then: Sequence[str]) -> int:
    """Return the status to exit with, once nothing is left running."""
    shared = {**os.environ, **{url_variable(name): process.url for name, process in plan.items()}}
    # Started as .venv/bin/agent-core, `python` must still mean this environment's.
    shared["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), shared.get("PATH", "")])
    children: dict[str, Child] = {}
    # A script that starts this in the background has it ignore SIGINT, unless it asks for the signal itself.
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, signal.default_int_handler)
    try:
        with ExitStack() as stack:
            for name, process in plan.items():
                own = {"PORT": str(process.port), "AGENTCORE_PORT": str(process.port), "PYTHONUNBUFFERED": "1"}
                children[name] = stack.enter_context(_kept(process.run, project, shared | process.env | own, name))
            # Runs first, so that they stop side by side.
            stack.callback(lambda: [_release(child) for child in children.values()])
            _wait_until_healthy(plan, children)
            click.echo("\n".join(f"{name}: {process.url}" for name, process in plan.items()), err=bool(then))
            if not then:
                click.echo(ALL_UP)
            last = stack.enter_context(_kept(then, Path.cwd(), shared)) if then else None
            while not last or last.poll() is None:
                _watch(children)
            return last.returncode
    except KeyboardInterrupt:
        return 130 if then else 0


@contextmanager
def _kept(command: Sequence[str], folder: Path, variables: Mapping[str, str], label: str = "") -> Generator[Child]:
    """Run a command under a keeper. With a label, its output goes to standard error, after that label."""
    is_path = Path(command[0]).name != command[0]
    program = shutil.which(str(folder / command[0]) if is_path else command[0], path=variables["PATH"])
    if not program:
        raise ConfigError(f"There is no program {command[0]!r}. Install it, or correct its name.")
    child = subprocess.Popen(
        [sys.executable, "-I", "-S", keeper.__file__, program, *command[1:]],
        cwd=folder,
        env=variables,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE if label else None,
        stderr=subprocess.STDOUT if label else None,
        start_new_session=True,
    )
    relay = threading.Thread(target=_relay, args=(label, child.stdout), daemon=True)
    relay.start()
    try:
        yield child
    finally:
        _release(child)
        child.wait()
        relay.join(1)


def _release(child: Child) -> None:
    if child.stdin:
        child.stdin.close()


def _relay(label: str, output: IO[bytes] | None) -> None:
    for line in output or ():
        click.echo(inert(f"[{label}] {line.decode(errors='replace').rstrip()}"), err=True)


def _wait_until_healthy(plan: Mapping[str, Process], children: Mapping[str, Child]) -> None:
    deadline = time.monotonic() + START_SECONDS
    for name, process in plan.items():
        while not _is_healthy(process):
            _watch(children)
            if time.monotonic() > deadline:
                raise ConfigError(f"{name} did not answer 200 at {process.url}{process.health} in {START_SECONDS} s.")


def _is_healthy(process: Process) -> bool:
    try:
        with closing(HTTPConnection(HOST, process.port, timeout=2)) as connection:
            connection.request("GET", process.health)
            return connection.getresponse().status == 200
    except (OSError, HTTPException):
        return False


def _watch(children: Mapping[str, Child]) -> None:
    time.sleep(0.1)
    for name, child in children.items():
        if child.poll() is not None:
            raise ConfigError(f"{name} ended with status {child.returncode}, so all were stopped. Its output is above.")
