import json
import sys
from pathlib import Path

import pytest

from tests.cast.packages import ROOT, install
from tests.cli.conftest import cli, environment  # noqa: F401

ROOMS = ["book a meeting room", "is the loft free", "a room for twelve", "cancel my room", "which room has a screen"]
PAY = ["when is payday", "my salary is wrong", "show my payslip", "change my bank account", "was my bonus paid"]


def config(name="rooms", more="", examples=ROOMS):
    lines = [f"name={name!r}", "description='Does it.'", f"examples={examples!r}", more]
    return "from agent_core import *\nconfig = AgentConfig(\n" + ",\n".join(lines) + "\n)\n"


@pytest.fixture
def add(environment, tmp_path, monkeypatch):  # noqa: F811
    """Install a specialist. Only those installed in this way are loaded."""
    names = []

    def add(name, source, files=()):
        names.append(name)
        files = {f"pkg_{name}/{path}": text for path, text in {"__init__.py": source, **dict(files)}.items()}
        install(tmp_path / "site", name, module=f"pkg_{name}", files=files)
        monkeypatch.setenv("AGENTCORE_AGENTS", ",".join(names))
        monkeypatch.syspath_prepend(tmp_path / "site")

    yield add
    for name in [name for name in sys.modules if name.startswith("pkg_")]:
        del sys.modules[name]


@pytest.fixture
def found(cli):  # noqa: F811
    """Validate, and return each finding's message by "check file:line"."""

    def found(exits=1):
        findings = json.loads(cli("validate", "--json", exits=exits).stdout)["findings"]
        places = {f"{f['check']} {Path(f['file'] or '').name}:{f['line'] or ''}": f["message"] for f in findings}
        assert len(places) == len(findings), findings
        return places

    return found


def test_the_shipped_specialists_pass_strictly_and_no_model_is_called(cli, model, monkeypatch):  # noqa: F811
    monkeypatch.setenv("AGENTCORE_AGENTS", "data-analyst,expenses,helpdesk,knowledge")
    monkeypatch.setenv("AGENTCORE_PROJECT", str(ROOT))
    assert cli("validate", "--strict").stdout == "Checked 4 specialists: no problems.\n"
    assert not model.requests


TOOLS = """from agent_core import Memory
print("loading")
def book_room(room: str) -> str: ...
def find(people):
    "Find."
def note(text: str, memory: Memory):
    "Note."
def move(to: tuple[int, int]):
    "Move."
"""


def test_every_problem_of_one_specialist_is_reported_at_its_line(add, found):
    tools = "tools=[\n'book_rom',\n'mcp:plans:${PLANS_URL}',\n'book_room', 'find', 'note', 'move',\n{'mpc': 1}]"
    add("rooms", config(more=tools, examples=["one"]), {"tools.py": TOOLS, "more.py": "\nimport agent_framework"})
    findings = found()
    expected = {
        "load __init__.py:7": "Did you mean 'book_room'?",
        "load __init__.py:8": "needs PLANS_URL",
        "tool-entry __init__.py:10": "is no tool",
        "tool-docstring tools.py:3": "has no docstring",
        "tool-types tools.py:4": "no type for 'people'",
        "tool-memory tools.py:6": "async def",
        "tool-schema tools.py:8": "an array has no 'items'",
        "few-examples __init__.py:5": "It has 1 of the 5",
        "framework-import more.py:2": "from agent_core",
    }
    assert findings.keys() == expected.keys()
    assert all(words in findings[place] for place, words in expected.items())


@pytest.mark.parametrize(
    ("source", "place", "says"),
    [
        ("\nimport not_installed", "load __init__.py:2", "add its package to the specialist's pyproject.toml"),
        ("\n\ndef broken(:", "load __init__.py:3", "SyntaxError"),
        ("nothing = 1", "load __init__.py:", "Add `config = AgentConfig(...)`"),
        (config(more="tools=['mcp:http://localhost']"), "load __init__.py:2", "mcp:<name>:<url>"),
        (config(more="model='big'"), "policy __init__.py:6", "'big' is not among"),
        (config(more="tools=['mcp:plans:http://localhost/mcp']"), "policy __init__.py:6", "allowed_remote_hosts"),
    ],
)
def test_a_mistake_is_reported_with_its_fix(add, found, tmp_path, source, place, says):
    (tmp_path / "agent-core.toml").write_text('allowed_models = ["test"]\nallowed_remote_hosts = ["*.example.com"]')
    add("rooms", source)
    assert says in found().pop(place)


