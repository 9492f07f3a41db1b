"""Reads `processes.toml`, and settles each process's port."""

import re
import socket
from contextlib import ExitStack
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from ...errors import ConfigError
from ...faults import Faults
from ...settings import describe_invalid
from ...settings.files import Entry, read_toml

FILE = "processes.toml"
HOST = "127.0.0.1"


class Process(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True)

    run: list[str] = Field(default=["agent-core", "serve"], min_length=1)
    port: int = Field(default=0, ge=0, le=65535)
    health: str = Field(default="/readiness", pattern=r"^/\S*$")
    env: dict[str, str] = {}

    @property
    def url(self) -> str:
        return f"http://{HOST}:{self.port}"


def url_variable(name: str) -> str:
    return f"{name.upper().replace('-', '_')}_URL"


def read_plan(project: Path, *, free_ports: bool) -> dict[str, Process]:
    entries = read_toml(project / FILE)
    if not entries:
        raise ConfigError(f"{project / FILE} lists no process. Add a table for each, or run `agent-core serve`.")
    plan: dict[str, Process] = {}
    # Each port is held until all are chosen, so that no two processes get the same.
    with ExitStack() as held:
        for entry in entries:
            process = _process(entry)
            port = 0 if free_ports else process.port
            try:
                listener = held.enter_context(socket.create_server((HOST, port)))
            except OSError:
                raise ConfigError(
                    f"Port {port}, for {entry.name}, is taken. Change it in {FILE}, or add --free-ports."
                ) from None
            plan[entry.name] = process.model_copy(update={"port": listener.getsockname()[1]})
    return plan


def _process(entry: Entry) -> Process:
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_-]*", entry.name):
        raise Faults([entry.fault("A process's name starts with a letter, and has letters, digits, '-' or '_'.")])
    try:
        return Process.model_validate(entry.value)
    except ValidationError as error:
        raise Faults([entry.fault(f"Process {entry.name}: {describe_invalid(error, Process.model_fields)}")]) from None
