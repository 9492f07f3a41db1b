"""Finds the outside programs that tests need, and starts them on loopback."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

TOOLS = Path(__file__).parents[1] / ".tools"


def missing(reason):
    """Skip the test, or fail it in CI, where nothing may be missing."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def program(name):
    return shutil.which(name) or missing(f"{name} is not on PATH")


def find_program(name, script):
    """Look on PATH, then where `.ci/install/<script>.sh` puts it."""
    folders = [os.environ["PATH"], TOOLS / script / "node_modules/.bin", TOOLS / script / "bin"]
    if found := shutil.which(name, path=os.pathsep.join(map(str, folders))):
        return found
    missing(f"{name} is not installed: run `source .ci/install/{script}.sh`.")


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def listening(command, port, **options):
    """Run a command until the block ends, which starts once the command accepts connections."""
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as process:
        try:
            while True:
                assert process.poll() is None, f"{command[0]} ended with {process.returncode}"
                with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
                    break
                time.sleep(0.05)
            yield process
        finally:
            process.kill()
