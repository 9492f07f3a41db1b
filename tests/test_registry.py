import subprocess
import sys

import pytest

import agent_core
from agent_core import AgentConfig, AgentCoreError, AgentRegistry
from tests.cast.driver import send
from tests.cast.packages import install

CONFIG = "from agent_core import AgentConfig\nconfig = AgentConfig(name={name!r}, description='Does it.', {more})\n"


def config(name, more=""):
    return CONFIG.format(name=name, more=more)


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "site")
    before = set(sys.modules)
    yield tmp_path / "site"
    for name in set(sys.modules) - before:
        if name.startswith("pkg_"):
            del sys.modules[name]


def test_a_specialist_written_against_the_framework_loads_unchanged(site):
    tools = (
        "from typing import Annotated\nfrom agent_framework import tool\nfrom pydantic import Field\n\n"
        "@tool(approval_mode='always_require')\n"
        "def book(room: Annotated[str, Field(description='Its name')]) -> str:\n"
        "    'Book a room.'\n    return room\n"
    )
    files = {"pkg_rooms/__init__.py": config("rooms", "tools=['book']"), "pkg_rooms/tools.py": tools}
    install(site, "rooms", module="pkg_rooms", files=files)
    rooms = AgentRegistry.discover(["rooms"])["rooms"]
    book = rooms.function_tools["book"]
    assert (rooms.package, book.approval_mode, book.description) == ("test-rooms", "always_require", "Book a room.")
    assert book.parameters()["properties"] == {"room": {"description": "Its name", "type": "string"}}


@pytest.mark.parametrize(
    ("source", "says"),
    [
        ("x = 1\nraise RuntimeError('no licence')", "raised RuntimeError: no licence"),
        ("import sys\nsys.exit(3)", "raised SystemExit"),
        ("def broken(:", "raised SyntaxError"),
        ("nothing = 1", "exports no `config`"),
        (config("Bad Name"), "53 lowercase"),
        (config("triage"), "belongs to the router"),
        (config("bad", "exmaples=[]"), "Did you mean 'examples'?"),
        (config("bad", "examples='just one'"), "examples"),
        ("def book_room(): ...\ntools = [book_room]\n" + config("bad", "tools=['book_rom']"), "mean 'book_room'?"),
        ("def f(x: 'Missing'): ...\n" + config("bad", "tools=[f]"), "cannot offer tool 'f'"),
        ("def handoff_to_x(): ...\n" + config("bad", "tools=[handoff_to_x]"), "which the platform uses"),
        (config("bad", "middleware=['log']"), "`middleware` takes"),
        (config("bad", "file_search_enabled=True"), "is not a folder. Make it"),
        (config("bad", "tools=['book_room']"), "no `tools` module. Define it"),
        (config("good"), "'good' is taken by package test-good"),
    ],
)
def test_a_broken_specialist_is_set_aside_and_named(site, source, says):
    install(site, "good", module="pkg_good", files={"pkg_good.py": config("good")})
    install(site, "bad", module="pkg_bad", files={"pkg_bad.py": source})
    registry = AgentRegistry.discover(["good", "bad"])
    (problem,) = registry.problems
    assert (registry.names, registry["good"].package) == (["good"], "test-good")
    assert "'bad' (package test-bad)" in str(problem) and says in str(problem)
    assert "pkg_bad.py" in problem.file


async def test_the_others_serve_beside_a_broken_one(site, model, tmp_path, caplog):
    install(site, "good", module="tests.cast.billing")
    install(site, "bad", module="pkg_bad", files={"pkg_bad.py": "raise ValueError"})
    settings = agent_core.Settings(project=tmp_path, openai_base_url=f"{model.url}/v1", model="m", agents="good,bad")
    async with agent_core.Runtime(settings) as runtime:
        assert (await send(runtime, "invoice 7")).agent == "billing"
        assert list(await runtime.health()) == ["bad"]
    assert "test-bad" in caplog.text


def test_what_a_package_prints_as_it_loads_stays_off_standard_output(site, capsys):
    install(site, "noisy", module="pkg_noisy", files={"pkg_noisy.py": "print('hi')\n" + config("noisy")})
    assert AgentRegistry.discover(["noisy"]).names == ["noisy"]
    assert capsys.readouterr() == ("", "hi\n")


def test_a_misspelt_name_in_the_settings_is_an_error():
    with pytest.raises(AgentCoreError, match="Did you mean 'helpdesk'"):
        AgentRegistry.discover(["helpdsk"])


def test_yaml_gives_the_same_config(tmp_path):
    path = tmp_path / "agent.yaml"
    path.write_text("name: rooms\ndescription: Finds rooms.\nexamples: [a room]\nmodel: fast\n", encoding="utf-8-sig")
    same = AgentConfig(name="rooms", description="Finds rooms.", examples=["a room"], model="fast")
    assert AgentConfig.from_yaml(path) == same


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, agent_core; print(sorted({'agent_framework', 'pydantic', 'openai'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"


def test_every_public_name_exists():
    assert all(getattr(agent_core, name) for name in agent_core.__all__)
