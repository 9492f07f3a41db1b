"""The manual is true: its links resolve, its examples run, and its references match the source."""

import ast
import asyncio
import inspect
import json
import re
import shlex
import subprocess
import sys
import tomllib
from contextlib import aclosing, suppress
from functools import cache
from itertools import pairwise, takewhile
from pathlib import Path
from urllib.parse import unquote, urlsplit

import click
import httpx2
import pytest
from agent_framework import FunctionTool
from markdown_it import MarkdownIt

import agent_core
from agent_core import AgentConfig, AgentRegistry, Caller, Refusal, Runtime, Settings
from agent_core.cli import main
from agent_core.cli.processes.plan import read_plan
from agent_core.events import Done, Error
from agent_core.models.failures import ADVICE
from agent_core.records import ToolUse
from agent_core.settings import PROJECT_FILE
from agent_core.testing.script import Answer, Call
from scripts import references
from tests.cast import billing
from tests.cast.driver import ANN, decide, send
from tests.doors.servers import ServerThread
from tests.models.encoders import need_encoder

ROOT = Path(__file__).parents[1]
MANUAL = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
PAGES = [*MANUAL, *sorted(ROOT.glob("[ae]*/*/README.md")), *sorted(ROOT.glob("agents/knowledge/src/*/guide/*.md"))]


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.relative_to(ROOT).as_posix())


@cache
def tokens(page):
    return MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))


def inline(page, *kinds):
    return [child for token in tokens(page) for child in token.children or () if child.type in kinds]


def blocks(page, *languages):
    return [token.content for token in tokens(page) if token.type == "fence" and token.info.split(" ")[0] in languages]


def anchors(page):
    headings = [text.content for start, text in pairwise(tokens(page)) if start.type == "heading_open"]
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in inline(page, "link_open", "image"):
        url = urlsplit(link.attrs.get("href") or link.attrs["src"])
        if not url.scheme:
            yield (page.parent / unquote(url.path)).resolve() if url.path else page, url.fragment


def test_every_link_leads_somewhere():
    broken = [
        f"{page.relative_to(ROOT)}: {target.name}#{anchor}"
        for page in PAGES
        for target, anchor in links(page)
        if not target.exists() or (anchor and anchor not in anchors(target))
    ]
    assert not broken


def test_the_readme_lists_every_page_and_example():
    listed = {target for target, _ in links(ROOT / "README.md")}
    examples = [file.parent for file in ROOT.glob("examples/*/pyproject.toml")]
    assert not [path.name for path in (*MANUAL[1:], *examples) if path not in listed]


def test_the_references_match_the_source():
    stale = [path.name for path, text in references.pages().items() if path.read_text(encoding="utf-8") != text]
    assert not stale, "Run `uv run python scripts/references.py`, and commit the result."


def codes_in(source):
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func=ast.Name("TurnError" | "Refusal" | "failure"), args=[first, *_]):
                spelt = [first.body, first.orelse] if isinstance(first, ast.IfExp) else [first]
            case ast.keyword("code", value) | ast.Assign([ast.Name("code")], value):
                spelt = [value]
            case _:
                continue
        texts = (part.value for part in spelt if isinstance(part, ast.Constant) and isinstance(part.value, str))
        yield from (text for text in texts if re.fullmatch("[a-z_]+", text))


def test_every_error_code_is_listed_with_its_status():
    page = (ROOT / "docs/errors.md").read_text(encoding="utf-8")
    listed = dict(re.findall(r"^\| `(\w+)` \| (\d*)", page, re.MULTILINE))
    files = [*ROOT.glob("packages/*/src/**/*.py"), *ROOT.glob("router/src/**/*.py")]
    sources = [file.read_text(encoding="utf-8") for file in files if file.parent.name != "testing"]
    raised = {code for source in sources if re.search("TurnError|Refusal|code ?=", source) for code in codes_in(source)}
    assert set(listed) == raised | set(ADVICE) | {"method_not_allowed"}
    assert not [code for code, status in listed.items() if status and int(status) != Refusal(code, "").status]


def test_the_public_names_are_kept():
    """Adding a name is a promise to keep it: see "Programs keep working" in CONTRIBUTING.md."""
    names = """
        AgentConfig AgentCoreError AgentRegistry Blocked Caller FoundryAgent McpServer Memory Model Refusal RemoteAgent
        Runtime Service Settings ToolCall ToolError Turn agent_middleware chat_middleware create_agent_from_config
        create_app create_client function_middleware tool variable
    """
    assert sorted(agent_core.__all__) == names.split()
    assert all(callable(getattr(agent_core, name)) for name in agent_core.__all__)