def test_the_agents_of_a_workflow_are_checked_too(add, found):
    inner = "AgentConfig(name='finder', description='Finds.', tools=['find'])"
    add("rooms", config(more=f"workflow=lambda agents: None, agents=[{inner}]"), {"tools.py": TOOLS})
    assert "no type for 'people'" in found()["tool-types tools.py:4"]


def test_a_clashing_name_names_the_other_package(add, found):
    add("rooms", config())
    add("other", config(examples=PAY))
    assert "taken by package test-rooms" in found()["load __init__.py:3"]


@pytest.mark.parametrize(("more", "lines"), [("", [5]), ("\nmodle: fast\ntimeout_seconds: soon", [6, 7])])
def test_a_finding_about_a_yaml_config_points_into_it(add, found, more, lines):
    source = "from agent_core import AgentConfig\nconfig = AgentConfig.from_yaml(__path__[0] + '/agent.yaml')"
    text = f"name: rooms\ndescription: Rooms.\nexamples: {ROOMS}\ntools:\n  - book_rom"
    add("rooms", source, {"agent.yaml": text + more, "tools.py": TOOLS})
    assert list(found()) == [f"load agent.yaml:{line}" for line in lines]


def test_warnings_fail_only_when_strict(add, cli):  # noqa: F811
    add("rooms", config(more="file_search_enabled=True"), {"knowledge/a.md": "Fine.", "knowledge/b.pdf": "not a PDF"})
    said = cli("validate").stdout
    assert "b.pdf: warning in rooms [knowledge]" in said and said.endswith("1 specialist: 0 errors, 1 warning.\n")
    cli("validate", "--strict", exits=1)


def test_only_the_specialists_that_overlap_are_called_confused(add, cli):  # noqa: F811
    add("rooms", config())
    add("halls", config("halls", examples=[f"please, {text}" for text in ROOMS]))
    add("pay", config("pay", examples=PAY))
    findings = json.loads(cli("validate", "--json").stdout)["findings"]
    assert {(f["check"], f["specialist"]) for f in findings} == {("confusion", "rooms"), ("confusion", "halls")}


def test_a_missing_encoder_is_a_warning_and_a_shared_example_is_still_found(add, found, monkeypatch):
    monkeypatch.setenv("AGENTCORE_ENCODER", "./absent")
    add("pay", config("pay", examples=[*PAY, "Is the loft free"]))
    add("rooms", config())
    assert list(found(exits=0)) == ["matcher :", "shared-example __init__.py:5"]


def test_settings_and_guardrails_are_checked(add, found, tmp_path):
    add("rooms", config())
    (tmp_path / "pkg_guards.py").write_text("def one(text): ...")
    lines = ['mode = "handof"', 'input_guardrails = ["pkg_absent:f"]', 'output-guardrails = ["pkg_guards:one"]']
    (tmp_path / "agent-core.toml").write_text("\n".join(lines))
    (tmp_path / ".env").write_text("AGENTCORE_TICKET_QUEUE=it\nAGENTCORE_MODELL=m\nAGENTCORE_OPENAI_API_KEY=hunter2")
    findings = found()
    assert findings.pop("settings agent-core.toml:1").endswith("Did you mean 'handoff'?")
    assert "cannot be imported" in findings.pop("guardrail agent-core.toml:2")
    assert "a function of (text, caller)" in findings.pop("guardrail agent-core.toml:3")
    assert findings.pop("variable .env:2").endswith("Did you mean AGENTCORE_MODEL?")
    assert findings.pop("variable .env:3").endswith("Did you mean OPENAI_API_KEY?")
    assert not findings


def test_bad_settings_do_not_hide_the_specialists_problems(add, found, tmp_path):
    add("rooms", config(more="tools=['book']"))
    (tmp_path / "agent-core.toml").write_text("modle = 'm'\nport = -1")
    assert {"settings agent-core.toml:1", "settings agent-core.toml:2", "load __init__.py:6"} == found().keys()


def test_an_unreadable_dotenv_is_reported_once(add, found, tmp_path):
    add("rooms", config(more="tools=['mcp:plans:${PLANS_URL}']"))
    (tmp_path / ".env").write_text("PLANS_URL http://localhost")
    assert [place for place, message in found().items() if "cannot be read" in message] == ["settings .env:1"]


def test_a_package_that_is_not_installed_is_reported(add, found, tmp_path):
    add("rooms", config())
    for name in ("rooms", "travel"):
        (tmp_path / "agents" / name).mkdir(parents=True)
        text = f'[project]\nname = "my-{name}"\n[project.entry-points."agent_core.agents"]\n{name} = "pkg_{name}"'
        (tmp_path / "agents" / name / "pyproject.toml").write_text(text)
    ((place, message),) = found().items()
    assert place == "install pyproject.toml:3" and "uv add my-travel" in message
