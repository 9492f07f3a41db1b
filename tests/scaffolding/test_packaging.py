"""The author's loop outside the checkout, in real environments."""

import json
import shutil
import tomllib
import zipfile

import pytest
import yaml

from agent_core.scaffolding import bundle
from tests.scaffolding.support import ROOT, run, write

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

CUTOFF = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["tool"]["uv"]["exclude-newer"]
PARKING = {
    "pyproject.toml": """
[project]
name = "facilities-parking"
version = "2.0"
dependencies = ["agent-core"]
entry-points."agent_core.agents".parking = "facilities_parking"
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"
""",
    "src/facilities_parking/__init__.py": """
from agent_core import AgentConfig
config = AgentConfig(name="parking", description="Reserves parking spaces.", examples=["I need a parking space"])
""",
}


def start(project, requirement):
    """Install agent-core alone, and have it make a project around that environment."""
    project.mkdir()
    run("uv", "venv", cwd=project)
    run("uv", "pip", "install", "--exclude-newer", CUTOFF, requirement, cwd=project)
    run("uv", "run", "--no-project", "agent-core", "init", ".", cwd=project)


def uv_run(project, *command, **variables):
    return run("uv", "run", *command, cwd=project, **variables)


def who_answers(project, message, variables):
    done = json.loads(uv_run(project, "agent-core", "chat", "--json", "-m", message, **variables).splitlines()[-1])
    assert done["text"] == "Glad to help."
    return done["agent"]


def work_in(project, variables, *options):
    words = ("--description", "Books flights and hotels.", "--example", "I need a flight to Oslo")
    uv_run(project, "agent-core", "scaffold", "day-trips", *words, *options)
    uv_run(project, "agent-core", "validate")
    assert "test_day_trips.py" in uv_run(project, "pytest")
    assert who_answers(project, "find me a flight to Rome", variables) == "day-trips"


def test_a_wheel_built_from_the_sdist_holds_the_templates_and_deployment_files(dist):
    with zipfile.ZipFile(next(dist.glob("agent_core-*.whl"))) as wheel:
        prefix = f"agent_core/scaffolding/{bundle.FOLDER}/"
        packed = [name.removeprefix(prefix) for name in wheel.namelist() if name.startswith(prefix)]
    assert "templates/project/.github/workflows/check.yml" in packed
    assert sorted(packed) == sorted(file.as_posix() for file in bundle.files(bundle.BUNDLED))


def test_from_wheels_a_project_stands_alone_and_takes_another_repositorys_specialist(dist, tmp_path, with_model):
    downloads, project = shutil.copytree(dist, tmp_path / "downloads"), tmp_path / "my assistant"
    start(project, next(downloads.glob("agent_core-*.whl")))
    shutil.rmtree(downloads)
    workflow = yaml.safe_load((project / ".github/workflows/check.yml").read_text(encoding="utf-8"))
    work_in(project, with_model, "--yaml", "--knowledge")
    for step in workflow["jobs"]["check"]["steps"]:
        if "run" in step:
            run(*step["run"].split(), cwd=project)

    run("uv", "build", "--wheel", cwd=write(tmp_path / "facilities", PARKING))
    run("uv", "add", next(tmp_path.glob("facilities/dist/*.whl")), cwd=project)
    assert who_answers(project, "can I get a parking space tomorrow?", with_model) == "parking"


def test_from_git_a_project_pins_the_commit(repository, tmp_path, with_model):
    project = tmp_path / "project"
    start(project, f"agent-core @ git+{repository.as_uri()}#subdirectory=packages/agent-core")
    commit = run("git", "rev-parse", "HEAD", cwd=repository).strip()
    assert (project / "pyproject.toml").read_text(encoding="utf-8").count(commit) == 2
    work_in(project, with_model)


def test_this_repository_takes_a_new_specialist_too(repository):
    uv_run(repository, "agent-core", "scaffold", "day-trips", "--knowledge", "--mcp", "maps:${MAPS_URL}")
    uv_run(repository, "pytest", "agents/day-trips")
    uv_run(repository, "pyright", "agents/day-trips/src")
    uv_run(repository, "agent-core", "validate", MAPS_URL="https://maps.example/mcp")
