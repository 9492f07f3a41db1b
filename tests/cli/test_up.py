"""`agent-core up`, on small servers."""

import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from agent_core.cli import main
from tests.doors.servers import until

UP = [sys.executable, "-m", "agent_core", "up"]
# The server is a grandchild, as it is behind `uv run` or a shell script.
SERVER = """
import os, subprocess, sys
subprocess.run([sys.executable, "-m", "http.server", "--bind", "127.0.0.1", os.environ["PORT"]])
"""
TABLE = '[{}]\nrun = ["python", "server.py"]\nhealth = "/"\n'


@pytest.fixture(autouse=True)
def two_servers(own_project):
    Path("server.py").write_text(SERVER)
    Path("processes.toml").write_text(TABLE.format("one") + TABLE.format("number-two"))


def listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running():
    with subprocess.Popen(UP, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, [int(process.stdout.readline().rpartition(":")[2]) for _ in range(2)]
        finally:
            process.kill()


@pytest.mark.skipif(sys.platform == "win32", reason="It sends POSIX signals.")
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 0), ("SIGTERM", 0), ("SIGKILL", -9)])
def test_nothing_outlives_it_however_it_ends(name, status):
    with running() as (process, ports):
        assert all(map(listens, ports))
        process.send_signal(getattr(signal, name))
        assert process.wait(30) == status
        until(lambda: not any(map(listens, ports)))


def test_one_that_ends_stops_the_others():
    script = "import os, time\\nwhile not os.path.exists('end'): time.sleep(0.02)\\nexit(3)"
    Path("ending.py").write_text("import subprocess, sys\nsubprocess.Popen([sys.executable, 'server.py'])\n")
    ending = TABLE.format("two").replace('"server.py"', f'"-c", "import ending\\n{script}"')
    Path("processes.toml").write_text(TABLE.format("one") + ending)
    with running() as (process, ports):
        Path("end").touch()
        assert process.wait(30) == 1 and "two ended with status 3" in process.stderr.read()
        until(lambda: not any(map(listens, ports)))


def test_a_command_gets_the_urls_and_gives_its_status():
    script = "import os; print(os.environ['NUMBER_TWO_URL']); exit(5)"
    ran = subprocess.run([*UP, "python", "-c", script], capture_output=True, text=True)
    assert ran.returncode == 5 and f"number-two: {ran.stdout}" in ran.stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [("", "lists no process"), ("[a]\nprot = 1", "Did you mean 'port'"), ("[a]\nport = {}", "add --free-ports")],
)
def test_a_bad_plan_starts_nothing(text, message):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        Path("processes.toml").write_text(text.format(taken.getsockname()[1]))
        result = CliRunner().invoke(main, ["up"])
    assert result.exit_code == 1 and message in result.output