def commands_on(page):
    for block in blocks(page, "sh", "console"):
        for line in block.replace("\\\n", " ").splitlines():
            if found := re.search(r"(?:^|\$ |\| |uv run |=\S+ |\.whl )agent-core (.*)", line):
                words = shlex.split(found[1], comments=True)
                yield list(takewhile(lambda word: word not in ("|", ">", "&&"), words)), True
    for span in inline(page, "code_inline"):
        if found := re.search(r"(?:^|uv run |[\"l] )agent-core ([a-z-].*)", span.content):
            yield shlex.split(re.sub(r"\[OPTIONS]|[\[\]]|\.\.\.", "", found[1])), False


def parse(words, whole):
    """Check names and the number of values, without running anything. A mention in a sentence may stop short."""
    context = click.Context(main, **main.context_settings)
    while words and isinstance(context.command, click.Group) and not words[0].startswith("-"):
        name, *words = words
        command = context.command.get_command(context, name) or context.fail(f"No command {name!r}.")
        context = click.Context(command, context, **command.context_settings)
    with suppress(*[] if whole else [click.BadOptionUsage]):
        given, extra, _ = context.command.make_parser(context).parse_args(words)
        required = [each.name for each in context.command.params if each.required and whole]
        if extra or not all(isinstance(given.get(name), str | tuple) for name in required):
            context.fail("Too many or too few arguments.")


@pytest.mark.parametrize("line", ["chatt", "chat --mesage x", "approvals approve", "approvals grant", "list all"])
def test_a_wrong_command_is_noticed(line):
    with pytest.raises(click.UsageError):
        parse(line.split(), whole=True)


def test_every_command_shown_parses():
    shown = [(page, words, whole) for page in PAGES for words, whole in commands_on(page)]
    assert len(shown) > 100
    for page, words, whole in shown:
        try:
            parse(list(words), whole)
        except click.UsageError as error:
            pytest.fail(f"{page.relative_to(ROOT)}: agent-core {shlex.join(words)}: {error.format_message()}")


@each([page for page in PAGES if blocks(page, "toml")])
def test_settings_shown_load(page, tmp_path):
    for block in blocks(page, "toml"):
        if page.name == "processes.md":
            (tmp_path / "processes.toml").write_text(block, encoding="utf-8")
            assert read_plan(tmp_path, free_ports=True)
        elif not tomllib.loads(block).keys() & {"project", "tool"}:
            (tmp_path / PROJECT_FILE).write_text(block, encoding="utf-8")
            assert Settings.load(tmp_path).model_fields_set >= tomllib.loads(block).keys()


RUN_ELSEWHERE = ("tutorial", "workflows", "mcp-tools", "remote-agents", "foundry-agents")
RUN_BELOW = ("policy", "serving")


def sample(schema):
    if "properties" in schema:
        return {name: sample(part) for name, part in schema["properties"].items()}
    return schema.get("enum", [{"integer": 7, "number": 7}.get(schema.get("type"), "loft")])[0]


def use_every_tool(request):
    """Call each of a specialist's tools once, and then answer in the form that is asked for."""
    offered = [tool["function"] for tool in request.body.get("tools", ())]
    calls = [Call(tool["name"], sample(tool["parameters"])) for tool in offered if "handoff" not in tool["name"]]
    if calls and not any(message.role == "tool" for message in request.messages):
        return Answer(calls=calls)
    form = request.body.get("response_format")
    return json.dumps(sample(form["json_schema"]["schema"])) if form else "Done."


@pytest.fixture
def endings(model, monkeypatch):
    """Point the project at the scripted model, and collect the last event of every turn that anyone runs."""
    model.respond = use_every_tool
    monkeypatch.setenv("OPENAI_BASE_URL", f"{model.url}/v1")
    monkeypatch.setenv("AGENTCORE_MODEL", "gpt-5.4")
    ended, run = [], Runtime.run

    async def watched(self, turn):
        async with aclosing(run(self, turn)) as events:
            async for event in events:
                ended.extend([event] if isinstance(event, Done | Error) else [])
                yield event

    monkeypatch.setattr(Runtime, "run", watched)
    return ended


