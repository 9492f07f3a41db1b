import importlib

import knowledge_base
import pytest

from agent_core import AgentRegistry, Caller, Runtime, Settings, Turn
from agent_core.events import Done
from agent_core.testing.script import Answer, Call
from agent_core.testing.server import ModelServer
from agent_router.matcher import ExampleMatcher


def quote_the_search(request):
    last = request.messages[-1]
    return last.text if last.role == "tool" else Answer(calls=[Call("file_search", {"query": last.text})])


@pytest.fixture
def ask(tmp_path):
    """Load the installed specialist as a start does, and have it answer one message."""

    async def ask(text):
        importlib.reload(knowledge_base)
        with ModelServer(quote_the_search) as model:
            settings = Settings(cache=tmp_path / "cache", openai_base_url=model.url + "/v1", model="test")
            async with Runtime(settings, registry=AgentRegistry.discover(["knowledge"])) as runtime:
                *_, done = [
                    event async for event in runtime.run(Turn(caller=Caller("ann"), agent="knowledge", text=text))
                ]
        assert isinstance(done, Done), done
        return done.text

    yield ask
    knowledge_base.config = knowledge_base.configure(None)


async def test_without_a_folder_it_explains_the_assistant(ask):
    answer = await ask("how do I pick up yesterday's conversation?")
    assert "[conversations.md > Conversations > Resume an earlier conversation]" in answer


async def test_a_folder_named_in_dotenv_starts_from_the_project(ask, tmp_path, monkeypatch):
    (tmp_path / "agent-core.toml").touch()
    (tmp_path / ".env").write_text("AGENTCORE_KNOWLEDGE_FOLDER=our docs")
    (tmp_path / "our docs").mkdir()
    (tmp_path / "our docs" / "leave.md").write_text("# Leave\nStaff get 25 days.")
    monkeypatch.chdir(tmp_path / "our docs")
    assert await ask("how much leave do I get?") == "[leave.md > Leave]\nStaff get 25 days."


def test_a_folder_that_is_missing_sets_the_specialist_aside_and_is_named(monkeypatch):
    monkeypatch.setattr(knowledge_base, "config", knowledge_base.configure("nowhere"))
    [problem] = AgentRegistry.discover(["knowledge"]).problems
    assert "nowhere" in problem.message


@pytest.mark.parametrize(
    ("folder", "own"),
    [
        (None, "how can I carry on with my last conversation?"),
        ("docs", "what does the staff handbook say on overtime?"),
    ],
)
def test_it_gets_its_own_messages_and_no_other_specialists(folder, own):
    others = [each.config for each in AgentRegistry.discover(["helpdesk", "expenses", "data-analyst"])]
    matcher = ExampleMatcher([*others, knowledge_base.configure(folder)], Settings())
    assert matcher.match(own).candidates[0] == "knowledge"
    theirs = [
        "what are the rules for choosing a password?",
        "I can't open a Word document",
        "is there a guide to setting up the printer?",
        "where are my files backed up?",
        "has my claim been approved?",
        "what's the policy on claiming taxis?",
        "how many days until my budget resets?",
        "export last month's orders",
        "search the database for customers in Spain",
    ]
    assert [text for text in theirs if matcher.match(text).agent == "knowledge"] == []
