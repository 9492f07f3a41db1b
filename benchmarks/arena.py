"""Starts a contender in a process and a folder of its own, against the scripted model."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from workload import ANSWER, PerfectModel

from agent_core.testing.server import ModelServer

FOLDER = Path(__file__).parent / "contenders"
OURS = "agent-core"
LARGE = "agent-core, 300 specialists"
CONTENDERS = {
    OURS: "with_agent_core",
    "OpenAI Agents SDK": "with_openai_agents",
    "OpenAI Agents SDK, tuned": "with_openai_agents_tuned",
    "LangGraph swarm": "with_langgraph",
    "Google ADK": "with_google_adk",
    "Stock HandoffBuilder": "with_stock_handoff",
}
_SPECIALIST = """from agent_core import AgentConfig
from common import make_tool

config = AgentConfig(**{fields!r}, tools=[make_tool({name!r})])
"""


@dataclass
class Arena:
    contender: str
    folder: Path
    model: ModelServer
    environment: dict[str, str]

    def drive(self, job: str) -> subprocess.Popen[str]:
        module = CONTENDERS[self.contender]
        python = sys.executable if module in ("with_agent_core", "with_stock_handoff") else _peers_python()
        return self.run(python, str(FOLDER / "drive.py"), module, job, "plan.json")

    def run(self, *command: str) -> subprocess.Popen[str]:
        pipe = subprocess.PIPE
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, stdin=pipe, stdout=pipe, text=True)

    def stored_bytes(self) -> int:
        return sum(file.stat().st_size for file in (self.folder / "store").rglob("*") if file.is_file())


@contextmanager
def arena(
    contender: str, specialists: list[dict], messages: list, *, pace: float = 0, delay: float = 0, **plan: object
) -> Iterator[Arena]:
    with (
        tempfile.TemporaryDirectory() as name,
        ModelServer(PerfectModel(specialists, messages, delay), pace=pace) as model,
    ):
        folder, url = Path(name), f"{model.url}/v1"
        (folder / "store").mkdir()
        plan |= {"url": url, "store": str(folder / "store"), "answer": ANSWER, "specialists": specialists}
        (folder / "plan.json").write_text(json.dumps(plan | {"messages": [text for text, _ in messages]}))
        foreign = (
            "AGENTCORE_",
            "OPENAI_",
            "AZURE_",
            "FOUNDRY_",
            "OTEL_",
            "APPLICATIONINSIGHTS_",
            "LANGSMITH_",
            "LANGCHAIN_",
            # With this, a checkout's source would be compiled at every start, and an installed peer's would not.
            "PYTHONDONTWRITEBYTECODE",
        )
        environment = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        if contender == OURS:
            environment |= _install(folder / "site", specialists) | {"OPENAI_BASE_URL": url}
        yield Arena(contender, folder, model, environment)


def _install(site: Path, specialists: list[dict]) -> dict[str, str]:
    """Make each specialist a package of its own, compiled as an installer would leave it."""
    for fields in specialists:
        name = fields["name"]
        info = site / f"bench_{name}-1.dist-info"
        info.mkdir(parents=True)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: bench-{name}\nVersion: 1\n")
        (info / "entry_points.txt").write_text(f"[agent_core.agents]\n{name} = bench_{name}\n")
        (site / f"bench_{name}.py").write_text(_SPECIALIST.format(fields=fields, name=name), encoding="utf-8")
    compileall.compile_dir(site, quiet=1)
    return {
        "PYTHONPATH": os.pathsep.join([str(site), str(FOLDER)]),
        "AGENTCORE_AGENTS": ",".join(fields["name"] for fields in specialists),
        "AGENTCORE_MODEL": "scripted",
        "AGENTCORE_STORE": "store/store.db",
    }


@cache
def _peers_python() -> str:
    environment = {name: value for name, value in os.environ.items() if name != "VIRTUAL_ENV"}
    command = ["uv", "run", "--quiet", "--compile-bytecode", "python", "-c", "import sys; print(sys.executable)"]
    return subprocess.check_output(command, cwd=FOLDER, env=environment, text=True).strip()
