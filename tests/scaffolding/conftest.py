import shutil

import pytest

from agent_core.scaffolding.bundle import BUNDLED
from agent_core.testing.script import Answer, Call
from agent_core.testing.server import ModelServer
from tests.programs import program
from tests.scaffolding.support import ROOT, run

PARTS = ("pyproject.toml", "agent-core.toml", ".gitignore", "README.md", "packages", "router", "agents", *BUNDLED)


@pytest.fixture(scope="session")
def repository(tmp_path_factory):
    """A fresh clone of this repository as it stands, without its own tests."""
    program("uv")
    git, clone = program("git"), tmp_path_factory.mktemp("repository") / "agent-core"
    listed = run(git, "ls-files", "-z", "--cached", "--others", "--exclude-standard", *PARTS, cwd=ROOT)
    for file in listed.split("\0"):
        if (ROOT / file).is_file():
            (clone / file).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(ROOT / file, clone / file)
    author = ("-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
    for arguments in (["init"], ["add", "."], [*author, "commit", "-m", "Everything"]):
        run(git, *arguments, cwd=clone)
    return clone


@pytest.fixture(scope="session")
def dist(repository, tmp_path_factory):
    """Both wheels, each built from its sdist."""
    folder = tmp_path_factory.mktemp("dist")
    for package in ("packages/agent-core", "router"):
        run("uv", "build", package, "--out-dir", folder, cwd=repository)
    return folder


def obliging(request):
    """As triage, go by keyword. As a specialist, book if asked to, and repeat what a tool returns."""
    last = request.messages[-1]
    for word, name in {"flight": "day-trips", "parking": "parking", "loft": "rooms"}.items():
        if word in last.text and f"handoff_to_{name}" in request.tools:
            return Answer(calls=[Call(f"handoff_to_{name}")])
    if "book_room" in request.tools and last.role == "user" and "Book" in last.text:
        return Answer(calls=[Call("book_room", {"room": "loft", "day": "2030-05-17"})])
    return last.text if last.role == "tool" else "Glad to help."


@pytest.fixture
def with_model():
    """The variables that point a process at a loopback model."""
    with ModelServer(obliging) as server:
        yield {"OPENAI_BASE_URL": f"{server.url}/v1", "AGENTCORE_MODEL": "test"}
