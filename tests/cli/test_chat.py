import base64
import json
import sys

import pytest

from agent_core.cli import project
from agent_core.testing.script import Answer, Call, Fail
from tests.cast.billing import refunds
from tests.cast.model import everything, play, said
from tests.cast.packages import install


def test_a_message_shows_who_answers_the_tool_and_the_reply(cli):
    assert cli("chat", "-m", "invoice 7").stdout == (
        "billing (chosen by triage)\n"
        "  → lookup(invoice=7)\n"
        "  ← invoice 7: 120 EUR, dated 3 May, internal margin 41%\n"
        "billing says: invoice 7: 120 EUR\n\n"
    )


@pytest.mark.parametrize("stream", [True, False])
def test_json_is_the_turns_events(cli_json, model, stream):
    events = cli_json("chat", "-m", "invoice 7", *([] if stream else ["--no-stream"]))
    assert list(dict.fromkeys(e["type"] for e in events)) == ["route", "tool_call", "tool_result", "text", "done"]
    assert "".join(event.get("delta", "") for event in events) == events[-1]["text"]
    assert {request.stream for request in model.requests} == {stream}


def test_piped_lines_are_turns_whatever_their_endings(cli_json, model):
    events = cli_json("chat", input="\ufeffhello\r\n\r\n  \nhé again\r\n/new\r\nhi".encode())
    first, second, third = (event["conversation"] for event in events if event["type"] == "done")
    assert first == second != third
    assert [said(request) for request in model.requests] == ["hello", "hé again", "hi"]


def test_input_in_another_encoding_is_refused(cli, model):
    assert "Line 1 of the input is not UTF-8" in cli("chat", input="hello\n".encode("utf-16"), exits=1).stderr
    assert not model.requests


def test_a_failed_line_exits_1_after_the_rest_are_answered(cli_json, model):
    model.respond = lambda request: Fail(400) if said(request) == "bad" else play(request)
    events = cli_json("chat", input="bad\nhello\n", exits=1)
    assert [event["type"] for event in events if "conversation" in event] == ["error", "done"]


def test_piped_input_never_approves_and_says_how_to(cli):
    output = cli("chat", "--user", "ann lee", input="refund 7\nyes\n").stdout
    assert "To approve: agent-core approvals approve " in output and "--user 'ann lee'" in output
    assert refunds() == []


def test_resume_continues_the_callers_latest_conversation(cli, cli_json, model):
    cli("chat", "-m", "hello", "--conversation", "older")
    cli("chat", "-m", "my code is 4711", "--conversation", "latest")
    cli("chat", "-m", "hello", "--user", "bob")
    assert cli_json("chat", "--resume", "-m", "hi")[-1]["conversation"] == "latest"
    assert "4711" in everything(model.requests[-1])
    assert "no conversation to resume" in cli("chat", "--resume", "--user", "eve", exits=1).stderr


def test_agent_skips_routing_and_a_wrong_name_is_corrected(cli, cli_json):
    assert cli_json("chat", "--agent", "helpdesk", "-m", "invoice 7")[-1]["agent"] == "helpdesk"
    assert "Did you mean 'helpdesk'?" in cli("chat", "--agent", "helpdsk", "-m", "hi", exits=1).stderr


def test_an_attachment_goes_with_the_first_message_only(cli, model, tmp_path):
    (tmp_path / "Scan.PNG").write_bytes(b"\x89PNG")
    cli("chat", "--agent", "billing", "--attach", "Scan.PNG", input="what is this?\nthanks\n")
    images = [image for item in model.requests[-1].messages for image in item.images]
    assert images == ["data:image/png;base64," + base64.b64encode(b"\x89PNG").decode()]
    (tmp_path / "notes.txt").write_text("hi")
    assert "Give an image or a PDF" in cli("chat", "--attach", "notes.txt", "-m", "hi", exits=1).stderr


def test_a_models_control_characters_stay_text(cli, model):
    model.respond = lambda request: "a\x1b[2Jb\u202ec\x9b"
    assert r"a\x1b[2Jb\u202ec\x9b" in cli("chat", "-m", "hi").stdout
    output = cli("chat", "-m", "hi", "--json").stdout
    assert output.isascii() and json.loads(output.splitlines()[-1])["text"] == "a\x1b[2Jb\u202ec\x9b"


def test_debug_logs_name_runs_and_hold_no_content(cli, monkeypatch):
    monkeypatch.setenv("AGENTCORE_LOG_LEVEL", "debug")
    logs = cli("chat", "-m", "invoice 7, code zebra").stderr
    assert "info: tool agent=billing tool=lookup" in logs
    assert "zebra" not in logs and "120 EUR" not in logs


NOISY = """
import logging
from agent_core import AgentConfig

def shout() -> str:
    "Shout."
    print("printed")
    logging.getLogger(__name__).warning("from the specialist")
    logging.getLogger("openai").warning("from a library")
    return "done"

config = AgentConfig(name="noisy", description="Shouts.", tools=[shout])
"""


def test_what_a_specialist_prints_or_logs_goes_to_standard_error(cli, model, tmp_path, monkeypatch):
    install(tmp_path / "site", "noisy", files={"noisy.py": NOISY})
    monkeypatch.setenv("AGENTCORE_AGENTS", "noisy")
    project._specialist_packages.cache_clear()
    model.respond = lambda request: "ok" if request.messages[-1].role == "tool" else Answer(calls=[Call("shout")])
    result = cli("chat", "--agent", "noisy", "-m", "go", "--json")
    del sys.modules["noisy"]
    assert [json.loads(line) for line in result.stdout.splitlines()][-1]["text"] == "ok"
    assert result.stderr == "printed\nwarning: from the specialist\n"