def execute(block, names):
    """Run a block, and return what it defined."""
    before = dict(names)
    if awaitable := eval(compile(block, "<page>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT), names):
        asyncio.run(awaitable)
    return {name: value for name, value in names.items() if before.get(name) is not value}


async def talk_to(config):
    async with Runtime(registry=AgentRegistry([config])) as runtime:
        reply = await send(runtime, "loft?", agent=config.name, conversation=None)
        for asked in await runtime.conversations.approvals(ANN):
            await decide(runtime, asked.id, caller=Caller(asked.approvers[0]) if asked.approvers else ANN)
        turns = (await runtime.conversations.read(ANN, reply.conversation)).turns
    results = [entry.result for turn in turns for entry in turn.entries if isinstance(entry, ToolUse)]
    assert len(results) >= len(config.tools)
    assert not [result for result in results if result.startswith("Error")]


@each([page for page in MANUAL if blocks(page, "python") and page.stem not in RUN_ELSEWHERE + RUN_BELOW])
def test_python_shown_runs(page, endings, request, tmp_path):
    """A page's blocks share their names. Each specialist and tool gets a turn, and each test is run."""
    if page.stem in ("matcher", "testing"):
        need_encoder()
    (tmp_path / "handbook").mkdir()
    (tmp_path / "handbook/rooms.md").write_text("# Rooms\nThe loft seats twelve.\n")
    names = {"__name__": "page", "__file__": str(tmp_path / "tests/test_page.py")}
    for block in blocks(page, "python"):
        defined = execute(block, names)
        functions = {name: value for name, value in defined.items() if getattr(value, "__module__", "") == "page"}
        tools = [value for value in defined.values() if isinstance(value, FunctionTool)]
        tools += [value for value in functions.values() if inspect.isfunction(value) and value.__doc__]
        if "config" in defined or tools:
            asyncio.run(talk_to(defined.get("config") or AgentConfig(name="page", description="Helps.", tools=tools)))
        for name, test in functions.items():
            # The other tests shown need a recording, or a project's processes.
            if name.startswith("test_") and "assistant" in block and not hasattr(test, "pytestmark"):
                test(request.getfixturevalue("assistant"))
    assert not [event for event in endings if isinstance(event, Error)]


async def test_the_policy_shown_holds(endings, model, tmp_path, monkeypatch):
    page = ROOT / "docs/policy.md"
    (tmp_path / PROJECT_FILE).write_text(*blocks(page, "toml"))
    (tmp_path / "rules.py").write_text(*blocks(page, "python"))
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "rules", raising=False)

    def submit_claim(amount: int) -> str:
        """Submit a claim."""
        return "Sent."

    claim = Answer(calls=[Call("submit_claim", {"amount": 501})])
    model.respond = lambda asked: f"{asked.messages[-1].text} a.corp.example.com" if len(asked.messages) > 1 else claim
    config = AgentConfig(name="claims", description="Takes claims.", tools=[submit_claim])
    try:
        async with Runtime(registry=AgentRegistry([config])) as runtime:
            assert (await send(runtime, "4111 1111 1111 1111", agent="claims")).code == "blocked"
            answer = (await send(runtime, "claim $501", agent="claims")).text
    finally:
        sys.modules.pop("rules", None)
    assert "finance portal" in answer and answer.endswith("[internal host]")


def test_the_client_and_the_route_shown_work(endings):
    client, route = blocks(ROOT / "docs/serving.md", "python")
    settings = Settings.load(port=0, api_keys="ann:KEY1", agents="billing")
    with ServerThread(settings, [billing.config], execute(route, {})["routes"]) as server:
        assert client.count("http://127.0.0.1:8088") == 1
        shown = execute(client.replace("http://127.0.0.1:8088", server.url), {})
        shown["client"].close()
        answer = httpx2.post(f"{server.url}/api/query", json={"query": "Hi"}, headers={"api-key": "KEY1"})
    assert shown["decisions"] and answer.json()["conversation"]
    assert [type(event) for event in endings] == [Done] * 3


def tracked_texts():
    try:
        listed = subprocess.run(["git", "ls-files", "-z"], cwd=ROOT, capture_output=True, text=True, check=True)
    except (OSError, subprocess.CalledProcessError):
        pytest.skip("This is not a git checkout.")
    for name in listed.stdout.split("\0"):
        with suppress(OSError, UnicodeError):
            yield name, (ROOT / name).read_text(encoding="utf-8")


def test_no_file_names_a_machine_a_tracker_or_a_registry():
    # Each is spelt so that it does not match itself.
    private = [rf"(?<![\w.}}/-]){re.escape(str(folder))}/" for folder in (ROOT, Path.home()) if folder.parent.name]
    numbered = r"\b(?:[Ii]ssue|[Ss]cenario)s? #?\d"
    registries = r"(?:pypi|pythonhosted|npmjs|anaconda|yarnpkg|nuget)\.(?:org|com)|[/.]docker\.io"
    found = [
        f"{name}: {match[0]}"
        for name, text in tracked_texts()
        for pattern in (*private, numbered, registries)
        if (match := re.search(pattern, text))
    ]
    assert not found
