import ast
import shutil
import sys
import tomllib
from importlib import import_module

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from agent_core import AgentConfig
from agent_core.scaffolding.rendering import python_string, quoted
from tests.cast.packages import install
from tests.programs import program
from tests.scaffolding.support import ROOT, cli, run, snapshot, write

AWKWARD = 'Books "trips" {{ 7 * 7 }} {% raw\n\\n """ ${HOME} l’été: #1\x1b[0m ' + "and more " * 20 + "😀"  # noqa: RUF001
PACKAGE = '[project]\nname = "{{ package }}"\nversion = "1"\n'


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A project with no dependencies, so that uv needs no network."""
    program("uv")
    monkeypatch.delenv("UV_PROJECT_ENVIRONMENT", raising=False)
    files = {
        "agent-core.toml": "",
        "pyproject.toml": '# Ours.\n[project]\nname = "ours"\nversion = "1"\nrequires-python = ">=3.11"\n',
    }
    monkeypatch.chdir(write(tmp_path / "project", files))
    return tmp_path / "project"


@given(st.text())
@settings(derandomize=True, deadline=None, max_examples=300)
def test_any_text_reads_back_the_same_from_python_toml_and_yaml(text):
    assert ast.literal_eval(python_string(text)) == text
    assert tomllib.loads(f"key = {quoted(text)}")["key"] == text
    assert yaml.safe_load(f"key: {quoted(text)}")["key"] == text


@pytest.mark.parametrize("options", [[], ["--yaml", "--knowledge"]])
def test_awkward_words_stay_text(project, monkeypatch, options):
    cli(
        "scaffold",
        "day-trips",
        "--description",
        AWKWARD,
        "--example",
        AWKWARD,
        "--example",
        "no",
        "--no-install",
        *options,
    )
    monkeypatch.syspath_prepend(project / "agents/day-trips/src")
    config = import_module("day_trips").config
    for name in [name for name in sys.modules if name.startswith("day_trips")]:
        del sys.modules[name]
    assert (config.name, config.description, list(config.examples)) == ("day-trips", AWKWARD, [AWKWARD, "no"])
    assert config.file_search_enabled == ("--knowledge" in options)


def test_every_kind_passes_ruff_in_a_copy_of_this_repository(project):
    shutil.copy(ROOT / "pyproject.toml", project)
    words = ["--description", AWKWARD, "--example", AWKWARD, "--example", "'\"'"]
    extras = ["--knowledge", "--mcp", "maps:${MAPS_URL}"]
    for name, options in {"a": [], "b" * 53: words + extras, "c": ["--yaml", *words, *extras]}.items():
        cli("scaffold", name, "--no-install", *options)
    run(sys.executable, "-m", "ruff", "check", "agents", cwd=project)
    run(sys.executable, "-m", "ruff", "format", "--check", "agents", cwd=project)


def test_the_project_gains_a_dependency_and_keeps_its_comments(project, monkeypatch):
    monkeypatch.chdir(write(project / "docs", {"index.md": ""}))
    cli("scaffold", "trips", "--no-install")
    text = (project / "pyproject.toml").read_text()
    assert text.startswith("# Ours.")
    assert tomllib.loads(text)["project"]["dependencies"] == ["agent-core-trips"]
    assert tomllib.loads(text)["tool"]["uv"]["sources"] == {"agent-core-trips": {"workspace": True}}


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["Travel Desk"], "Try 'travel-desk'"),
        *(([name], "cannot name") for name in ["../up", "2fa", "trips-", "a" * 54, "", "café", "trips\n"]),
        *(([name], "would shadow") for name in ["json", "calendar", "class", "openai", "azure", "agent-core", "tests"]),
        (["kb"], "would shadow"),
        (["triage"], "the router"),
        (["day_trips"], "agents/day-trips"),
        (["trips", "--description", " "], "is empty"),
        (["trips", "--example", "caf\udce9"], "not valid text"),
        (["trips", "--mcp", "https://maps.example/mcp"], "NAME:URL"),
        (["trips", "--template", "nowhere"], "nowhere"),
    ],
)
def test_a_bad_request_changes_nothing(project, arguments, cause):
    before = snapshot(write(project, {"agents/day-trips/src/kb/__init__.py": ""}))
    assert cause in cli("scaffold", *arguments, code=1)
    assert snapshot(project) == before


def test_what_the_project_has_installed_is_taken(project):
    site = project / ".venv/lib/python3.11/site-packages"
    install(site, "payroll", package="hr-agents", files={"hr_client.py": ""})
    assert "hr-agents" in cli("scaffold", "payroll", code=1)
    assert "would shadow" in cli("scaffold", "hr-client", code=1)


def test_a_failed_install_changes_nothing(project, tmp_path):
    broken = PACKAGE + '[build-system]\nrequires = []\nbuild-backend = "no_such_backend"\n'
    template = write(tmp_path / "template", {"pyproject.toml.jinja": broken})
    before = snapshot(project)
    assert "no_such_backend" in cli("scaffold", "trips", "--template", template, code=1)
    assert snapshot(project) == before


def test_a_team_template_gets_the_answers_and_its_own_defaults(project, tmp_path):
    files = {
        "copier.yml": "team:\n  type: str\n  default: platform\n",
        "pyproject.toml.jinja": PACKAGE + "description = {{ quoted(team ~ ': ' ~ description) }}\n",
    }
    template = write(tmp_path / "template", files)
    cli("scaffold", "trips", "--description", AWKWARD, "--template", template, "--no-install")
    made = tomllib.loads((project / "agents/trips/pyproject.toml").read_text(encoding="utf-8"))
    assert made["project"]["description"] == f"platform: {AWKWARD}"


def test_an_untrusted_template_runs_no_task(project, tmp_path):
    files = {"copier.yml": f"_tasks: [[git, init, {quoted(str(tmp_path / 'ran'))}]]", "pyproject.toml.jinja": PACKAGE}
    assert "trust" in cli("scaffold", "trips", "--template", write(tmp_path / "template", files), code=1)
    assert not (tmp_path / "ran").exists()


def test_outside_a_project_it_points_to_init():
    assert "agent-core init" in cli("scaffold", "trips", code=1)


def test_on_a_terminal_it_asks(project):
    pexpect = pytest.importorskip("pexpect")
    terminal = pexpect.spawn(sys.executable, ["-m", "agent_core", "scaffold", "trips", "--yaml", "--no-install"])
    for prompt, answer in [("What is it for", "Books trips."), ("Example:", "fly to Oslo"), ("Example:", "")]:
        terminal.expect(prompt, timeout=120)
        terminal.sendline(answer)
    terminal.expect(pexpect.EOF, timeout=120)
    terminal.close()
    config = AgentConfig.from_yaml(project / "agents/trips/src/trips/agent.yaml")
    assert (config.description, list(config.examples)) == ("Books trips.", ["fly to Oslo"])
