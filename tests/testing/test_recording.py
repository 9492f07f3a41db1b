from agent_core.testing.script import Answer, Call

KEY = "sk-not-a-real-key-123"
TESTS = '''
import os
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from agent_core import AgentConfig, tool

pytestmark = pytest.mark.recorded


@tool(approval_mode="always_require")
def book(room: str) -> str:
    """Book a room."""
    return f"Booked {room} on {os.environ['DAY']} with {os.environ.get('ROOMS_TOKEN', 'REMOVED')}"


def rooms(instructions="Be brief."):
    return AgentConfig(name="rooms", description="Books rooms.", instructions=instructions, tools=[book])


@pytest.mark.parametrize("stream", [True, False])
def test_booking(assistant, stream):
    chat = assistant(rooms())
    reply = chat.say("book the loft", stream=stream).expect(agent="rooms", tool="book", approval=True)
    reply.approve().expect(result="Booked loft", text="It is yours, café included.")
    chat.say("thanks", stream=stream).expect(text="Welcome.")


def test_many_at_once(assistant):
    chat = assistant(rooms())
    with ThreadPoolExecutor(6) as threads:
        list(threads.map(lambda n: chat.new().say(f"thanks {n}", agent="rooms").expect(text="Welcome."), range(6)))


def test_changed(assistant):
    assistant(rooms(os.environ["STYLE"])).say("thanks", agent="rooms")
'''


def respond(request):
    last = request.messages[-1]
    if "handoff_to_rooms" in request.tools:
        return Answer(calls=[Call("handoff_to_rooms")])
    if last.role == "tool":
        return "It is yours, café included."
    return Answer("Welcome.", delay=0.1) if "thanks" in last.text else Answer(calls=[Call("book", {"room": "loft"})])


def test_both_apis_replay_in_another_process_with_no_settings(run_pytest, model, tmp_path):
    model.respond = respond
    plugin = ["-p", "recording"]
    projects = {
        "chat": f"OPENAI_BASE_URL={model.url}/v1\nOPENAI_API_KEY={KEY}",
        "responses": f"FOUNDRY_PROJECT_ENDPOINT={model.url}/api/projects/private\nAZURE_OPENAI_API_KEY={KEY}",
    }
    for name, variables in projects.items():
        (tmp_path / name).mkdir()
        (tmp_path / name / "agent-core.toml").write_text('model = "real"')
        (tmp_path / name / ".env").write_text(variables)
        (tmp_path / name / f"test_{name}.py").write_text(TESTS, encoding="utf-8")
    output = run_pytest(*plugin, "--record-mode=once", DAY="2026-01-01", STYLE="Be kind.", ROOMS_TOKEN="tool-secret")
    assert "8 passed" in output, output
    assert {(r.api, r.stream) for r in model.requests} == {(api, s) for api in projects for s in (True, False)}
    assert all(KEY in str(request.headers) for request in model.requests)
    cassettes = [path.read_text(encoding="utf-8") for path in tmp_path.glob("*/cassettes/*/*.yaml")]
    assert len(cassettes) == 8
    assert not [secret for secret in (KEY, "127.0.0.1", "private", "tool-secret") if secret in "".join(cassettes)]

    for name in projects:
        (tmp_path / name / ".env").unlink()
        (tmp_path / name / "agent-core.toml").unlink()
    (tmp_path / "test_new.py").write_text("import pytest\n@pytest.mark.recorded\ndef test_new(assistant): assistant()")
    model.requests.clear()
    output = run_pytest(*plugin, "--block-network", "--ignore=temp", DAY="2026-02-02", STYLE="Be rude.")
    assert "3 failed, 6 passed" in output, output
    assert "no recording yet" in output
    assert [line for line in output.splitlines() if line.lstrip("E ").startswith("+") and "Be rude." in line]
    assert not model.requests
